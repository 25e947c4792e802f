"""Chooses the upright order of the views."""

import numpy as np

from lfsr_cli.rig.depth_order import larger_is_nearer
from lfsr_cli.rig.layout import CLOSE_FIT, FAIR_FIT, LOOSE_FIT, Layout, arrange, judged
from lfsr_cli.rig.survey import Survey
from lfsr_cli.rig.tracking import Floats
from lfsr_cli.rig.views import Views

SMALLEST_SHIFT = 0.5  # pixels


def fit_needed(views: Views) -> float:
    """How well a grid must fit the positions that parallax shows."""
    return LOOSE_FIT if not views.field.ordered or min(views.field.grid) == 1 else FAIR_FIT


def bearings(views: Views, survey: Survey) -> list[tuple[Floats, float]]:
    """Whatever may show the cameras' positions (V, 2), best first, each with how well a grid must fit it."""
    parallax = [(survey.positions, fit_needed(views))] if survey.has_relief else []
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


def arrangement(views: Views, survey: Survey) -> Layout | None:
    """The views' layout or its reverse. None if the pictures do not show one."""
    grid, ordered = views.field.grid, views.field.ordered
    layouts = (arrange(positions, grid, ordered=ordered, least_fit=fit) for positions, fit in bearings(views, survey))
    return next(filter(None, layouts), None)


def find_layout(views: Views, survey: Survey) -> Layout | None:
    if (layout := arrangement(views, survey)) is None:
        return None
    layout = min(layout, layout.reversed(), key=lambda each: int(each.order.argmin()))
    by_parallax = judged(layout.order, survey.positions)
    if by_parallax.fit < fit_needed(views):
        return layout
    layout = layout._replace(evidence=by_parallax.sign * larger_is_nearer(views, survey, layout.order))
    return layout.reversed() if layout.evidence < -evidence_to_reverse(views, layout) else layout
