from lfsr_cli.commands import main

main()
