"""The order and the cameras that the tracked points suggest."""

import numpy as np

from lfsr_cli.cameras import Cameras
from lfsr_cli.lightfield import Floats
from lfsr_cli.rig.layout import CLOSE_FIT, FAIR_FIT, LOOSE_FIT, Order, arrange, judged
from lfsr_cli.rig.reconstruction import Reconstruction
from lfsr_cli.rig.regularisation import simplest_cameras
from lfsr_cli.rig.views import GivenViews

SMALLEST_SHIFT = 0.5  # pixels
LEVEL_LINE = 0.2  # pixels off a row that is still level; rectified pairs are up to 0.1 off


def fit_needed(views: GivenViews) -> float:
    """How well a grid must fit the positions that parallax shows."""
    return LOOSE_FIT if not views.field.ordered or min(views.field.grid) == 1 else FAIR_FIT


def position_estimates(views: GivenViews, sfm: Reconstruction) -> list[tuple[Floats, float]]:
    """Whatever may show the cameras' positions (V, 2), best first, each with how well a grid must fit it."""
    parallax = [(sfm.positions, fit_needed(views))] if sfm.has_relief else []
    # A flat scene only shifts, which a shaky hand would do too.
    shifts = [(sfm.shifts, CLOSE_FIT)] if np.nanmax(np.abs(sfm.shifts)) > SMALLEST_SHIFT else []
    return parallax + shifts


def tracked_order(views: GivenViews, sfm: Reconstruction) -> Order | None:
    """The views' order or its reverse, whichever starts nearer the first view. None if the points do not show one."""
    grid, ordered = views.field.grid, views.field.ordered
    layouts = (
        arrange(positions, grid, ordered=ordered, least_fit=fit) for positions, fit in position_estimates(views, sfm)
    )
    if (layout := next(filter(None, layouts), None)) is None:
        return None
    return min(layout.order, layout.order[::-1, ::-1], key=lambda order: int(order.argmin()))


def cameras_in_order(views: GivenViews, sfm: Reconstruction, order: Order) -> tuple[Cameras, float]:
    believed = [
        layout.sign * positions[order]
        for positions, least_fit in position_estimates(views, sfm)
        if (layout := judged(order, positions)).fit >= least_fit
    ]
    by_parallax = sfm.has_relief and judged(order, sfm.positions).fit >= fit_needed(views)
    relief = float(sfm.depths.std()) if by_parallax else 0.0
    tolerance = max(sfm.tolerance, LEVEL_LINE if min(order.shape) == 1 else 0)
    return simplest_cameras(believed, sfm.shifts[order], relief, tolerance)
