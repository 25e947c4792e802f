"""Overlap check: whether two views show one scene. Few tracks prove nothing: noise, stripes and fog have few too."""

from collections.abc import Callable

import cv2
import numpy as np

from lfsr_cli.lightfield import Floats, Grid
from lfsr_cli.ops.scaling import shrunk
from lfsr_cli.ops.tracking import WINDOW, Tracker, detail_of

PLENTY = 0.3  # of the points; chance finds up to a tenth
THUMBNAIL = 64
SMALLEST_STRANGER = 80  # pixels; parallax can take all that a smaller view shows out of the next
CLEAR_OVERLAY = 0.6  # unrelated photos reach about 0.25, or more if they hold like shapes


def has_structure(grey: Floats) -> bool:
    """Whether a view of unit variance keeps more contrast on shrinking than noise would."""
    small = shrunk(grey, min(THUMBNAIL, max(grey.shape) // 4))
    return bool((small - cv2.blur(small, (9, 9))).var() > 3 * small.size / grey.size + 1e-3)


def best_overlay(first: Floats, second: Floats, side: int) -> float:
    """The highest correlation of the first view's middle with any part of the second, without their shading."""
    a, b = (small - cv2.blur(small, (9, 9)) for small in (shrunk(grey, side) for grey in (first, second)))
    height, width = a.shape
    middle = a[height // 4 : height - height // 4, width // 4 : width - width // 4]
    return float(cv2.matchTemplate(b, middle, cv2.TM_CCORR_NORMED).max())


def best_slide(first: Floats, second: Floats) -> float:
    """The highest correlation of a strip of the first view with the second, slid along the rows or the columns.

    Wide parallax can take a view's middle out of the next one's frame, and a repeated pattern has no points to track.
    """
    a, b = (detail_of(cv2.resize(grey, (THUMBNAIL,) * 2, interpolation=cv2.INTER_AREA)) for grey in (first, second))
    return max(
        float(cv2.matchTemplate(there.copy(), strip.copy(), cv2.TM_CCORR_NORMED).max())
        for here, there in ((a, b), (a.T, b.T))
        for strip in np.array_split(here, 3)
    )


def move_together(points: Floats, found: Floats) -> bool:
    """Whether enough points moved as a neighbour did. Chance matches between unrelated views do not."""
    places, motions = (values[np.isfinite(found[:, 0])] for values in (points, found - points))
    needed = max(6, 0.03 * len(points))
    if len(places) < needed:
        return False
    if len(places) > max(20, PLENTY * len(points)):  # in a rolled view, not even neighbours move alike
        return True
    places, motions = places[:300], motions[:300]
    distances = np.linalg.norm(places[:, None] - places, axis=2)
    nearest = np.where(distances < WINDOW, np.inf, distances).argsort(1)[:, :4]
    return bool((np.linalg.norm(motions[nearest] - motions[:, None], axis=2) < 1.5).any(1).sum() >= needed)


def overlap(first: Floats, second: Floats) -> bool:
    if max(first.shape) < SMALLEST_STRANGER or not (has_structure(first) or has_structure(second)):
        return True
    overlays = [best_overlay(first, second, side) for side in (THUMBNAIL, 3 * THUMBNAIL)]
    if max(*overlays, best_slide(first, second)) > CLEAR_OVERLAY:
        return True
    for side in sorted({min(side, max(first.shape)) for side in (512, 256, 128)}):  # shrinking averages noise away
        tracker = Tracker(shrunk(first, side))
        if move_together(tracker.points, tracker.find(shrunk(second, side))):
            return True
    return False


def unrelated_pair(grey: Callable[[int], Floats], grid: Grid, related: set[int]) -> tuple[int, int] | None:
    """Two neighbouring views that show different scenes, if any do. Those in `related` are known to show one."""

    def distance(a: int, b: int) -> int:
        return abs(a // grid[1] - b // grid[1]) + abs(a % grid[1] - b % grid[1])

    related, others = set(related), set(range(grid[0] * grid[1])) - related
    while others:
        view = min(others, key=lambda other: min(distance(other, known) for known in related))
        nearest = sorted(related, key=lambda known: distance(view, known))[:3]
        if not any(overlap(grey(known), grey(view)) for known in nearest):
            return nearest[0], view
        related.add(view)
        others.remove(view)
    return None
