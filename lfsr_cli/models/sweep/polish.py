"""Sub-pixel disparity from the pixels themselves: planes lie a whole pixel apart, and clean views allow far better."""

import torch
from torch import Tensor

from lfsr_cli.models.interface import Cameras
from lfsr_cli.models.sweep.filters import local_max, local_mean, slopes_and_curvature, wide_mean
from lfsr_cli.models.sweep.geometry import positive, seen_from

LARGEST_STEP = 0.4
DAMPING = 20.0  # times the residual's energy, so that noisy or occluded matches stay as the matcher found them
TINY = 1e-9


def polish(corners: Tensor, disparity: Tensor, cameras: Cameras) -> None:
    """One damped Gauss-Newton step on the disparity (4, H, W) of the corners (4, H, W), in place."""
    for corner, mine in enumerate(disparity):
        across, down, _ = slopes_and_curvature(corners[corner, None, None])[0] / 2
        pull, stiffness = torch.zeros_like(mine), torch.full_like(mine, DAMPING)
        for other in (corner ^ 1, corner ^ 2):
            step_y, step_x = cameras.positions[other] - cameras.positions[corner]
            slope = down * step_y + across * step_x
            residual = seen_from(corner, other, corners, mine, cameras, "bicubic") - corners[corner]
            weighted = slope / (local_mean(residual.square()) + TINY)
            pull.addcmul_(weighted, residual)
            stiffness.addcmul_(weighted, slope)
        mine += (wide_mean(pull) / wide_mean(stiffness)).clamp_(-LARGEST_STEP, LARGEST_STEP)


def hold_still(corners: Tensor, disparity: Tensor) -> None:
    """Where the corners (4, H, W) are the very same pixels, a disparity of less than one is exactly zero. In place."""
    moving = positive(local_max(corners.amax(0) - corners.amin(0)))
    for mine in disparity:
        mine *= positive(mine.abs() - 1).maximum(moving)
