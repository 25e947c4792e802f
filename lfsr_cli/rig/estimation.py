"""Camera estimation: the tracked points propose a rig, and where it is not the plain one, the pixels decide."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lfsr_cli.errors import LfsrError
from lfsr_cli.rig.alignment import surveyed_pose
from lfsr_cli.rig.layout import Order, order_of, same_axes
from lfsr_cli.rig.ordering import arrangement, shape_of
from lfsr_cli.rig.orientation import ORIENTATIONS
from lfsr_cli.rig.pose import Pose
from lfsr_cli.rig.rectification import Span, span_around
from lfsr_cli.rig.shape import Shape
from lfsr_cli.rig.stacks import SMALLEST_PARALLAX, spread_of
from lfsr_cli.rig.survey import FEWEST_POINTS, Survey
from lfsr_cli.rig.tracking import Tracker
from lfsr_cli.rig.verification import CLEARLY_BETTER, COARSE, FINE, Trial, tried
from lfsr_cli.rig.views import Views

FAR_BETTER = 0.8  # what pixels alone must show, to overrule the given order
EXPLAINED = 0.3  # misfit
SLIGHT = 0.03  # of a step


class Estimate(NamedTuple):
    """The rig, but for which way round depth is."""

    pose: Pose
    span: Span | None  # None if the rig does not explain the pictures
    placed: bool  # whether the pictures show this order, and not merely allow it


def estimate(views: Views, survey: Survey | None, given: Order, *, stated: bool, lenient: bool) -> Estimate:
    """A `stated` order is kept. A `lenient` estimate accepts cameras that form no grid."""
    order = arrangement(views, survey) if survey else None
    if survey is None or (order is None and not stated):
        return _by_pixels(views, survey, given, stated, lenient)
    agrees = order is None or same_axes(order, given)
    order = given if order is None or (agrees and stated) else order
    pose = surveyed_pose(survey, order, shape_of(views, survey, order))
    span = span_around(pose.disparities(survey), pose)
    surveyed = Trial(pose, span, 0)
    if not agrees and (stated or views.field.ordered):
        # A rig that is not ideal has more freedom, and so fits a little better whether it is right or not.
        if named := _ideal_instead(views, surveyed, given, CLEARLY_BETTER if _looks_ideal(pose) else FAR_BETTER):
            return Estimate(named.pose, named.span, True)
        if stated:
            return Estimate(pose.ideal(given), None, False)
    best = _verified(views, surveyed)
    return Estimate(best.pose, best.span, True)


def _looks_ideal(pose: Pose) -> bool:
    """Whether a trial could not tell it from the ideal rig."""
    positions, offsets, _ = pose.shape
    square = np.abs(positions - Shape.ideal(pose.order.shape).positions).max() < SLIGHT
    return bool(square and np.abs(offsets).max() * COARSE < 0.2 * max(pose.size) and not pose.warped.any())


def _ideal_instead(views: Views, surveyed: Trial, order: Order, lead: float | None) -> Trial | None:
    """The ideal rig in this order, if it does clearly better, or if the surveyed one lacks the `lead` that it needs."""
    measured, ideal = tried(views, [surveyed[:2], (surveyed.pose.ideal(order), None)])
    if ideal.beats(measured):
        return ideal
    if lead is None or measured.beats(ideal, lead):
        return None
    measured, ideal = tried(views, [surveyed[:2], ideal[:2]], FINE)
    return None if measured.beats(ideal, lead) else ideal


def _verified(views: Views, surveyed: Trial) -> Trial:
    """Measured baselines stand unless refuted. But no view is moved unless that clearly helps."""
    pose = surveyed.pose
    if _looks_ideal(pose):
        return surveyed
    moves = pose.warped.any() or pose.shape.offsets.any()
    return _ideal_instead(views, surveyed, pose.order, CLEARLY_BETTER if moves else None) or surveyed


def _by_pixels(views: Views, survey: Survey | None, given: Order, stated: bool, lenient: bool) -> Estimate:
    """Where the points show no order, try each way in which the grid's axes could run."""
    shape = shape_of(views, survey, given) if survey else Shape.ideal(given.shape)
    pose = surveyed_pose(survey, given, shape) if survey else Pose.of(given, shape, views.grey_size)
    orders = [given]
    if not stated and (survey or len(Tracker(views.grey(0)).points) >= FEWEST_POINTS):  # stripes fit any order
        for order in (order_of(orientation, views.field.grid) for orientation in ORIENTATIONS.values()):
            orders += [] if any(same_axes(order, known) for known in orders) else [order]
    trials = tried(views, [(pose.ideal(order), None) for order in orders])
    best, *others = sorted(trials, key=lambda trial: trial.misfit)
    placed = stated or (bool(others) and best.beats(others[0], FAR_BETTER))
    best = best if placed else trials[0]
    if survey and best is trials[0]:
        span = best.span if _looks_ideal(pose) else span_around(pose.disparities(survey), pose)
        best = _verified(views, Trial(pose, span, best.misfit))
    if survey and not placed and not lenient:
        _refuse_scatter(views, survey, best)
    return Estimate(best.pose, best.span if best.misfit < EXPLAINED else None, placed)


def _refuse_scatter(views: Views, survey: Survey, best: Trial) -> None:
    """If the cameras explain the views far better where they were measured, although that is on no grid."""
    if not (survey.has_relief and spread_of(survey) > SMALLEST_PARALLAX and np.isfinite(survey.positions).all()):
        return
    positions = survey.positions[best.pose.order]
    free = replace(best.pose, shape=Shape(positions, 0 * positions, 0.0), warps=survey.warps)
    scattered, gridded = tried(views, [(free, span_around(survey.depths, free)), best[:2]])
    if scattered.beats(gridded, 0.5):
        raise LfsrError(
            f"{views.name}: the views were not shot from the places of a grid, or of a line. "
            "Leave out those that stand apart or repeat, or state their order with --orientation."
        )
