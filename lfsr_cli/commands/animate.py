"""`lfsr animate`"""

from pathlib import Path
from typing import Annotated, Literal

import typer

import lfsr_cli as lfsr
from lfsr_cli.commands.batches import for_each_file
from lfsr_cli.commands.flags import HOLD, PICTURES, Input, with_options
from lfsr_cli.commands.printing import progress_bar, say
from lfsr_cli.pipeline.options import Options


@with_options(*HOLD, "swing", *PICTURES)
def animate(
    options: Options,
    source: Input,
    out: Annotated[
        Path, typer.Argument(metavar="OUT.webp", help="The animation: .webp, .gif or .mp4. For a batch, a folder.")
    ],
    path: Annotated[Literal["orbit", "sweep"], typer.Option(help="A circle, or from side to side.")] = "orbit",
    frames: Annotated[int, typer.Option(help="Frames in one loop.")] = 48,
    fps: Annotated[int, typer.Option(help="Frames a second.")] = 25,
    to: Annotated[Literal["mp4", "gif", "webp"], typer.Option(help="What a batch is written as.")] = "mp4",
) -> None:
    """Make a looping animation in which the camera moves and the subject stays still."""

    def work(scene: Path, file: Path) -> None:
        with progress_bar(scene.name) as progress:
            written = lfsr.animate(scene, file, path=path, frames=frames, fps=fps, options=options, progress=progress)
        say(f"wrote {file}: {written.size[1]}×{written.size[0]}, {frames} frames at {fps} a second")

    for_each_file(source, out, f".{to}", work, options)
