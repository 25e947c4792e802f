"""Sub-pixel disparity from the pixels themselves: planes lie a whole pixel apart, and clean views allow far better."""

import torch
from torch import Tensor

from lfsr_cli.cameras import Cameras
from lfsr_cli.models.sweep.geometry import positive, seen_from
from lfsr_cli.ops.filters import local_mean, slopes_and_curvature, wide_max, wide_mean, wide_range
from lfsr_cli.ops.tiling import Window

STEPS = 2
LARGEST_STEP = 0.4
DAMPING = 20.0  # times the residual's energy, so that noisy or occluded matches stay as the matcher found them
FAINTEST = 0.02  # a smooth 8-bit gradient matches exactly by chance
TINY = 1e-9


def polished(corners: Tensor, disparities: Tensor, cameras: Cameras, corner: int, window: Window) -> Tensor:
    """A window of one corner's disparity (h, w), after damped Gauss-Newton steps against its two neighbours."""
    reference, disparity = window.crop(corners[corner]), window.crop(disparities[corner])
    across, down, _ = slopes_and_curvature(reference[None, None])[0] / 2
    steps = {other: cameras.between(corner, other)[0] for other in (corner ^ 1, corner ^ 2)}
    slopes = {other: down * step[0] + across * step[1] for other, step in steps.items()}
    for _ in range(STEPS):
        pull, stiffness = torch.zeros_like(disparity), torch.full_like(disparity, DAMPING)
        for other, slope in slopes.items():
            residual = seen_from(corner, other, corners, disparity, cameras, window, "bicubic") - reference
            weighted = slope / (local_mean(residual.square()) + TINY)
            pull.addcmul_(weighted, residual)
            stiffness.addcmul_(weighted, slope)
        disparity = disparity + (wide_mean(pull) / wide_mean(stiffness)).clamp_(-LARGEST_STEP, LARGEST_STEP)
    return disparity


def snapped(corners: Tensor, disparities: Tensor, cameras: Cameras, corner: int, window: Window) -> Tensor:
    """Where a whole shift maps a textured patch onto the very same pixels, that shift is the disparity (h, w).

    Identical views and drawn patterns then come out exact. The window's usual shift is tried last, so that it wins
    where a pattern repeats.
    """
    reference, disparity = window.crop(corners[corner]), window.crop(disparities[corner])
    textured = positive(wide_range(reference) - FAINTEST)
    for whole in disparity.round(), disparity[::8, ::8].median().round().expand_as(disparity):
        seen = [seen_from(corner, corner ^ other, corners, whole, cameras, window, "nearest") for other in (1, 2)]
        exact = 1 - positive(wide_max((seen[0] - reference).abs_() + (seen[1] - reference).abs_()))
        disparity = disparity.lerp(whole, exact * wide_max(exact * textured))  # and in the plain patches beside it
    return disparity
