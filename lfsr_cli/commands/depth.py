from pathlib import Path
from typing import Annotated, Any

import typer

import lfsr_cli as lfsr
from lfsr_cli.commands.inputs import Input
from lfsr_cli.commands.pictures import opened, with_shared_options
from lfsr_cli.commands.printing import say


@with_shared_options
def depth(
    source: Input,
    out: Annotated[Path, typer.Argument(metavar="OUT.pfm", help="The disparity map.")],
    picture: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The colour picture with its scale; OUT.png unless given.")
    ] = None,
    **shared: Any,
) -> None:
    """Find the central view's disparity, in pixels between neighbouring views. Larger is nearer."""
    if picture is None:
        picture = out.parent / f"{out.stem}.png"
        if picture.resolve() == source.resolve():  # as in `lfsr depth scene.png scene.pfm`
            picture = picture.with_stem(f"{out.stem}_depth")
    with opened(source, **shared) as (field, options):
        lfsr.depth(field, out, picture=picture, **options)
    say(f"wrote {out} and {picture}")
