"""The central view's disparity from a dense light field.

Guesses come from optical flow and from the caller. Each pixel takes the guess that the views agree with best, then
tries its neighbours' values, and is finally polished to a fraction of a pixel. An occluder hides a point from the
views on one side only, so agreement is measured along each arm of a star of views, and the worse arms are left out.
"""

from collections.abc import Sequence
from itertools import product

import cv2
import numpy as np

from lfsr_cli.lightfield import Grid, Pixels
from lfsr_cli.metrics import to_unit
from lfsr_cli.visuals.pixels import Floats, resample
from lfsr_cli.visuals.posed import PosedField

MISMATCH_CAP = 0.06  # a larger difference says no more than "another surface"
CHALLENGE = 1.05  # how much better than the first guess another must be, lest noise decide
NEIGHBOURS = (12, 6, 2)  # distances, in pixels, at which a pixel tries other pixels' values
SAME_SURFACE = 0.6  # pixels of shift in the outermost view
NOISE_VARIANCE = 1e-4
ROUGH_SIDE = 512
SMALLEST_FLOW_SIDE = 32  # OpenCV's DIS fails on smaller images


def estimate_disparity(posed: PosedField, guesses: Sequence[Floats] = ()) -> Floats:
    """(H, W) in pixels between neighbouring views; larger is nearer."""
    star = Star(posed, views_per_arm=3, diagonals=True)
    return star.polish(star.polish(star.search(guesses)))


def rough_disparity(posed: PosedField) -> Floats:
    """As `estimate_disparity`, from five small views and unpolished: good enough to focus by."""
    small = posed.shrink(ROUGH_SIDE)
    disparity = Star(small, views_per_arm=1, diagonals=False).search()
    scale = max(posed.field.size) / max(small.field.size)
    return cv2.resize(disparity * scale, posed.field.size[::-1], interpolation=cv2.INTER_NEAREST_EXACT)


def disparity_range(disparity: Floats) -> tuple[float, float]:
    """The farthest and the nearest, less stray values."""
    far, near = np.percentile(disparity, [0.5, 99.5])
    return float(far), float(near)


