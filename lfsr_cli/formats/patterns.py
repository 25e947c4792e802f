"""Tell a grid of views from one picture with a regular pattern: dither, doubled pixels, JPEG blocks, wallpaper.

Split as if it were a light field, such a picture gives "views" that differ, but not by parallax.
"""

import cv2
import numpy as np

from lfsr_cli.formats.detect import grey_of
from lfsr_cli.formats.order import lit_ends
from lfsr_cli.lightfield import Pixels
from lfsr_cli.ops.remap import sample_at

JUDGED_SIDE = 512
FLOOR = 0.01  # of a view's contrast; smaller differences say nothing
SAME_PICTURE = 0.62  # the outermost views' difference, over that of a shift by one pixel
UNEVEN_LEVELS = 0.3  # of the difference between neighbouring views; an aperture dims them smoothly
EXPLAINED = 0.75  # the share of the views' difference that may remain after optical flow


def is_one_picture(views: Pixels, interleaved: bool) -> bool:
    """Whether these (rows, columns, H, W, C), 2×2 or more, show a pattern's marks and no parallax."""
    top, left = (max(0, side - JUDGED_SIDE) // 2 for side in views.shape[2:4])
    views = views[:, :, top : top + JUDGED_SIDE, left : left + JUDGED_SIDE]
    rows = [Rows(each, interleaved) for each in (views, views.transpose(1, 0, 3, 2, 4))]
    patterned = has_uneven_levels(views) or all(each.are_alike for each in rows)
    return patterned and not any(each.show_parallax() for each in rows)


def has_uneven_levels(views: Pixels) -> bool:
    """Dither and a sensor's colour filters make the middle views lighter and darker in a chequer."""
    row, column = views.shape[0] // 2, views.shape[1] // 2
    a, b, c, d = (grey_of(views[row - up, column - back]) for up in (1, 0) for back in (1, 0))
    return bool(abs((a - b - c + d).mean()) > UNEVEN_LEVELS * min(np.abs(a - b).mean(), np.abs(a - c).mean()))


class Rows:
    """The end views of the two middle rows. Flow from one row is tried on the other, which noise would not survive."""

    def __init__(self, views: Pixels, interleaved: bool) -> None:
        middle, ends = views.shape[0] // 2, lit_ends(views.shape[1])
        self.found_on, self.tried_on = ([smooth(views[row, end]) for end in ends] for row in (middle - 1, middle))
        # The pixels of one picture's "macro-pixel" lie side by side, so its views are up to one pixel apart.
        self.difference = min(self.misfit(-shift, 0) for shift in np.linspace(0, 1, 9 if interleaved else 1))

    @property
    def are_alike(self) -> bool:
        return bool(self.difference < SAME_PICTURE * (np.abs(np.diff(self.tried_on[0], axis=1)).mean() + FLOOR))

    def show_parallax(self) -> bool:
        first, last = (60 * view for view in self.found_on)  # OpenCV expects the contrast of 8-bit levels
        flow = cv2.calcOpticalFlowFarneback(first, last, np.empty(0), 0.5, 4, 11, 3, 5, 1.1, 0)
        return self.misfit(flow[..., 0], flow[..., 1]) < EXPLAINED * self.difference

    def misfit(self, across: Pixels | float, down: Pixels | float) -> float:
        first, last = self.tried_on
        y, x = np.indices(first.shape)
        moved = sample_at(last, np.add(y, down), np.add(x, across), cv2.INTER_CUBIC)
        return float(np.abs(moved - first)[3:-3, 3:-3].mean()) + FLOOR


def smooth(view: Pixels) -> Pixels:
    grey = cv2.GaussianBlur(grey_of(view), (0, 0), 1)
    return (grey - grey.mean()) / (grey.std() + 1e-6)
