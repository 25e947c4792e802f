"""Frames of unequal sizes, as scissors or a crop tool leave them -> the part that all share."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lfsr_cli.lightfield import FirstView, Floats, Pixels
from lfsr_cli.ops.tracking import Tracker, grey_of

MATCHED_SIDE = 480
FEWEST_POINTS = 16
SAME_SIZE = 0.01  # frames that differ by less are only cropped


class Matches(NamedTuple):
    points: Floats  # (N, 2): (x, y) in a small copy of one frame
    found: Floats  # in the next frame, or NaN
    scale: float  # the frames' pixels to one of the copies'


def matches_between(frames: Sequence[Pixels]) -> Iterator[Matches]:
    """Of each frame with the next."""
    height, width = np.min([frame.shape[:2] for frame in frames], axis=0)
    greys = (grey_of(np.ascontiguousarray(frame[:height, :width]), MATCHED_SIDE) for frame in frames)
    for grey, other in pairwise(greys):
        tracker = Tracker(grey)
        yield Matches(tracker.points, tracker.find(other), max(height, width) / max(grey.shape))


def aligned(frames: Sequence[Pixels], first: FirstView) -> tuple[list[Pixels], FirstView] | None:
    """Shifted by whole pixels until the scene's middle depth coincides. None if they do not show one scene."""
    origins = [np.zeros(2)]
    for points, found, scale in matches_between(frames):
        if np.isfinite(found[:, 0]).sum() < max(FEWEST_POINTS, len(points) / 10):
            return None
        origins.append(origins[-1] + scale * np.nanmedian(found - points, axis=0)[::-1])
    starts = np.rint(origins - np.min(origins, axis=0)).astype(int)
    sizes = np.array([frame.shape[:2] for frame in frames])
    height, width = (sizes - starts).min(0)
    if (2 * np.array([height, width]) < sizes.min(0)).any():
        return None
    views = [frame[top : top + height, left : left + width] for frame, (top, left) in zip(frames, starts, strict=True)]
    return views, first.cut_at(*starts[0])


def of_one_size(frames: list[Pixels], first: FirstView) -> tuple[list[Pixels], FirstView]:
    sizes = np.array([frame.shape[:2] for frame in frames])
    height, width = sizes.min(0)
    if (np.ptp(sizes, axis=0) > SAME_SIZE * sizes.min(0)).any() and (shared := aligned(frames, first)):
        return shared
    return [frame[:height, :width] for frame in frames], first
