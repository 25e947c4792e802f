"""The order and the shape of the rig that the tracked points suggest."""

import numpy as np

from lfsr_cli.rig.layout import CLOSE_FIT, FAIR_FIT, LOOSE_FIT, Order, arrange, judged
from lfsr_cli.rig.shape import Shape, simplest_shape
from lfsr_cli.rig.survey import Survey
from lfsr_cli.rig.tracking import Floats
from lfsr_cli.rig.views import Views

SMALLEST_SHIFT = 0.5  # pixels
LEVEL_LINE = 0.2  # pixels off a row that is still level; rectified pairs are up to 0.1 off


def fit_needed(views: Views) -> float:
    """How well a grid must fit the positions that parallax shows."""
    return LOOSE_FIT if not views.field.ordered or min(views.field.grid) == 1 else FAIR_FIT


def bearings(views: Views, survey: Survey) -> list[tuple[Floats, float]]:
    """Whatever may show the cameras' positions (V, 2), best first, each with how well a grid must fit it."""
    parallax = [(survey.positions, fit_needed(views))] if survey.has_relief else []
    # A flat scene only shifts, which a shaky hand would do too.
    shifts = [(survey.shifts, CLOSE_FIT)] if np.nanmax(np.abs(survey.shifts)) > SMALLEST_SHIFT else []
    return parallax + shifts


def arrangement(views: Views, survey: Survey) -> Order | None:
    """The views' order or its reverse, whichever starts nearer the first view. None if the points do not show one."""
    grid, ordered = views.field.grid, views.field.ordered
    layouts = (arrange(positions, grid, ordered=ordered, least_fit=fit) for positions, fit in bearings(views, survey))
    if (layout := next(filter(None, layouts), None)) is None:
        return None
    return min(layout.order, layout.order[::-1, ::-1], key=lambda order: int(order.argmin()))


def shape_of(views: Views, survey: Survey, order: Order) -> Shape:
    believed = [
        layout.sign * positions[order]
        for positions, least_fit in bearings(views, survey)
        if (layout := judged(order, positions)).fit >= least_fit
    ]
    by_parallax = survey.has_relief and judged(order, survey.positions).fit >= fit_needed(views)
    relief = float(survey.depths.std()) if by_parallax else 0.0
    tolerance = max(survey.tolerance, LEVEL_LINE if min(order.shape) == 1 else 0)
    return simplest_shape(believed, survey.shifts[order], relief, tolerance)
