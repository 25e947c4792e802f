"""Warps a view into a common frame, and changes its exposure and white balance."""

from collections.abc import Sequence
from functools import partial

import cv2
import numpy as np
from numpy.typing import ArrayLike

from lfsr_cli.alpha import resampled
from lfsr_cli.lightfield import Pixels, Size, peak_of
from lfsr_cli.rig.parallax import regress, translation, trust, warped
from lfsr_cli.rig.tracking import Floats, patches_at

Box = tuple[int, int, int, int]  # top, left, height, width

CLIPPED = 0.985


def in_pixels(warps: Floats, size: Sequence[int], scale: float = 1.0) -> Floats:
    """Homographies about the centre of a picture `scale` times this size -> those of this picture's own pixels."""
    to_centred = np.diag([scale, scale, 1]) @ translation(-(np.array(size[::-1]) - 1) / 2)
    return np.linalg.inv(to_centred) @ warps @ to_centred


def shared_box(warps: Floats, size: Size) -> Box:
    """A rectangle of the common frame that every warped view (V, 3, 3) covers; empty if there is none."""
    height, width = size
    corners = warped(warps, np.array([[0, 0], [width - 1, 0], [0, height - 1], [width - 1, height - 1]], float))
    x, y = np.sort(corners[..., 0], 1), np.sort(corners[..., 1], 1)
    left, top = (int(np.ceil(values[:, 1].max() - 0.25)) for values in (x, y))
    right, bottom = (int(np.floor(values[:, 2].min() + 0.25)) for values in (x, y))
    return top, left, max(0, bottom - top + 1), max(0, right - left + 1)


def warp_view(view: Pixels, warp: Floats, box: Box | None = None, interpolation: int = cv2.INTER_LANCZOS4) -> Pixels:
    top, left, height, width = box or (0, 0, *view.shape[:2])
    if np.allclose(warp, np.eye(3), rtol=0, atol=1e-9):
        return view[top : top + height, left : left + width]
    into_box = translation(np.array([-left, -top], float)) @ warp
    move = partial(cv2.warpPerspective, M=into_box, dsize=(width, height), flags=interpolation)
    return resampled(view, partial(move, borderMode=cv2.BORDER_REPLICATE)).reshape(height, width, *view.shape[2:])


def fetched(
    image: Pixels, disparity: Floats, step: ArrayLike, offset: ArrayLike = (0, 0), interpolation: int = cv2.INTER_LINEAR
) -> Pixels:
    """What a camera one `step` (x, y) away shows of each pixel, given the pixels' disparity (H, W)."""
    (step_x, step_y), (left, top) = np.asarray(step, np.float32), np.asarray(offset, np.float32)
    y, x = (np.arange(side, dtype=np.float32) for side in disparity.shape)
    at_x, at_y = (x + left) - step_x * disparity, (y + top)[:, None] - step_y * disparity
    return cv2.remap(image, at_x, at_y, interpolation, borderMode=cv2.BORDER_REPLICATE)


def colours_at(view: Pixels, points: Floats) -> Floats:
    """(N, C) from 0 to 1: the mean around each point; NaN where that is unknown or clipped."""
    patches = patches_at(view, np.nan_to_num(points), 5).reshape(len(points), -1, view.shape[2]) / peak_of(view.dtype)
    return np.where((patches.max(1) < CLIPPED) & np.isfinite(points[:, :1]), patches.mean(1), np.nan)


def tone_line(colours: Floats, wanted: Floats) -> tuple[float, float]:
    """The gain and level that turn one channel's values (N,) into those wanted.

    A gain on light is a gain and a level on sRGB values, because of the constant in that curve.
    """
    known = np.isfinite(colours + wanted)
    if known.sum() < 8:
        return 1.0, 0.0
    colours, wanted = colours[known], wanted[known]
    design = np.column_stack([colours, np.ones_like(colours)])[:, None]
    gain, level = np.median(wanted / (colours + 1e-6)), 0.0
    for _ in range(5):
        weights = trust(np.abs(gain * colours + level - wanted), 1e-4)
        gain, level = regress(design, wanted[:, None], weights, np.array([0, 3e-4]))
    return float(gain), float(level)


def tone_lines(colours: Floats, wanted: Floats) -> Floats:
    """Colours (N, C) of the same points in two views -> (2, C): each channel's gain and level."""
    return np.array([tone_line(*channel) for channel in zip(colours.T, wanted.T, strict=True)], np.float32).T


def retoned(view: Pixels, lines: Floats, reference: Pixels) -> Pixels:
    """The view under `tone_lines`. Dimming would turn clipped highlights grey, so those follow the reference."""
    peak = peak_of(view.dtype)
    result = cv2.transform(view, np.column_stack([np.diag(lines[0]), lines[1] * peak])).reshape(view.shape)
    return np.where(view >= CLIPPED * peak, np.maximum(result, reference), result)
