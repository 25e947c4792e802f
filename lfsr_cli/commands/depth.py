"""`lfsr depth`"""

from pathlib import Path
from typing import Annotated

import typer

import lfsr_cli as lfsr
from lfsr_cli.commands.flags import PICTURES, Input, with_options
from lfsr_cli.commands.printing import progress_bar, say
from lfsr_cli.pipeline.options import Options


@with_options(*PICTURES)
def depth(
    options: Options,
    source: Input,
    out: Annotated[Path, typer.Argument(metavar="OUT.pfm", help="The disparity map.")],
    picture: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The colour picture with its scale; OUT.png unless given.")
    ] = None,
) -> None:
    """Find the central view's disparity, in pixels between neighbouring views. Larger is nearer."""
    if picture is None:
        picture = out.parent / f"{out.stem}.png"
        if picture.resolve() == source.resolve():  # as in `lfsr depth scene.png scene.pfm`
            picture = picture.with_stem(f"{out.stem}_depth")
    with progress_bar(source.name) as progress:
        lfsr.depth(source, out, picture=picture, options=options, progress=progress)
    say(f"wrote {out} and {picture}")
