"""Camera estimation: the tracked points propose a rig, and where it is not the plain one, the pixels decide."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lfsr_cli.cameras import Cameras, lattice
from lfsr_cli.errors import LfsrError
from lfsr_cli.ops.tracking import Tracker
from lfsr_cli.rig.alignment import measured_pose
from lfsr_cli.rig.layout import Order, order_of, same_axes
from lfsr_cli.rig.ordering import cameras_in_order, tracked_order
from lfsr_cli.rig.orientation import ORIENTATIONS
from lfsr_cli.rig.pose import Pose
from lfsr_cli.rig.reconstruction import FEWEST_POINTS, Reconstruction
from lfsr_cli.rig.rectification import Span, span_around
from lfsr_cli.rig.stacks import SMALLEST_PARALLAX, spread_of
from lfsr_cli.rig.verification import CLEARLY_BETTER, COARSE, FINE, Trial, tried
from lfsr_cli.rig.views import GivenViews

FAR_BETTER = 0.8  # what pixels alone must show, to overrule the given order
EXPLAINED = 0.3  # misfit
SLIGHT = 0.03  # of a step


class Estimate(NamedTuple):
    """The rig, but for which way round depth is."""

    pose: Pose
    span: Span | None  # None if the rig does not explain the pictures
    placed: bool  # whether the pictures show this order, and not merely allow it


def estimate(views: GivenViews, sfm: Reconstruction | None, given: Order, *, stated: bool, lenient: bool) -> Estimate:
    """A `stated` order is kept. A `lenient` estimate accepts cameras that form no grid."""
    order = tracked_order(views, sfm) if sfm else None
    if sfm is None or (order is None and not stated):
        return _by_pixels(views, sfm, given, stated, lenient)
    agrees = order is None or same_axes(order, given)
    order = given if order is None or (agrees and stated) else order
    pose = measured_pose(sfm, order, *cameras_in_order(views, sfm, order))
    span = span_around(pose.disparities(sfm), pose)
    measured = Trial(pose, span, 0)
    if not agrees and (stated or views.field.ordered):
        # A rig that is not ideal has more freedom, and so fits a little better whether it is right or not.
        if named := _ideal_instead(views, measured, given, CLEARLY_BETTER if _looks_ideal(pose) else FAR_BETTER):
            return Estimate(named.pose, named.span, True)
        if stated:
            return Estimate(pose.ideal(given), None, False)
    best = _verified(views, measured)
    return Estimate(best.pose, best.span, True)


def _looks_ideal(pose: Pose) -> bool:
    """Whether a trial could not tell it from the ideal rig."""
    positions, offsets, _ = pose.cameras
    square = np.abs(positions - lattice(pose.order.shape)).max() < SLIGHT
    return bool(square and np.abs(offsets).max() * COARSE < 0.2 * max(pose.size) and not pose.warped.any())


def _ideal_instead(views: GivenViews, measured: Trial, order: Order, lead: float | None) -> Trial | None:
    """The ideal rig in this order, if it does clearly better, or if the measured one lacks the `lead` that it needs."""
    retried, ideal = tried(views, [measured[:2], (measured.pose.ideal(order), None)])
    if ideal.beats(retried):
        return ideal
    if lead is None or retried.beats(ideal, lead):
        return None
    retried, ideal = tried(views, [measured[:2], ideal[:2]], FINE)
    return None if retried.beats(ideal, lead) else ideal


def _verified(views: GivenViews, measured: Trial) -> Trial:
    """Measured baselines stand unless refuted. But no view is moved unless that clearly helps."""
    pose = measured.pose
    if _looks_ideal(pose):
        return measured
    moves = pose.warped.any() or pose.cameras.offsets.any()
    return _ideal_instead(views, measured, pose.order, CLEARLY_BETTER if moves else None) or measured


def _by_pixels(views: GivenViews, sfm: Reconstruction | None, given: Order, stated: bool, lenient: bool) -> Estimate:
    """Where the points show no order, try each way in which the grid's axes could run."""
    if sfm:
        pose = measured_pose(sfm, given, *cameras_in_order(views, sfm, given))
    else:
        pose = Pose.of(given, Cameras.regular(given.shape), 0.0, views.grey_size)
    orders = [given]
    if not stated and (sfm or len(Tracker(views.grey(0)).points) >= FEWEST_POINTS):  # stripes fit any order
        for order in (order_of(orientation, views.field.grid) for orientation in ORIENTATIONS.values()):
            orders += [] if any(same_axes(order, known) for known in orders) else [order]
    trials = tried(views, [(pose.ideal(order), None) for order in orders])
    best, *others = sorted(trials, key=lambda trial: trial.misfit)
    placed = stated or (bool(others) and best.beats(others[0], FAR_BETTER))
    best = best if placed else trials[0]
    if sfm and best is trials[0]:
        span = best.span if _looks_ideal(pose) else span_around(pose.disparities(sfm), pose)
        best = _verified(views, Trial(pose, span, best.misfit))
    if sfm and not placed and not lenient:
        _refuse_scatter(views, sfm, best)
    return Estimate(best.pose, best.span if best.misfit < EXPLAINED else None, placed)


def _refuse_scatter(views: GivenViews, sfm: Reconstruction, best: Trial) -> None:
    """If the cameras explain the views far better where they were measured, although that is on no grid."""
    if not (sfm.has_relief and spread_of(sfm) > SMALLEST_PARALLAX and np.isfinite(sfm.positions).all()):
        return
    positions = sfm.positions[best.pose.order]
    free = replace(best.pose, cameras=Cameras(positions, 0 * positions), median_disparity=0.0, warps=sfm.warps)
    scattered, gridded = tried(views, [(free, span_around(sfm.depths, free)), best[:2]])
    if scattered.beats(gridded, 0.5):
        raise LfsrError(
            f"{views.name}: the views were not shot from the places of a grid, or of a line. "
            "Leave out those that stand apart or repeat, or state their order with --orientation."
        )
