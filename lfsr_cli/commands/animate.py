from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import lfsr_cli as lfsr
from lfsr_cli.commands.inputs import Input
from lfsr_cli.commands.pictures import opened, with_shared_options
from lfsr_cli.commands.printing import say


@with_shared_options
def animate(
    source: Input,
    out: Annotated[Path, typer.Argument(metavar="OUT.webp", help="The animation: .webp, .gif or .mp4.")],
    path: Annotated[Literal["orbit", "sweep"], typer.Option(help="A circle, or from side to side.")] = "orbit",
    frames: Annotated[int, typer.Option(help="Frames in one loop.")] = 48,
    fps: Annotated[int, typer.Option(help="Frames a second.")] = 25,
    **shared: Any,
) -> None:
    """Make a looping animation in which the camera moves."""
    with opened(source, **shared) as (field, options):
        lfsr.animate(field, out, path=path, frames=frames, fps=fps, **options)
    say(f"wrote {out}")
