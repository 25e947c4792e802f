"""The whole view in a comparison figure: its scored part, marked where the crops and the EPIs are cut."""

from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from lfsr_cli.visuals.details import Details
from lfsr_cli.visuals.sheet import Box, mark


def view_box(details: Details, width: float) -> Box:
    tall, wide = (side - 2 * details.border for side in details.errors[0].shape)
    return Box(0, 0, width, width * tall / wide)


def show_scored_part(view: Axes, details: Details) -> None:
    (height, width), border = details.errors[0].shape, details.border
    view.set(xlim=(border - 0.5, width - border - 0.5), ylim=(height - border - 0.5, border - 0.5))


def draw_marks(view: Axes, details: Details, linewidth: float) -> None:
    for index, (top, left, side) in enumerate(details.crops):
        view.add_patch(Rectangle((left - 0.5, top - 0.5), side, side, fill=False, color=mark(index), lw=linewidth))
    for index, (axis, at, start, stop) in enumerate(details.lines, len(details.crops)):
        (view.hlines if axis == "y" else view.vlines)(at, start, (stop or 0) - 1, color=mark(index), lw=linewidth)
    show_scored_part(view, details)
