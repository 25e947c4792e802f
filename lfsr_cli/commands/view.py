from pathlib import Path
from typing import Annotated, Any

import typer

import lfsr_cli as lfsr
from lfsr_cli.commands.inputs import Input, read_input
from lfsr_cli.commands.pictures import Reference, opened, with_shared_options
from lfsr_cli.commands.printing import say


@with_shared_options
def view(
    source: Input,
    out: Annotated[Path, typer.Argument(metavar="OUT.html", help="The page.")],
    reference: Reference = None,
    **shared: Any,
) -> None:
    """Make one offline web page in which to move the viewpoint and refocus."""
    with opened(source, **shared) as (field, options):
        lfsr.view(field, out, reference=read_input(reference) if reference else None, **options)
    say(f"wrote {out}")
