"""One scene's comparison as a paper prints it: no wider than the page, and with type that is legible at that size."""

from collections.abc import Mapping
from math import ceil

import numpy as np

from lfsr_cli.lightfield import LightField
from lfsr_cli.visuals.details import Details, Scored
from lfsr_cli.visuals.marks import draw_marks, show_scored_part, view_box
from lfsr_cli.visuals.sheet import ERROR_LABEL, Box, Sheet, fitted, mark

# In hundredths of an inch.
PAGE = 650  # a two-column page's text, less the colour bar
WIDEST_COLUMN = 160
GAP = 3
STRIP = 16
CAPTION = 34
MOST_COLUMNS = 7
CROPS_ABREAST = 3
LETTER = 5.5  # a mean width, at POINTS
POINTS = 7


def paper_figure(name: str, truth: LightField, models: Mapping[str, Scored], details: Details) -> Sheet:
    """The truth, then each method's error map. Under each are the crops and the EPIs, framed as they are marked."""
    sheet, count = Sheet(POINTS, padding=2), len(models) + 1
    abreast = ceil(count / ceil(count / MOST_COLUMNS))
    width = min(WIDEST_COLUMN, PAGE / abreast - GAP)
    first = view_box(details, width)

    def caption(title: str, figures: str) -> str:
        return f"{fitted(title, int(width / LETTER), lines=2)}\n{figures}"

    view = sheet.picture(first, truth.view(*details.place), caption(name, "ground truth"))
    draw_marks(view, details, linewidth=0.7)
    row_height = _draw_below(sheet, first, truth, details) + CAPTION + 2 * POINTS
    for index, ((label, scored), error) in enumerate(zip(models.items(), details.errors, strict=True), 1):
        box = first._replace(left=index % abreast * (width + GAP), top=index // abreast * row_height)
        figures = f"{np.nanmean(scored.psnr_by_view):.2f}" + (" dB" if scored.ssim is None else f" / {scored.ssim:.4f}")
        image = sheet.error_map(box, error, details.limit, caption(label, figures))
        show_scored_part(image.axes, details)
        _draw_below(sheet, box, scored.result, details)
    bar = Box(abreast * (width + GAP), 0, 6, row_height - CAPTION - 2 * POINTS)
    sheet.scale_in(bar, image, ERROR_LABEL, "max")
    return sheet


def _draw_below(sheet: Sheet, above: Box, field: LightField, details: Details) -> float:
    """The crops, then the EPIs. Returns where they end."""
    view, abreast = field.view(*details.place), min(len(details.crops), CROPS_ABREAST)
    side, top = (above.width + GAP) / abreast - GAP, above.top + above.height + GAP
    for index, crop in enumerate(details.crops):
        box = Box(above.left + index % abreast * (side + GAP), top + index // abreast * (side + GAP), side, side)
        sheet.picture(box, crop.of(view), colour=mark(index))
    for index, line in enumerate(details.lines, len(details.crops)):
        box = Box(above.left, box.top + box.height + GAP, above.width, STRIP)
        sheet.picture(box, line.epi(field), colour=mark(index))
    return box.top + box.height
