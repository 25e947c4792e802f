"""`lfsr animate`"""

from pathlib import Path
from typing import Annotated, Literal

import typer

import lfsr_cli as lfsr
from lfsr_cli.commands.flags import HOLD, PICTURES, Input, with_options
from lfsr_cli.commands.printing import progress_bar, say
from lfsr_cli.pipeline.options import Options


@with_options(*HOLD, "swing", *PICTURES)
def animate(
    options: Options,
    source: Input,
    out: Annotated[Path, typer.Argument(metavar="OUT.webp", help="The animation: .webp, .gif or .mp4.")],
    path: Annotated[Literal["orbit", "sweep"], typer.Option(help="A circle, or from side to side.")] = "orbit",
    frames: Annotated[int, typer.Option(help="Frames in one loop.")] = 48,
    fps: Annotated[int, typer.Option(help="Frames a second.")] = 25,
) -> None:
    """Make a looping animation in which the camera moves and the subject stays still."""
    with progress_bar(source.name) as progress:
        written = lfsr.animate(source, out, path=path, frames=frames, fps=fps, options=options, progress=progress)
    say(f"wrote {out}: {written.size[1]}×{written.size[0]}, {frames} frames at {fps} a second")
