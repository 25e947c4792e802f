"""The papers' figure: one scene's truth beside each model's errors, crops, EPIs and PSNR by view."""

from collections.abc import Mapping
from typing import NamedTuple

import cv2
import numpy as np
from matplotlib.patches import Rectangle

from lfsr_cli.lightfield import Floats, Grid, LightField
from lfsr_cli.metrics import without_border
from lfsr_cli.visuals.epi import horizontal_epi, vertical_epi
from lfsr_cli.visuals.pixels import error_limit, luma_error
from lfsr_cli.visuals.sheet import ERROR_LABEL, MARKS, Box, Sheet, fitted

COLUMN = 384
GAP = 36
STRIP = 56
CROP = 48  # a zoomed region's side, in the view's pixels
EPI_LENGTH = 128
MAX_LABELLED_SIDE = 9  # the cells of a larger heat map are too small for figures


class Scored(NamedTuple):
    result: LightField
    psnr_by_view: Floats  # (rows, columns); NaN at the views that were input


def comparison_figure(name: str, truth: LightField, models: Mapping[str, Scored], border: int) -> Sheet:
    psnrs = np.array([scored.psnr_by_view for scored in models.values()])
    low, high = np.nanmin(psnrs) - 0.05, np.nanmax(psnrs) + 0.05
    centre = most_central_new_view(psnrs[0])
    shown = "the central view" if centre == (truth.grid[0] // 2, truth.grid[1] // 2) else f"view {centre}"
    errors = [luma_error(scored.result.view(*centre), truth.view(*centre)) for scored in models.values()]
    side = min(CROP, *without_border(errors[0], border).shape)
    regions = worst_regions(np.mean(errors, 0), side, border)
    limit = error_limit([without_border(error, border) for error in errors])

    sheet = Sheet()
    box = Box(0, 0, COLUMN, COLUMN * truth.size[0] / truth.size[1])
    view = sheet.picture(box, truth.view(*centre), f"{fitted(name)}\ntruth of {shown}")
    for (y, x), colour in zip(regions, MARKS, strict=False):
        view.add_patch(Rectangle((x - 0.5, y - 0.5), side, side, fill=False, edgecolor=colour, linewidth=1.5))
    _draw_details(sheet, box, truth, centre, regions, side)
    for (model, scored), error in zip(models.items(), errors, strict=True):
        box = box._replace(left=box.left + COLUMN + GAP)
        title = f"{fitted(model)}: {np.nanmean(scored.psnr_by_view):.2f} dB\nerror of {shown}"
        error_image = sheet.error_map(box, error, limit, title)
        heat_box = Box(
            box.left + 44, _draw_details(sheet, box, scored.result, centre, regions, side), COLUMN - 44, COLUMN - 44
        )
        heat = sheet.map(heat_box, scored.psnr_by_view, "Y PSNR by view", vmin=low, vmax=high)
        heat.axes.set(xticks=range(truth.grid[1]), yticks=range(truth.grid[0]), xlabel="column", ylabel="row")
        for (row, column), psnr in np.ndenumerate(scored.psnr_by_view) if max(truth.grid) <= MAX_LABELLED_SIDE else ():
            text, ink = ("input", "k") if np.isnan(psnr) else (f"{psnr:.1f}", "k" if psnr > (low + high) / 2 else "w")
            heat.axes.text(column, row, text, color=ink, fontsize=8, ha="center", va="center")
    sheet.scale(box, error_image, ERROR_LABEL, "max")
    sheet.scale(heat_box, heat, "Y PSNR (dB)")
    return sheet


def most_central_new_view(psnr_by_view: Floats) -> Grid:
    """The central view, unless it was an input and so has no error to show."""
    places = np.argwhere(~np.isnan(psnr_by_view))
    row, column = places[np.square(places - np.array(psnr_by_view.shape) // 2).sum(1).argmin()].tolist()
    return row, column


def worst_regions(error: Floats, side: int, border: int) -> list[tuple[int, int]]:
    """The top-left corners of the two squares with the most error that lie inside the border and apart, if two do."""
    scored = without_border(error, border)
    margin = (error.shape[0] - scored.shape[0]) // 2
    sums = cv2.boxFilter(np.square(scored), -1, (side, side), anchor=(0, 0))
    sums = sums[: scored.shape[0] - side + 1, : scored.shape[1] - side + 1]
    regions: list[tuple[int, int]] = []
    while len(regions) < 2 and np.isfinite(sums.max()):
        y, x = map(int, np.unravel_index(sums.argmax(), sums.shape))
        regions.append((y + margin, x + margin))
        sums[max(0, y - side + 1) : y + side, max(0, x - side + 1) : x + side] = -np.inf
    return regions


def _draw_details(
    sheet: Sheet, above: Box, field: LightField, place: Grid, regions: list[tuple[int, int]], side: int
) -> float:
    """Crops, then EPIs through the worst one, under a box. Returns where the next panel may start."""
    view = field.view(*place)
    top, zoomed = above.top + above.height + GAP, (COLUMN - 8) / 2
    for index, (y, x) in enumerate(regions):
        box = Box(above.left + index * (zoomed + 8), top, zoomed, zoomed)
        sheet.picture(box, view[y : y + side, x : x + side], f"crop at x = {x}, y = {y}", MARKS[index])
    y, x = (start + side // 2 for start in regions[0])
    box = Box(above.left, top + zoomed + GAP, COLUMN, STRIP)
    sheet.picture(box, horizontal_epi(field, y)[:, _around(x, field.size[1])], f"horizontal EPI at y = {y}", MARKS[0])
    box = box._replace(top=box.top + STRIP + GAP)
    vertical = vertical_epi(field, x)[_around(y, field.size[0])].swapaxes(0, 1)
    sheet.picture(box, vertical, f"vertical EPI at x = {x}", MARKS[0])
    return box.top + STRIP + GAP


def _around(middle: int, length: int) -> slice:
    start = max(0, min(middle - EPI_LENGTH // 2, length - EPI_LENGTH))
    return slice(start, start + EPI_LENGTH)
