"""`lfsr refocus`"""

from pathlib import Path
from typing import Annotated

import typer

import lfsr_cli as lfsr
from lfsr_cli.commands.flags import PICTURES, Input, with_options
from lfsr_cli.commands.printing import progress_bar, say
from lfsr_cli.pipeline.options import Options


@with_options(*PICTURES)
def refocus(
    options: Options,
    source: Input,
    out: Annotated[Path, typer.Argument(metavar="OUT.png", help="The picture: .png, .jpg, .tif or .webp.")],
    at: Annotated[
        str | None, typer.Option(metavar="X,Y", help="The pixel to focus on; the middle unless given.")
    ] = None,
    disparity: Annotated[
        float | None, typer.Option(metavar="PIXELS", help="The disparity to focus at, as lfsr depth gives it.")
    ] = None,
    stack: Annotated[
        int | None, typer.Option(metavar="COUNT", help="Write OUT_00.png, OUT_01.png… focused from far to near.")
    ] = None,
    aperture: Annotated[float, typer.Option(help="From 0, the central view alone, to 1, all views.")] = 1.0,
) -> None:
    """Make a picture with a shallow depth of field, or a focal stack."""
    if sum(choice is not None for choice in (at, disparity, stack)) > 1:
        raise typer.BadParameter("--at, --disparity and --stack each set the focus. Give one of them.")
    with progress_bar(source.name) as progress:
        if stack is None:
            lfsr.refocus(source, out, at=at, disparity=disparity, aperture=aperture, options=options, progress=progress)
        else:
            lfsr.focal_stack(source, out, count=stack, aperture=aperture, options=options, progress=progress)
    say(f"wrote {out}" if stack is None else f"wrote {stack} pictures")
