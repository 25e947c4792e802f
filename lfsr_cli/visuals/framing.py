"""Windows that follow a point from view to view. Pairs of numbers are (y, x), counted from the picture's corner."""

from typing import NamedTuple

import cv2
import numpy as np

from lfsr_cli.lightfield import Floats, Pixels, Size
from lfsr_cli.ops.alpha import resampled
from lfsr_cli.ops.scaling import resized

OFF_CENTRE = 1 / 6  # of a window's side: how far from its middle the subject may lie, where there is a choice


class Windows(NamedTuple):
    origins: Floats  # (N, 2), one in each view
    extent: Floats  # (2,)

    @classmethod
    def largest(cls, track: Floats, starts: Floats, ends: Floats) -> "Windows":
        """In which a point (N, 2) keeps its place, within each view's usable part from `starts` to `ends` (N, 2)."""
        start = (starts - track).max(0)
        return cls(track + start, (ends - track).min(0) - start)

    def narrowed(self, extent: Floats, subject: Floats | None = None) -> "Windows":
        """Their middle part, moved no more than it takes to frame a `subject`, which is a point of the first view."""
        spare = self.extent - extent
        start = spare / 2
        if subject is not None:
            centred = subject - self.origins[0] - extent / 2
            start = start.clip(centred - OFF_CENTRE * extent, centred + OFF_CENTRE * extent).clip(0, spare)
        return Windows(self.origins + start, extent)

    def in_whole_pixels(self) -> "Windows":
        """Rounded up, which leaves the middle of every pixel inside its view."""
        return self.narrowed(np.ceil(self.extent - 1e-3))

    def in_shape(self, aspect: float, subject: Floats | None = None) -> "Windows":
        height = min(self.extent[0], self.extent[1] / aspect)
        return self.narrowed(np.array([height, height * aspect]), subject)

    def cut(self, index: int, view: Pixels, size: Size) -> Pixels:
        """What one of the windows shows of its view, as a picture of this size."""
        origin, step = self.origins[index], self.extent / size
        if step.max() > 1.25:  # warping alone would alias, so the view is first averaged down to about the same scale
            whole = np.array(view.shape[:2])
            reduced = np.ceil(whole / np.maximum(step, 1)).astype(int)
            view = resized(view, tuple(reduced.tolist()), cv2.INTER_AREA)
            origin, step = origin * reduced / whole, step * reduced / whole
        to_view = np.column_stack([np.diag(step[::-1]), (origin + (step - 1) / 2)[::-1]])
        flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP

        def warp(pixels: Pixels) -> Pixels:
            return cv2.warpAffine(pixels, to_view, size[::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE)

        return resampled(view, warp).reshape(*size, -1)
