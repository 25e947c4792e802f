"""A dense light field's disparity without a network: quick, and good enough to focus by.

Optical flow from the central view to the ends of its row and column gives the candidates. Each pixel takes the one that
those views agree with best, and then tries its neighbours' values, which undoes flow's smearing across edges.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from lfsr_cli.lightfield import Floats, Grid, Pixels
from lfsr_cli.metrics import to_unit
from lfsr_cli.ops.alpha import flattened
from lfsr_cli.ops.optical_flow import optical_flow
from lfsr_cli.ops.remap import warp_by_flow
from lfsr_cli.rig import Rig

LONGEST_SIDE = 512
MISMATCH_CAP = 0.06  # a larger difference says no more than "another surface"
CHALLENGE = 1.05  # how much better than the first candidate another must be, lest noise decide
NEIGHBOURS = (12, 6, 2)  # distances, in pixels, at which a pixel tries other pixels' values


def rough_disparity(rig: Rig, place: Grid | None = None) -> Floats:
    """The central view's disparity (H, W), or another's, in pixels between neighbouring views; larger is nearer."""
    small = rig.shrunk(LONGEST_SIDE)
    cross = Cross(small, place or rig.field.centre)
    flows = cross.flow_candidates()
    consensus = np.median(flows, 0)
    cross.equalise(consensus)
    disparity = cross.choose([consensus, *flows])
    for distance in NEIGHBOURS:
        disparity = cross.choose([disparity, *_neighbours(disparity, distance)])
    scale = max(rig.field.size) / max(small.field.size)
    return cv2.resize(disparity * scale, rig.field.size[::-1], interpolation=cv2.INTER_NEAREST_EXACT)


def disparity_range(disparity: Floats) -> tuple[float, float]:
    """The farthest and the nearest, less stray values."""
    far, near = np.percentile(disparity, [0.5, 99.5])
    return float(far), float(near)


class Cross:
    """A view and those at the ends of its row and column, in grey."""

    def __init__(self, rig: Rig, place: Grid) -> None:
        self.cameras = rig.cameras.relative_to(rig.cameras.at(place)).astype(np.float32)
        (row, column), (rows, columns) = place, rig.field.grid
        ends = sorted({(row, 0), (row, columns - 1), (0, column), (rows - 1, column)} - {place})
        centre = _grey(rig.field.view(row, column))
        gain = 1 / max(float(centre.max()), 1e-6)  # the thresholds assume a picture that fills its range
        self.centre = centre * gain
        self.views = {place: _grey(rig.field.view(*place)) * gain for place in ends}

    def flow_candidates(self) -> list[Floats]:
        def to_bytes(grey: Floats) -> Pixels:
            return cv2.convertScaleAbs(grey, alpha=255)

        candidates = []
        for place, view in self.views.items():
            position, offset, _ = self.cameras.at(place)
            parallax = offset - optical_flow(to_bytes(self.centre), to_bytes(view))[..., ::-1]
            candidates.append(parallax @ position / max(position @ position, 1e-6))
        return candidates

    def equalise(self, disparity: Floats) -> None:
        """Match each view's brightness to the centre's: a lenslet camera's outer views are darker."""
        for place, view in self.views.items():
            view /= np.median((self._align(place, disparity)[::4, ::4] + 1e-3) / (self.centre[::4, ::4] + 1e-3))

    def choose(self, candidates: Sequence[Floats]) -> Floats:
        """Each pixel's best candidate."""
        best, lowest = candidates[0].copy(), self._cost(candidates[0])
        for candidate in candidates[1:]:
            cost = self._cost(candidate) * CHALLENGE
            np.copyto(best, candidate, where=cost < lowest)
            np.minimum(lowest, cost, out=lowest)
        return cv2.medianBlur(best, 3)

    def _align(self, place: Grid, disparity: Floats) -> Floats:
        return warp_by_flow(self.views[place], self.cameras.at(place).flow(disparity))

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
