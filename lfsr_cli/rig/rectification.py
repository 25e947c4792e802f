"""Dense matches between a pose's neighbouring views, each pair being rectified first."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from lfsr_cli.lightfield import Floats
from lfsr_cli.ops.remap import warp_by_disparity
from lfsr_cli.ops.scaling import shrunk
from lfsr_cli.rig.homography import in_pixels, to_xy, translation, warp_view
from lfsr_cli.rig.pose import Pose
from lfsr_cli.rig.stereo import Match, match_rows
from lfsr_cli.rig.views import GivenViews

Span = tuple[float, float]  # the lowest and the highest disparity, per step

MOST_PLANES = 64
SMALLEST_OFFSET = 0.2  # pixels; undoing less would only blur the view
WINDOW = (5, 5)
ROUND_TRIP = 1.0  # pixels
SHALLOW_SPAN, UNTRACKED = 6, 0.15  # pixels of parallax, and the share of any more that is added to the margin


class Sight(NamedTuple):
    """What a neighbour makes of a view's pixels (H, W)."""

    disparity: Floats  # per step
    returns: Floats  # where matching there and back ends at the same pixel


def span_around(disparities: Floats, pose: Pose) -> Span:
    """What to search, given some points' disparities. Tracking can miss a whole layer of a deep scene."""
    lowest, highest = np.nanpercentile(disparities, [0.5, 99.5])
    pixel = 1 / longest_step(pose)
    margin = 0.25 * (highest - lowest) + 2 * pixel + UNTRACKED * max(0, highest - lowest - SHALLOW_SPAN * pixel)
    return float(lowest - margin), float(highest + margin)


def links_of(ring: Sequence[int]) -> list[tuple[int, int]]:
    """The neighbours in a ring of four views, or in a line of fewer."""
    return list(zip(ring, [*ring[1:], *ring[: len(ring) // 4]], strict=False))


def longest_step(pose: Pose) -> float:
    positions = pose.by_view(pose.cameras.positions)
    return max(1e-3, *(float(np.abs(positions[a] - positions[b]).max()) for a, b in links_of(pose.ring)))


class Neighbours:
    """The views in one frame, at most `side` long. Disparities are in that frame's pixels. Matches are made on use."""

    def __init__(self, views: GivenViews, pose: Pose, span: Span, side: int, most_planes: int = MOST_PLANES) -> None:
        planes = (span[1] - span[0]) * longest_step(pose)
        self.side = max(16, int(min(side, max(pose.size) * min(1, (most_planes - 3) / planes))))
        self.scale = self.side / max(pose.size)
        self.views, self.pose, self.span = views, pose, span
        self.positions = pose.by_view(pose.cameras.positions)
        self.grey, self._match, self.sight = cache(self._grey), cache(self._match_rightwards), cache(self._sight)
        self.own_mismatch = cache(lambda view, other: self.mismatch(view, other, self.sight(view, other).disparity))

    def at(self, side: int) -> "Neighbours":
        """The same at another size, as far as the views and the limit on planes allow."""
        other = Neighbours(self.views, self.pose, self.span, side)
        return self if other.side == self.side else other

    def step(self, view: int, other: int) -> Floats:
        """From one camera to the other, as (y, x)."""
        return self.positions[other] - self.positions[view]

    def around(self, view: int) -> list[int]:
        """A view's neighbours in the ring."""
        return [a + b - view for a, b in links_of(self.pose.ring) if view in (a, b)]

    def match(self, view: int, other: int) -> tuple[Match, float]:
        """With rows for epipolar lines, and the step along them: negative if the other view stands to the left."""
        along = self._shear(view, other)[1]
        return (self._match(view, other) if along > 0 else self._match(other, view).reversed()), along

    def mismatch(self, view: int, other: int, disparity: Floats, noisy: bool = True) -> Floats:
        """(H, W): near 0 where the other view shows the same at this disparity, and about 1 for unrelated texture.

        If `noisy`, the typical difference is put down to noise, and not held against the match.
        """
        here, there = self.grey(view), warp_by_disparity(self.grey(other), disparity, self.step(view, other))
        there = _toned_like(there, here)
        difference = here - there
        residual = cv2.blur(difference * difference, WINDOW) - 0.9 * cv2.blur(difference, WINDOW) ** 2
        contrast = cv2.blur(here * here + there * there, WINDOW)
        contrast -= cv2.blur(here, WINDOW) ** 2 + cv2.blur(there, WINDOW) ** 2
        noise = 3 * np.median(residual[::8, ::8]) if noisy else 0
        return residual / (contrast + noise + 0.004)

    def _grey(self, view: int, side: int | None = None) -> Floats:
        """In the common frame, or in a finer copy of it."""
        grey = shrunk(self.views.grey(view), side or self.side)
        offset, scale = self.pose.by_view(self.pose.cameras.offsets)[view], max(grey.shape) / max(self.pose.size)
        warp = translation(-to_xy(offset) * (np.abs(offset).max() * scale > SMALLEST_OFFSET)) @ self.pose.warps[view]
        return warp_view(grey, in_pixels(warp, grey.shape, 1 / scale), interpolation=cv2.INTER_CUBIC)

    def _shear(self, view: int, other: int) -> tuple[int, float, float]:
        """The axis that a pair's baseline mostly lies along, its length on that, and its slope."""
        step = to_xy(self.step(view, other))
        axis = int(np.abs(step).argmax())
        along = float(step[axis]) or 1e-3 * (other - view)
        return axis, along, float(step[1 - axis]) / along

    def _match_rightwards(self, view: int, other: int) -> Match:
        axis, along, slope = self._shear(view, other)
        left, right = (
            _sheared(cv2.transpose(grey) if axis else grey, -slope) for grey in map(self.grey, (view, other))
        )
        return match_rows(left, right, *(along * self.scale * end for end in self.span))

    def _sight(self, view: int, other: int) -> Sight:
        (axis, along, slope), (match, _) = self._shear(view, other), self.match(view, other)
        maps = (_sheared(each, slope) for each in (match.disparity / np.float32(along), match.round_trip()))
        disparity, round_trip = (cv2.transpose(each) if axis else each for each in maps)
        return Sight(disparity, np.abs(round_trip) < ROUND_TRIP)


def _toned_like(image: Floats, wanted: Floats) -> Floats:
    """Each grey view is normalised by itself, so what enters or leaves the frame changes the tone of the rest."""
    some, theirs = image[::8, ::8].ravel(), wanted[::8, ::8].ravel()
    alike = np.argsort(np.abs(some - theirs - np.median(some - theirs)))[: len(some) * 9 // 10 + 1]
    gain = np.clip((theirs[alike].std() + 0.01) / (some[alike].std() + 0.01), 0.7, 1.4)
    return float(gain) * image + float(np.median(theirs - gain * some))


def _sheared(image: Floats, slope: float) -> Floats:
    shear = np.array([[1, 0, 0], [slope, 1, 0], [0, 0, 1]])
    return warp_view(image, in_pixels(shear, image.shape), interpolation=cv2.INTER_LINEAR)
