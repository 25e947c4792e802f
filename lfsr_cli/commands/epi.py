"""`lfsr epi`"""

from pathlib import Path
from typing import Annotated

import typer

import lfsr_cli as lfsr
from lfsr_cli.commands.flags import READING, Input, Reference, with_options
from lfsr_cli.commands.printing import say
from lfsr_cli.pipeline.options import Options


@with_options(*READING, "crop", "overwrite")
def epi(
    options: Options,
    source: Input,
    out: Annotated[Path, typer.Argument(metavar="OUT.png", help="The figure: .png, .jpg or .pdf.")],
    reference: Reference = None,
    y: Annotated[list[int] | None, typer.Option("--y", help="A pixel row for a horizontal EPI. Repeatable.")] = None,
    x: Annotated[list[int] | None, typer.Option("--x", help="A pixel column for a vertical EPI. Repeatable.")] = None,
) -> None:
    """Draw epipolar-plane images beside the central view, through its middle unless lines are given."""
    lfsr.epi(source, out, reference=reference, y=y or (), x=x or (), options=options)
    say(f"wrote {out}")
