"""Finds where a picture shows one scene several times in a line, by matching its corner points with each other."""

from math import ceil
from typing import NamedTuple

import cv2
import numpy as np

from lfsr_cli.lightfield import Floats
from lfsr_cli.ops.tracking import corners_of, detail_of, moves_with_neighbours, patches_at, unit

POINTS, PATCH = 1500, 11
LIKENESS, AS_LIKE = 0.72, 0.1  # correlation of two patches; and how far below the best a twin may be
SLANT = 0.2  # from a point to its twin: over and under, all parallax is sideways
MOST_FRAMES = 6
SAME_MOVE = 3.5  # pixels; corners are found to the nearest one
WIDEST_PARALLAX = 0.22  # of the step from frame to frame, either way
FEWEST_MATCHES, LEAST_SHARE = 16, 0.025


class Repeats(NamedTuple):
    """In pixels of the picture."""

    spans: Floats  # (frames, 2): from which column to which each frame's matched points reach
    rows: Floats  # (2,): the same, down the picture
    share: float  # of the points that have a twin in the next frame
    cover: float  # the share of the width that the spans take

    def scaled(self, factor: float) -> "Repeats":
        return self._replace(spans=self.spans * factor, rows=self.rows * factor)

    @property
    def pitch(self) -> float:
        return float(np.diff(self.spans.mean(1)).mean())


def find_repeats(grey: Floats) -> tuple[Repeats | None, Repeats | None]:
    """From left to right, and from top to bottom; the latter as in the transposed picture."""
    points = corners_of(grey, POINTS)[: 2 * POINTS]
    if len(points) < 2 * FEWEST_MATCHES:
        return None, None
    patches = unit(patches_at(cv2.GaussianBlur(detail_of(grey), (0, 0), 0.8), points, PATCH))
    likeness = patches @ patches.T
    one, other = np.divmod(np.flatnonzero(likeness > LIKENESS), len(points))
    alike = likeness[one, other]
    across = repeats_along(points, one, other, alike, grey.shape[1])
    return across, repeats_along(points[:, ::-1], one, other, alike, grey.shape[0])


def repeats_along(points: Floats, one: Floats, other: Floats, alike: Floats, width: int) -> Repeats | None:
    """Of the pairs of points that look alike, each point's nearest twin to the right counts.

    In tiles, fences and rows of windows that is the next tile, and too near to be in another frame.
    """
    along, aside = (points[other] - points[one]).T
    ahead = (along > PATCH) & (np.abs(aside) < SLANT * along + 3)
    best = np.zeros(len(points))
    np.maximum.at(best, one[ahead], alike[ahead])
    twins = np.flatnonzero(ahead & (alike > best[one] - AS_LIKE))
    twins = twins[np.argsort(along[twins], kind="stable")]
    twins = twins[np.unique(one[twins], return_index=True)[1]]
    twins = twins[along[twins] > width / (MOST_FRAMES + 2)]
    here, there = points[one[twins]], points[other[twins]]
    sound = moves_with_neighbours(here, there - here, SAME_MOVE)
    if sound.sum() < FEWEST_MATCHES:
        return None
    steps = (there - here)[:, 0]
    pitch = float(np.percentile(steps[sound], 40))  # a twin that is missed in the next frame is found in the third
    sound &= np.abs(steps - pitch) < WIDEST_PARALLAX * pitch
    if sound.sum() < FEWEST_MATCHES:
        return None
    (first, last), (second, end) = (np.percentile(each[sound, 0], [1, 99]) for each in (here, there))
    count = 1 + max(1, ceil((last - first) / pitch - 0.15))
    share = sound.sum() / (len(points) * (count - 1) / count)
    if count > MOST_FRAMES or share < LEAST_SHARE:
        return None
    inner = pitch * np.arange(count - 1)
    spans = np.column_stack([[first, *(second + inner)], [*(last - inner[::-1]), end]])
    rows, widths = np.percentile(here[sound, 1], [4, 96]), np.diff(spans)
    return Repeats(spans, rows, share, widths.sum() / width) if widths.min() > 0 else None
