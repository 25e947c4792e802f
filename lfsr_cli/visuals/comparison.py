"""The figure for studying one scene: its truth beside each model's errors, crops, EPIs and PSNR by view."""

from collections.abc import Mapping

import numpy as np

from lfsr_cli.lightfield import LightField
from lfsr_cli.visuals.details import Details, Scored
from lfsr_cli.visuals.marks import draw_marks, show_scored_part, view_box
from lfsr_cli.visuals.sheet import ERROR_LABEL, Box, Sheet, fitted, mark

COLUMN = 384
GAP = 36
STRIP = 56
MAX_LABELLED_SIDE = 9  # the cells of a larger heat map are too small for figures


def comparison_figure(name: str, truth: LightField, models: Mapping[str, Scored], details: Details) -> Sheet:
    psnrs = np.array([scored.psnr_by_view for scored in models.values()])
    low, high = np.nanmin(psnrs) - 0.05, np.nanmax(psnrs) + 0.05
    shown = "the central view" if details.place == truth.centre else f"view {details.place}"

    sheet = Sheet()
    box = view_box(details, COLUMN)
    view = sheet.picture(box, truth.view(*details.place), f"{fitted(name)}\ntruth of {shown}")
    draw_marks(view, details, linewidth=1.5)
    _draw_details(sheet, box, truth, details)
    for (model, scored), error in zip(models.items(), details.errors, strict=True):
        box = box._replace(left=box.left + COLUMN + GAP)
        title = f"{fitted(model)}: {np.nanmean(scored.psnr_by_view):.2f} dB\nerror of {shown}"
        error_image = sheet.error_map(box, error, details.limit, title)
        show_scored_part(error_image.axes, details)
        heat_box = Box(box.left + 44, _draw_details(sheet, box, scored.result, details), COLUMN - 44, COLUMN - 44)
        heat = sheet.map(heat_box, scored.psnr_by_view, "Y PSNR by view", vmin=low, vmax=high)
        heat.axes.set(xticks=range(truth.grid[1]), yticks=range(truth.grid[0]), xlabel="column", ylabel="row")
        for (row, column), psnr in np.ndenumerate(scored.psnr_by_view) if max(truth.grid) <= MAX_LABELLED_SIDE else ():
            text, ink = ("input", "k") if np.isnan(psnr) else (f"{psnr:.1f}", "k" if psnr > (low + high) / 2 else "w")
            heat.axes.text(column, row, text, color=ink, fontsize=8, ha="center", va="center")
    sheet.scale(box, error_image, ERROR_LABEL, "max")
    sheet.scale(heat_box, heat, "Y PSNR (dB)")
    return sheet


def _draw_details(sheet: Sheet, above: Box, field: LightField, details: Details) -> float:
    """Crops, then EPIs, under a box. Returns where the next panel may start."""
    view = field.view(*details.place)
    top, zoomed = above.top + above.height + GAP, (COLUMN - 8) / 2
    for index, crop in enumerate(details.crops):
        box = Box(above.left + index % 2 * (zoomed + 8), top + index // 2 * (zoomed + GAP), zoomed, zoomed)
        sheet.picture(box, crop.of(view), f"crop at x = {crop.left}, y = {crop.top}", mark(index))
    for index, line in enumerate(details.lines, len(details.crops)):
        box = Box(above.left, box.top + box.height + GAP, COLUMN, STRIP)
        title = f"{'horizontal' if line.axis == 'y' else 'vertical'} EPI at {line.axis} = {line.at}"
        sheet.picture(box, line.epi(field), title, mark(index))
    return box.top + box.height + GAP
