"""`lfsr pair`"""

from pathlib import Path
from typing import Annotated, Literal

import typer

import lfsr_cli as lfsr
from lfsr_cli.commands.flags import HOLD, PICTURES, Input, with_options
from lfsr_cli.commands.printing import progress_bar, say
from lfsr_cli.pipeline.options import Options


@with_options(*HOLD, *(name for name in PICTURES if name != "views"))
def pair(
    options: Options,
    source: Input,
    out: Annotated[Path, typer.Argument(metavar="OUT.jpg", help="The picture: .jpg, .jps, .png, .tif or .webp.")],
    baseline: Annotated[
        float, typer.Option(metavar="TIMES", help="The distance between the eyes; 1 is that of the outermost cameras.")
    ] = 1.0,
    style: Annotated[
        Literal["side-by-side", "crossed", "anaglyph"] | None,
        typer.Option(help="side-by-side unless given, or crossed for a .jps. An anaglyph is for red and cyan glasses."),
    ] = None,
) -> None:
    """Make a stereo pair of any baseline: side by side, or an anaglyph."""
    with progress_bar(source.name) as progress:
        lfsr.pair(source, out, baseline=baseline, style=style, options=options, progress=progress)
    say(f"wrote {out}")
