"""Dense stereo matching of two rectified views, by OpenCV's semi-global matcher."""

from math import ceil, floor
from typing import NamedTuple

import cv2
import numpy as np

from lfsr_cli.lightfield import Floats
from lfsr_cli.ops.remap import warp_by_disparity
from lfsr_cli.ops.tracking import as_bytes

RIGHTWARDS = (0, 1)
BLOCK = 3
STEP_PENALTY, JUMP_PENALTY = 54, 300
SUBPIXELS = 16  # OpenCV's unit of disparity, and of the number that it searches


class Match(NamedTuple):
    """A grey view (H, W), whose pixel at x lies at x - disparity in the other."""

    view: Floats
    other: Floats
    disparity: Floats
    back: Floats  # the other's disparity

    def reversed(self) -> "Match":
        return Match(self.other, self.view, self.back, self.disparity)

    def round_trip(self) -> Floats:
        """By how much the way there and back misses. It does where the other view cannot see a pixel."""
        return self.disparity + warp_by_disparity(self.back, self.disparity, RIGHTWARDS)


def match_rows(view: Floats, other: Floats, lowest: float, highest: float) -> Match:
    """Grey views of unit variance, searched over at least these disparities. Swapping them gives the same maps."""
    first, last = floor(lowest), ceil(highest)
    count = SUBPIXELS * ceil((last - first + 1) / SUBPIXELS)
    first -= (count - (last - first + 1)) // 2
    there, back = _disparity(view, other, first, count), _disparity(other, view, 1 - first - count, count)
    return Match(view, other, there, back)


def _disparity(view: Floats, other: Floats, first: int, count: int) -> Floats:
    matcher = cv2.StereoSGBM.create(
        first, count, BLOCK, STEP_PENALTY, JUMP_PENALTY, count, preFilterCap=31, mode=cv2.STEREO_SGBM_MODE_SGBM_3WAY
    )
    left, right = max(0, first + count), max(0, -first)  # OpenCV skips the columns that some disparity takes outside
    padded = [cv2.copyMakeBorder(as_bytes(grey), 0, 0, left, right, cv2.BORDER_REPLICATE) for grey in (view, other)]
    return matcher.compute(padded[0], padded[1])[:, left : left + view.shape[1]].astype(np.float32) / SUBPIXELS
