"""Matches one view's exposure and white balance to another's."""

import cv2
import numpy as np

from lfsr_cli.lightfield import Floats, Pixels, peak_of
from lfsr_cli.ops.tracking import patches_at
from lfsr_cli.rig.least_squares import regress, robust_weights

CLIPPED = 0.985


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
        weights = robust_weights(np.abs(gain * colours + level - wanted), 1e-4)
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
