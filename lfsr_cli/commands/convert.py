"""`lfsr convert`: the same views in another format."""

from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from lfsr_cli.commands.batches import for_each_scene
from lfsr_cli.commands.inputs import (
    Crop,
    Display,
    Focus,
    GridOption,
    Input,
    Layout,
    Order,
    Out,
    Overwrite,
    To,
    parse_grid,
    read_input,
    writing_settings,
)
from lfsr_cli.commands.options import Json, Orientation
from lfsr_cli.commands.printing import note, progress_bar
from lfsr_cli.errors import LfsrError

if TYPE_CHECKING:
    from lfsr_cli.lightfield import LightField


def convert(
    source: Input,
    out: Out,
    to: To = None,
    layout: Layout = None,
    grid: GridOption = None,
    order: Order = None,
    crop: Crop = None,
    display: Display = None,
    focus: Focus = None,
    orientation: Orientation = "auto",
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Write a light field, or a folder of them, in another format."""
    from lfsr_cli import formats
    from lfsr_cli.arrangement import placed

    block = parse_grid(crop)
    reading: dict[str, Any] = {"layout": layout, "grid": parse_grid(grid), "order": order, "crop": block}
    settings = writing_settings(to, display, focus) | reading
    if to == "quilt":
        settings["orientation"] = orientation
    elif orientation != "auto":
        raise typer.BadParameter("--orientation is for --to quilt; other formats keep the views as given.")

    def work(source: Path, out: Path, stamp: dict[str, Any]) -> dict[str, Any]:
        formats.check_destination(out, to=to, overwrite=overwrite, source=source)
        field, quilt = placed(replace(read_input(source, layout, grid, order), notes=())), None
        for text in field.notes:
            note(text)
        field = field.central(block) if block else field
        if to == "quilt":
            field, plane = middle_row(
                formats.lit_block(field), formats.DISPLAYS[settings["display"]].views, orientation
            )
            quilt = formats.Quilt(settings["display"], plane if focus is None else focus)
        rows, columns = field.grid
        with progress_bar("Writing") as advance:
            done = count(1)
            written = formats.write(
                field,
                out,
                to=to,
                overwrite=overwrite,
                stamp=stamp,
                quilt=quilt,
                progress=lambda: advance(next(done), rows * columns),
            )
        for text in (*written.notes, f"Wrote {rows}×{columns} views to {written.path}."):
            note(text)
        return {"scene": field.name, "out": written.path, "grid": field.grid, "files": written.files}

    for_each_scene(source, out, work, layout=layout, settings=settings, overwrite=overwrite, as_json=as_json)


def middle_row(field: "LightField", views: int, orientation: str) -> tuple["LightField", float]:
    """So many of the middle row's views, from left to right, and the disparity that belongs on the screen."""
    from lfsr_cli.rig import calibrate

    too_few = LfsrError(f"{field.source} has fewer than {views} views in a row. Use `lfsr upscale --to quilt`.")
    if max(field.grid) < views:
        raise too_few
    rig = calibrate(field.corners(), orientation=orientation)
    upright = rig.orientation.to_upright(field)
    rows, columns = upright.grid
    if columns < views:
        raise too_few
    chosen = [round(index * (columns - 1) / (views - 1)) for index in range(views)]
    return upright.select([rows // 2], chosen), rig.zero_parallax
