"""Resampling views at sub-pixel places."""

import torch
import torch.nn.functional as F
from torch import Tensor

from lfsr_cli.models.interface import Window


def parallax_grid(disparity: Tensor, step: Tensor, offset: Tensor, window: Window, size: tuple[int, int]) -> Tensor:
    """The places (..., h, w, 2), in images of `size`, at a window's pixels - disparity · step + offset.

    `disparity` (..., h, w) broadcasts against `step` and `offset`, both (..., 2) in (y, x).
    """
    height, width = size
    y = torch.arange(window.top + 0.5, window.top + window.height, device=step.device)
    x = torch.arange(window.left + 0.5, window.left + window.width, device=step.device)
    at_y = (y[:, None] + offset[..., 0, None, None]) * (2 / height) - 1
    at_x = (x + offset[..., 1, None, None]) * (2 / width) - 1
    origin = torch.stack(torch.broadcast_tensors(at_x, at_y), -3)
    slope = torch.stack([step[..., 1] * (-2 / width), step[..., 0] * (-2 / height)], -1)
    # The coordinates stay in separate planes: arithmetic along an innermost axis of 2 is not vectorised.
    return torch.addcmul(origin, disparity.unsqueeze(-3), slope[..., None, None]).movedim(-3, -1)


def sample(images: Tensor, grids: Tensor, mode: str = "bicubic", outside: str = "border") -> Tensor:
    """Images (N, C, H, W) at grids (N, h, w, 2) -> (N, C, h, w)."""
    # bfloat16 has 8 bits of mantissa: past x = 256 it cannot address half a pixel.
    with torch.autocast("cpu", enabled=False):
        return F.grid_sample(images, grids, mode, outside, align_corners=False)


def follow(planes: Tensor, grids: Tensor, weights: Tensor) -> Tensor:
    """Planes (4, C, H, W) of the corners, warped and blended as a `Rendering` was -> (T, C, h, w)."""
    pairs = zip(grids, weights, strict=True)
    return torch.stack([(sample(planes, grid) * weight[:, None]).sum(0) for grid, weight in pairs])
