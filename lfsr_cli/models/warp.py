"""Resampling views at sub-pixel places."""

import torch
import torch.nn.functional as F
from torch import Tensor

from lfsr_cli.models.interface import Window


def sampling_grid(flow_y: Tensor, flow_x: Tensor, window: Window, size: tuple[int, int]) -> Tensor:
    """Flows (..., h, w) from a window's pixels -> places (..., h, w, 2) in images of `size`."""
    height, width = size
    y = torch.arange(window.top, window.top + window.height, device=flow_y.device)[:, None] + 0.5
    x = torch.arange(window.left, window.left + window.width, device=flow_x.device) + 0.5
    return torch.stack([(x + flow_x) * (2 / width) - 1, (y + flow_y) * (2 / height) - 1], -1)


def sample(images: Tensor, grids: Tensor, mode: str = "bicubic") -> Tensor:
    """Images (N, C, H, W) at grids (N, h, w, 2) -> (N, C, h, w)."""
    # bfloat16 has 8 bits of mantissa: past x = 256 it cannot address half a pixel.
    with torch.autocast("cpu", enabled=False):
        return F.grid_sample(images, grids, mode, "border", align_corners=False)


def follow(planes: Tensor, grids: Tensor, weights: Tensor) -> Tensor:
    """Planes (4, C, H, W) of the corners, warped and blended as a `Rendering` was -> (T, C, h, w)."""
    pairs = zip(grids, weights, strict=True)
    return torch.stack([(sample(planes, grid) * weight[:, None]).sum(0) for grid, weight in pairs])
