"""The options with which commands read and write light fields."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from lfsr_cli.commands.printing import note

if TYPE_CHECKING:
    from lfsr_cli.lightfield import Grid, LightField

Input = Annotated[
    Path,
    typer.Argument(
        metavar="INPUT", readable=False, help="A folder of views, a MacPI or mosaic, or a .npy, .mat or .h5 file."
    ),
]
Layout = Annotated[
    Literal["macpi", "mosaic", "views"] | None,
    typer.Option(help="What an input image holds: interleaved views, tiled views, or one view. Found if not given."),
]
GridOption = Annotated[
    str | None, typer.Option("--grid", metavar="RxC", help="The input's rows and columns of views. Found if not given.")
]
Order = Annotated[
    Literal["stored", "serpentine", "serpentine-columns"] | None,
    typer.Option(help="Mend an input whose every other row, or column, runs backwards; stored skips the check."),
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
    Literal["portrait", "go", "16", "16-gen2", "32-gen2"], typer.Option(help="The Looking Glass that a quilt is for.")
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
    """`3x5` is 3 rows and 5 columns; `7` is 7×7."""
    if text is None:
        return None
    sides = re.fullmatch(r"0*([1-9]\d{0,8})(?:\s*[x×,]\s*0*([1-9]\d{0,8}))?", text.strip().lower())
    if sides is None:
        raise typer.BadParameter(f"'{text}' is not a grid. Give rows and columns, as 7x7.")
    return int(sides[1]), int(sides[2] or sides[1])


def read_input(
    path: Path, layout: str | None = None, grid: str | None = None, order: str | None = None
) -> "LightField":
    """`formats.read`, with its notes printed."""
    from lfsr_cli import formats

    field = formats.read(path, layout=layout, grid=parse_grid(grid), order=order)
    for text in field.notes:
        note(text)
    return field
