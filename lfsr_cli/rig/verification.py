"""Photometric verification: holds the reconstructed rig against ideal ones, on every pixel.

Tracked points can agree and still be wrong: on a repeated pattern they slip by a period, and where a fence crosses a
wall, a corner moves sideways with one and upwards with the other.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from lfsr_cli.lightfield import Floats
from lfsr_cli.rig.pose import Pose
from lfsr_cli.rig.rectification import Neighbours, Span, links_of, longest_step, span_around
from lfsr_cli.rig.views import GivenViews

MOST_PLANES = 128
MATCH, WELL_MATCHED = 0.3, 0.7  # a pixel's mismatch, and the share of pixels under it
COARSE, FINE = 160, 640  # the views' longer side
REACH = 0.15  # of that side: the parallax that is searched without a reconstruction to go by
CLEARLY_BETTER, SLIGHT_MISFIT = 0.95, 0.01


class Trial(NamedTuple):
    pose: Pose
    span: Span  # that its pixels were found to have
    misfit: float  # from 0, if it explains the views, to about 0.7

    def beats(self, other: "Trial", ratio: float = CLEARLY_BETTER) -> bool:
        return self.misfit < ratio * other.misfit - SLIGHT_MISFIT


def misfit_of(neighbours: Neighbours) -> float:
    """A view is compared with each neighbour at the depth that the other one gives it, so the two must agree."""
    costs = []
    for view in neighbours.pose.ring[::2]:
        around = neighbours.around(view)
        for other, witness in zip(around, around[::-1], strict=True):
            disparity = neighbours.sight(view, witness).disparity
            costs.append(neighbours.mismatch(view, other, disparity, noisy=False).clip(max=1).mean())
    return float(np.mean(costs))


def tried(views: GivenViews, poses: Sequence[tuple[Pose, Span | None]], side: int = COARSE) -> list[Trial]:
    """All are judged at one scale. A pose without a span is searched widely."""

    def wide(pose: Pose) -> Span:
        reach = REACH * max(pose.size) / longest_step(pose)
        return -reach, reach

    searches = [(pose, span or wide(pose)) for pose, span in poses]
    side = min(Neighbours(views, *search, side, MOST_PLANES).side for search in searches)
    trials = []
    for pose, span in searches:
        neighbours = Neighbours(views, pose, span, side, MOST_PLANES)
        disparity, returns = neighbours.sight(*links_of(pose.ring)[0])
        if returns.any():
            far, median, near = np.percentile(disparity[returns], [3, 50, 97]) / neighbours.scale
            span = span_around(np.array([far, near]), pose)
            pose = replace(pose, median_disparity=pose.median_disparity or float(median))
        trials.append(Trial(pose, span, misfit_of(neighbours)))
    return trials


def with_every_layer(neighbours: Neighbours) -> Neighbours:
    """With a wider span, if tracking missed a layer. Outside the span, that would match falsely and vote."""
    views, pose, (lowest, highest) = neighbours.views, neighbours.pose, neighbours.span
    link = links_of(pose.ring)[0]

    def matched(each: Neighbours) -> Floats:
        disparity, returns = each.sight(*link)
        return returns & (each.mismatch(*link, disparity, noisy=False) < MATCH)

    if matched(neighbours).mean() > WELL_MATCHED:
        return neighbours
    reach = 2 * REACH * max(pose.size) / longest_step(pose)
    wide = Neighbours(views, pose, (lowest - reach, highest + reach), COARSE, MOST_PLANES)
    solid = cv2.erode(matched(wide).astype(np.uint8), np.ones((3, 3), np.uint8)) > 0
    if not solid.any():
        return neighbours
    far, near = np.percentile(wide.sight(*link).disparity[solid], [2, 98]) / wide.scale
    if lowest < far and near < highest:
        return neighbours
    margin = 0.15 * (near - far)
    return Neighbours(views, pose, (min(lowest, far - margin), max(highest, near + margin)), neighbours.side)
