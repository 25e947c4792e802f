"""A dense light field's disparity without a network: quick, and good enough to focus by.

Optical flow from the central view to the ends of its row and column gives the guesses. Each pixel takes the one that
those views agree with best, and then tries its neighbours' values, which undoes flow's smearing across edges.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from lfsr_cli.alpha import flattened
from lfsr_cli.lightfield import Grid, Pixels
from lfsr_cli.metrics import to_unit
from lfsr_cli.visuals.pixels import Floats, resample
from lfsr_cli.visuals.posed import PosedField

LONGEST_SIDE = 512
SMALLEST_FLOW_SIDE = 32  # OpenCV's DIS fails on smaller images
MISMATCH_CAP = 0.06  # a larger difference says no more than "another surface"
CHALLENGE = 1.05  # how much better than the first guess another must be, lest noise decide
NEIGHBOURS = (12, 6, 2)  # distances, in pixels, at which a pixel tries other pixels' values


def rough_disparity(posed: PosedField) -> Floats:
    """The central view's disparity (H, W) in pixels between neighbouring views; larger is nearer."""
    small = posed.shrink(LONGEST_SIDE)
    cross = Cross(small)
    flows = cross.flow_guesses()
    consensus = np.median(flows, 0)
    cross.equalise(consensus)
    disparity = cross.choose([consensus, *flows])
    for distance in NEIGHBOURS:
        disparity = cross.choose([disparity, *_neighbours(disparity, distance)])
    scale = max(posed.field.size) / max(small.field.size)
    return cv2.resize(disparity * scale, posed.field.size[::-1], interpolation=cv2.INTER_NEAREST_EXACT)


def disparity_range(disparity: Floats) -> tuple[float, float]:
    """The farthest and the nearest, less stray values."""
    far, near = np.percentile(disparity, [0.5, 99.5])
    return float(far), float(near)


class Cross:
    """The central view and those at the ends of its row and column, in grey."""

    def __init__(self, posed: PosedField) -> None:
        self.posed = posed
        (row, column), (rows, columns) = posed.centre, posed.field.grid
        ends = sorted({(row, 0), (row, columns - 1), (0, column), (rows - 1, column)} - {posed.centre})
        centre = _grey(posed.field.view(row, column))
        gain = 1 / max(float(centre.max()), 1e-6)  # the thresholds assume a picture that fills its range
        self.centre = centre * gain
        self.views = {place: _grey(posed.field.view(*place)) * gain for place in ends}

    def flow_guesses(self) -> list[Floats]:
        flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
        flow.setFinestScale(0)
        height, width = self.centre.shape
        padding = (0, max(0, SMALLEST_FLOW_SIDE - height)), (0, max(0, SMALLEST_FLOW_SIDE - width))

        def to_bytes(grey: Floats) -> Pixels:
            return np.pad(cv2.convertScaleAbs(grey, alpha=255), padding, "edge")

        guesses = []
        for place, view in self.views.items():
            motion = flow.calc(to_bytes(self.centre), to_bytes(view), None)  # type: ignore[call-overload]
            position = self.posed.positions[place]
            parallax = self.posed.offsets[place] - motion[:height, :width, ::-1]
            guesses.append(parallax @ position / max(position @ position, 1e-6))
        return guesses

    def equalise(self, disparity: Floats) -> None:
        """Match each view's brightness to the centre's: a lenslet camera's outer views are darker."""
        for place, view in self.views.items():
            view /= np.median((self._align(place, disparity)[::4, ::4] + 1e-3) / (self.centre[::4, ::4] + 1e-3))

    def choose(self, guesses: Sequence[Floats]) -> Floats:
        """Each pixel's best guess."""
        best, lowest = guesses[0].copy(), self._cost(guesses[0])
        for guess in guesses[1:]:
            cost = self._cost(guess) * CHALLENGE
            np.copyto(best, guess, where=cost < lowest)
            np.minimum(lowest, cost, out=lowest)
        return cv2.medianBlur(best, 3)

    def _align(self, place: Grid, disparity: Floats) -> Floats:
        return resample(self.views[place], *self.posed.shift(place, disparity), cv2.INTER_LINEAR)

    def _cost(self, disparity: Floats) -> Floats:
        """The mismatch in the better half of the views: an occluder hides a point from one side only."""
        mismatch = np.sort([cv2.absdiff(self._align(place, disparity), self.centre) for place in self.views], 0)
        return cv2.GaussianBlur(mismatch[: max(1, len(mismatch) // 2)].clip(max=MISMATCH_CAP).sum(0), (0, 0), 1)


def _grey(view: Pixels) -> Floats:
    view = flattened(view)
    return cv2.cvtColor(to_unit(view), cv2.COLOR_RGB2GRAY) if view.shape[2] == 3 else to_unit(view[..., 0])


def _neighbours(image: Floats, distance: int) -> list[Floats]:
    padded, (height, width) = np.pad(image, distance, "edge"), image.shape
    return [padded[y * distance :, x * distance :][:height, :width] for y, x in ((0, 1), (2, 1), (1, 0), (1, 2))]
