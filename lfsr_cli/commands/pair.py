"""`lfsr pair`"""

from pathlib import Path
from typing import Annotated, Literal

import typer

import lfsr_cli as lfsr
from lfsr_cli.commands.batches import for_each_file
from lfsr_cli.commands.flags import HOLD, PICTURES, Input, with_options
from lfsr_cli.commands.printing import progress_bar, say
from lfsr_cli.pipeline.options import Options


@with_options(*HOLD, *(name for name in PICTURES if name != "views"))
def pair(
    options: Options,
    source: Input,
    out: Annotated[
        Path,
        typer.Argument(metavar="OUT.jpg", help="The picture: .jpg, .jps, .png, .tif or .webp. For a batch, a folder."),
    ],
    baseline: Annotated[
        float, typer.Option(metavar="TIMES", help="The distance between the eyes; 1 is that of the outermost cameras.")
    ] = 1.0,
    style: Annotated[
        Literal["side-by-side", "crossed", "anaglyph"] | None,
        typer.Option(help="side-by-side unless given, or crossed for a .jps. An anaglyph is for red and cyan glasses."),
    ] = None,
    to: Annotated[
        Literal["jpg", "jps", "png", "tif", "webp"], typer.Option(help="What a batch is written as.")
    ] = "jpg",
) -> None:
    """Make a stereo pair of any baseline: side by side, or an anaglyph."""

    def work(scene: Path, file: Path) -> None:
        with progress_bar(scene.name) as progress:
            lfsr.pair(scene, file, baseline=baseline, style=style, options=options, progress=progress)
        say(f"wrote {file}")

    for_each_file(source, out, f".{to}", work, options)
