"""The options with which commands read and write light fields."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from lfsr_cli.commands.printing import note
from lfsr_cli.errors import LfsrError

if TYPE_CHECKING:
    from lfsr_cli.lightfield import Grid, LightField

Input = Annotated[
    Path,
    typer.Argument(
        metavar="INPUT",
        readable=False,
        help="A folder or zip of views, a MacPI, mosaic or quilt, a TIFF stack, or an array.",
    ),
]
Out = Annotated[Path, typer.Argument(metavar="OUT", help="A folder; for a one-file format, a file's name will do.")]
Layout = Annotated[
    Literal["macpi", "mosaic", "views"] | None,
    typer.Option(help="What an input image holds: interleaved views, tiled views, or one view. Found if not given."),
]
GridOption = Annotated[
    str | None, typer.Option("--grid", metavar="RxC", help="The input's rows and columns of views. Found if not given.")
]
Order = Annotated[
    Literal["stored", "serpentine", "serpentine-columns"] | None,
    typer.Option(help="Whether every other row, or column, of views runs backwards. Found if not given."),
]
Crop = Annotated[str | None, typer.Option(metavar="RxC", help="Use only this central block of the input's views.")]
To = Annotated[
    Literal["png", "views", "jpeg", "jpg", "tiff", "tif", "webp", "macpi", "mosaic", "npy", "mat", "quilt"] | None,
    typer.Option(
        metavar="FORMAT",
        case_sensitive=False,
        help="Views as png (the default), jpeg, tiff or webp; or one file: macpi, mosaic, npy, mat or quilt.",
    ),
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace what lfsr wrote there before.")]
Display = Annotated[
    Literal["portrait", "go", "16", "16-gen2", "32-gen2"] | None,
    typer.Option(help="The Looking Glass that a quilt is for; portrait unless given."),
]
Focus = Annotated[
    float | None,
    typer.Option(
        metavar="PIXELS",
        help="The disparity, from the leftmost view to the rightmost, that a quilt puts on the screen. "
        "Larger is nearer. Found if not given.",
    ),
]


def parse_grid(text: str | None) -> "Grid | None":
    from lfsr_cli.lightfield import to_grid

    try:
        return None if text is None else to_grid(text)
    except LfsrError as error:
        raise typer.BadParameter(str(error)) from None


def writing_settings(to: str | None, display: str | None, focus: float | None) -> dict[str, Any]:
    if to == "quilt":
        return {"to": to, "display": display or "portrait", "focus": focus}
    if display or focus is not None:
        raise typer.BadParameter("--display and --focus are for --to quilt.")
    return {"to": to}


def read_input(
    path: Path,
    layout: str | None = None,
    grid: str | None = None,
    order: str | None = None,
    allow_unrelated: bool = False,
) -> "LightField":
    """`lfsr.read`, with its notes printed."""
    from lfsr_cli.files import read

    field = read(path, layout=layout, grid=parse_grid(grid), order=order, allow_unrelated=allow_unrelated)
    for text in field.notes:
        note(text)
    return field