class Star:
    """The central view, and arms of views that lead away from it, in grey."""

    def __init__(self, posed: PosedField, views_per_arm: int, diagonals: bool) -> None:
        self.posed = posed
        directions = [step for step in product((-1, 0, 1), repeat=2) if any(step) and (diagonals or not all(step))]
        self.arms = [arm for step in directions if (arm := _arm(posed, step, views_per_arm))]
        centre = _grey(posed.field.view(*posed.centre))
        gain = 1 / max(float(centre.max()), 1e-6)  # the thresholds assume a picture that fills its range
        self.centre = centre * gain
        self.views = {place: _grey(posed.field.view(*place)) * gain for arm in self.arms for place in arm}

    def search(self, guesses: Sequence[Floats] = ()) -> Floats:
        flows = self._flow_guesses()
        consensus = np.median(flows, 0)
        self._equalise(consensus)
        disparity = self._choose([*guesses, consensus, *flows])
        for distance in NEIGHBOURS:
            disparity = self._choose([disparity, *_neighbours(disparity, distance)])
        return disparity

    def polish(self, disparity: Floats) -> Floats:
        """One Gauss-Newton step, in which an arm counts for less the worse it agrees."""
        slope_y, slope_x = (_detail(cv2.Sobel(self.centre, -1, *axis, ksize=1, scale=0.5)) for axis in ((0, 1), (1, 0)))
        pull, certainty = np.zeros_like(disparity), np.zeros_like(disparity)
        for arm in self.arms:
            residuals = [self._align(place, disparity, cv2.INTER_CUBIC) - self.centre for place in arm]
            weight = 1 / (_blur(np.square(residuals).mean(0)) + NOISE_VARIANCE)
            for place, residual in zip(arm, residuals, strict=True):
                y, x = self.posed.positions[place]
                slope = slope_y * y + slope_x * x
                pull += weight * slope * _detail(residual)
                certainty += weight * slope * slope
        reach = float(np.abs(self.posed.positions).max())
        return cv2.medianBlur(_pool(disparity, pull, certainty, SAME_SURFACE / reach), 5)

    def _flow_guesses(self) -> list[Floats]:
        """Disparity by optical flow to the ends of the central row and column."""
        flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
        flow.setFinestScale(0)
        height, width = self.centre.shape
        padding = (0, max(0, SMALLEST_FLOW_SIDE - height)), (0, max(0, SMALLEST_FLOW_SIDE - width))

        def to_bytes(grey: Floats) -> np.ndarray:
            return np.pad(cv2.convertScaleAbs(grey, alpha=255), padding, "edge")

        guesses = []
        for end in (arm[-1] for arm in self.arms):
            if end[0] == self.posed.centre[0] or end[1] == self.posed.centre[1]:
                motion = flow.calc(to_bytes(self.centre), to_bytes(self.views[end]), None)  # type: ignore[call-overload]
                position = self.posed.positions[end]
                guesses.append(
                    (self.posed.offsets[end] - motion[:height, :width, ::-1]) @ position / (position @ position)
                )
        return guesses

    def _equalise(self, disparity: Floats) -> None:
        """Match each view's brightness to the centre's: a lenslet camera's outer views are darker."""
        for place, view in self.views.items():
            view /= np.median((self._align(place, disparity)[::4, ::4] + 1e-3) / (self.centre[::4, ::4] + 1e-3))

    def _choose(self, guesses: Sequence[Floats]) -> Floats:
        """Each pixel's best guess."""
        best, lowest = guesses[0].copy(), self._cost(guesses[0])
        for guess in guesses[1:]:
            cost = self._cost(guess) * CHALLENGE
            np.copyto(best, guess, where=cost < lowest)
            np.minimum(lowest, cost, out=lowest)
        return cv2.medianBlur(best, 3)

    def _align(self, place: Grid, disparity: Floats, interpolation: int = cv2.INTER_LINEAR) -> Floats:
        return resample(self.views[place], *self.posed.shift(place, disparity), interpolation)

    def _cost(self, disparity: Floats) -> Floats:
        """The mismatch along the better half of the arms."""
        arms = [
            np.mean(
                [cv2.absdiff(self._align(place, disparity), self.centre).clip(max=MISMATCH_CAP) for place in arm], 0
            )
            for arm in self.arms
        ]
        return _blur(np.sort(arms, 0)[: max(1, len(arms) // 2)].sum(0))


def _arm(posed: PosedField, step: tuple[int, ...], count: int) -> list[Grid]:
    """Up to `count` views, evenly spread from the centre to the grid's edge in one direction."""
    axes = zip(step, posed.centre, posed.field.grid, strict=True)
    length = min(centre if sign < 0 else side - 1 - centre for sign, centre, side in axes if sign)
    distances = sorted({round(length * (index + 1) / count) for index in range(count)} - {0})
    return [(posed.centre[0] + step[0] * distance, posed.centre[1] + step[1] * distance) for distance in distances]


def _grey(view: Pixels) -> Floats:
    return cv2.cvtColor(to_unit(view), cv2.COLOR_RGB2GRAY) if view.shape[2] == 3 else to_unit(view[..., 0])


def _blur(image: Floats) -> Floats:
    return cv2.GaussianBlur(image, (0, 0), 1)


def _detail(image: Floats) -> Floats:
    """The image less its shading, which changes with the viewpoint on any glossy surface."""
    return image - cv2.blur(image, (7, 7))


def _displaced(image: Floats, steps: Sequence[tuple[int, ...]]) -> list[Floats]:
    margin, (height, width) = int(np.abs(steps).max()), image.shape
    padded = np.pad(image, margin, "edge")
    return [padded[margin + y :, margin + x :][:height, :width] for y, x in steps]


def _neighbours(image: Floats, distance: int) -> list[Floats]:
    return _displaced(image, [(0, distance), (0, -distance), (distance, 0), (-distance, 0)])


def _pool(disparity: Floats, pull: Floats, certainty: Floats, tolerance: float) -> Floats:
    """Average the corrected disparities, by certainty, over each pixel's own surface within a 5×5 window."""
    window = list(product(range(-2, 3), repeat=2))
    weights = np.full_like(disparity, 0.1)  # where there is no texture, the old value stays
    total = disparity * weights
    images = (_displaced(image, window) for image in (disparity, disparity * certainty + pull, certainty))
    for other, vote, weight in zip(*images, strict=True):
        same_surface = np.abs(other - disparity) < tolerance
        total += vote * same_surface
        weights += weight * same_surface
    return total / weights
