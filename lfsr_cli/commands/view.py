"""`lfsr view`"""

from pathlib import Path
from typing import Annotated

import typer

import lfsr_cli as lfsr
from lfsr_cli.commands.flags import PICTURES, Input, Reference, with_options
from lfsr_cli.commands.printing import progress_bar, say
from lfsr_cli.pipeline.options import Options


@with_options(*PICTURES)
def view(
    options: Options,
    source: Input,
    out: Annotated[Path, typer.Argument(metavar="OUT.html", help="The page.")],
    reference: Reference = None,
) -> None:
    """Make one offline web page in which to move the viewpoint and refocus."""
    with progress_bar(source.name) as progress:
        lfsr.view(source, out, reference=reference, options=options, progress=progress)
    say(f"wrote {out}")
