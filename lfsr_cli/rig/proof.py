"""Holds a surveyed rig against the ideal one, on every pixel.

Tracked points can agree and still be wrong: where a fence crosses a wall, a corner moves sideways with one and
upwards with the other.
"""

import cv2
import numpy as np

from lfsr_cli.rig.depth_order import ring_of
from lfsr_cli.rig.layout import Order
from lfsr_cli.rig.shape import Shape
from lfsr_cli.rig.survey import Survey
from lfsr_cli.rig.tracking import Floats
from lfsr_cli.rig.views import Views
from lfsr_cli.scaling import shrunk

SIDE = 192
PLANES = 33
CLEARLY_BETTER = 0.97


def mismatch(greys: list[Floats], positions: Floats, offsets: Floats, disparities: Floats) -> float:
    """How much the views differ on average, each pixel being at the disparity that suits it best."""
    lowest = np.full_like(greys[0], np.inf)
    for disparity in disparities:
        moves = (np.column_stack([np.eye(2), move]) for move in disparity * positions - offsets)
        seen = [
            cv2.warpAffine(grey, move, grey.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
            for grey, move in zip(greys, moves, strict=True)
        ]
        cost = np.sum([cv2.absdiff(view, seen[index - 1]) for index, view in enumerate(seen)], 0)
        np.minimum(lowest, cv2.blur(cost, (5, 5)), out=lowest)
    return float(lowest.mean())


def ideal_is_better(views: Views, survey: Survey, order: Order, shape: Shape, ideal_order: Order) -> bool:
    """Whether an ideal rig in `ideal_order` explains the pictures clearly better than `shape` in `order`."""
    ring = ring_of(order, np.isfinite(survey.positions[:, 0]))

    def cameras(order: Order, shape: Shape) -> tuple[Floats, Floats]:
        positions, offsets = (values.reshape(-1, 2)[order.argsort(None)[ring]] for values in shape[:2])
        return (positions - positions.mean(0)) / (np.ptp(positions, axis=0).max() + 1e-9), offsets

    surveyed, ideal = cameras(order, shape), cameras(ideal_order, Shape.ideal(ideal_order.shape))
    if not surveyed[1].any() and any(np.allclose(surveyed[0], sign * ideal[0]) for sign in (1, -1)):
        return False
    greys = [cv2.GaussianBlur(shrunk(views.grey(view), SIDE), (0, 0), 0.8) for view in ring]
    greys = [grey - cv2.blur(grey, (15, 15)) for grey in greys]
    scale = max(greys[0].shape) / max(survey.size)
    motions = survey.tracks[ring] - survey.tracks[ring].mean(0)
    reach = 2.5 * scale * np.nanpercentile(np.abs(motions).max((0, 2)), 98) + 2
    disparities = np.linspace(-reach, reach, max(PLANES, 2 * int(reach) + 1))
    costs = [mismatch(greys, positions, scale * offsets, disparities) for positions, offsets in (ideal, surveyed)]
    return costs[0] < CLEARLY_BETTER * costs[1]
