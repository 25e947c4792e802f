"""Chooses the upright order of the views."""

import numpy as np

from lfsr_cli.rig.depth_order import larger_is_nearer
from lfsr_cli.rig.layout import CLOSE_FIT, FAIR_FIT, LOOSE_FIT, Layout, arrange, judged
from lfsr_cli.rig.survey import Survey
from lfsr_cli.rig.tracking import Floats
from lfsr_cli.rig.views import Views

SMALLEST_SHIFT = 0.5  # pixels


def bearings(views: Views, survey: Survey) -> list[tuple[Floats, float]]:
    """Whatever may show the cameras' positions (V, 2), best first, each with how well a grid must fit it."""
    loose = not views.field.ordered or min(views.field.grid) == 1
    parallax = [(survey.positions, LOOSE_FIT if loose else FAIR_FIT)] if survey.has_relief else []
    # A flat scene only shifts, which a shaky hand would do too.
    shifts = [(survey.shifts, CLOSE_FIT)] if np.nanmax(np.abs(survey.shifts)) > SMALLEST_SHIFT else []
    return parallax + shifts


def evidence_to_reverse(views: Views, layout: Layout) -> float:
    """In standard deviations. An order that is right in every other way deserves the most trust."""
    if not all((np.diff(layout.order, axis=axis) > 0).all() for axis in (0, 1)):
        return 0.1
    if not views.field.ordered:
        return 1.0
    return 2.5 if views.count == 2 else 1.5  # a pair has only the noisier cue


def find_layout(views: Views, survey: Survey) -> Layout | None:
    """None if the pictures do not show the order."""
    grid, ordered = views.field.grid, views.field.ordered
    layouts = (arrange(positions, grid, ordered=ordered, least_fit=fit) for positions, fit in bearings(views, survey))
    layout = next(filter(None, layouts), None)
    if layout is None:
        return None
    layout = min(layout, layout.reversed(), key=lambda each: int(each.order.argmin()))
    by_parallax = judged(layout.order, survey.positions)
    evidence = by_parallax.sign * larger_is_nearer(views, survey, layout.order) if by_parallax.fit > LOOSE_FIT else 0
    return layout.reversed() if evidence < -evidence_to_reverse(views, layout) else layout
