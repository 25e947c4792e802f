"""The figures of `lfsr epi` and `lfsr depth`."""

from collections.abc import Sequence

from matplotlib.ticker import AutoLocator

from lfsr_cli.lightfield import Floats, LightField, Pixels
from lfsr_cli.visuals.disparity import disparity_range
from lfsr_cli.visuals.epi import horizontal_epi, vertical_epi
from lfsr_cli.visuals.pixels import error_limit, luma_error
from lfsr_cli.visuals.sheet import ERROR_LABEL, Box, Sheet, fitted, mark, shown_size

STRIP = 70  # an EPI's thickness
GAP = 34


def epi_figure(field: LightField, reference: LightField | None, ys: Sequence[int], xs: Sequence[int]) -> Sheet:
    """The central view with the lines marked, their horizontal EPIs below it and their vertical ones beside it."""
    fields = [field, reference] if reference else [field]
    cuts: list[tuple[str, int, list[Pixels]]] = [("y", y, [horizontal_epi(each, y) for each in fields]) for y in ys]
    cuts += [("x", x, [vertical_epi(each, x) for each in fields]) for x in xs]
    errors = [luma_error(*epis) for _, _, epis in cuts] if reference else []

    sheet, (rows, columns), (height, width) = Sheet(), field.grid, shown_size(field.size)
    title = f"{fitted(field.name)}: view ({rows // 2}, {columns // 2}) of {rows}×{columns}"
    view = sheet.picture(Box(0, 0, width, height), field.view(rows // 2, columns // 2), title)
    view.xaxis.set_major_locator(AutoLocator())
    view.yaxis.set_major_locator(AutoLocator())
    below, beside = Box(0, height + 14 - STRIP, width, STRIP), Box(width - 12 - STRIP, 0, STRIP, height)

    for index, (axis, line, epis) in enumerate(cuts):
        colour = mark(index)
        (view.axhline if axis == "y" else view.axvline)(line, color=colour, linewidth=1)
        for kind, name in enumerate(("result", "truth", "difference") if reference else ("EPI",)):
            if axis == "y":
                box = below = below._replace(top=below.top + STRIP + GAP)
                label = f"y = {line}: {name}"
            else:
                box = beside = beside._replace(left=beside.left + STRIP + GAP)
                label = f"x = {line}\n{name}"
            if name == "difference":
                error_image = sheet.error_map(box, errors[index], error_limit(errors), label, colour)
                axes = error_image.axes
            else:
                axes = sheet.picture(box, epis[kind], label, colour)
            view_axis, count = (axes.yaxis, columns) if axis == "y" else (axes.xaxis, rows)
            view_axis.set_ticks([0, count - 1])
            view_axis.set_label_text("view column" if axis == "y" else "view row", fontsize=8)
    if reference:
        sheet.scale(beside._replace(width=STRIP + 12), error_image, ERROR_LABEL, "max")
    return sheet


def depth_figure(name: str, disparity: Floats) -> Sheet:
    sheet, box = Sheet(), Box(0, 0, *shown_size(disparity.shape)[::-1])
    far, near = disparity_range(disparity)
    # A flat scene's noise must not be stretched into a landscape.
    margin = max(0, 0.1 - (near - far)) / 2
    image = sheet.map(
        box, disparity, f"{fitted(name)}: central view", cmap="turbo", vmin=far - margin, vmax=near + margin
    )
    sheet.scale(box, image, "far  ←  disparity  →  near\n(pixels between neighbouring views)", "both")
    return sheet
