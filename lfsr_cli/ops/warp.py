"""Backward warping of tensors, on any device and with gradients. `remap` does the same for arrays, without torch."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor

from lfsr_cli.ops.tiling import Window


def sampling_grid(flow_y: Tensor, flow_x: Tensor, window: Window, size: tuple[int, int]) -> Tensor:
    """Flows (..., h, w) from a window's pixels -> places (..., h, w, 2) in images of `size`."""
    height, width = size
    y = torch.arange(window.top + 0.5, window.top + window.height, device=flow_y.device)[:, None]
    x = torch.arange(window.left + 0.5, window.left + window.width, device=flow_x.device)
    at_y, at_x = (y + flow_y) * (2 / height) - 1, (x + flow_x) * (2 / width) - 1
    # The coordinates stay in separate planes: arithmetic along an innermost axis of 2 is not vectorised.
    return torch.stack(torch.broadcast_tensors(at_x, at_y), -3).movedim(-3, -1)


def parallax_grid(disparity: Tensor, step: Tensor, offset: Tensor, window: Window, size: tuple[int, int]) -> Tensor:
    """The `sampling_grid` of the flow offset - disparity · step.

    `disparity` (..., h, w) broadcasts against `step` and `offset`, both (..., 2) in (y, x).
    """
    origin = sampling_grid(offset[..., 0, None, None], offset[..., 1, None, None], window, size).movedim(-1, -3)
    slope = torch.stack([step[..., 1] * (-2 / size[1]), step[..., 0] * (-2 / size[0])], -1)
    return torch.addcmul(origin, disparity.unsqueeze(-3), slope[..., None, None]).movedim(-3, -1)


def sample(images: Tensor, grids: Tensor, mode: str = "bicubic", outside: str = "border") -> Tensor:
    """Images (N, C, H, W) at grids (N, h, w, 2) -> (N, C, h, w)."""
    # bfloat16 has 8 bits of mantissa: past x = 256 it cannot address half a pixel.
    with torch.autocast("cpu", enabled=False):
        return F.grid_sample(images, grids, mode, outside, align_corners=False)


def shifted(image: Tensor, shifts: Tensor, window: Window) -> Tensor:
    """An image (H, W) at a window's pixels plus each shift (P, 2) -> (P, h, w).

    It equals a bilinear `sample`, but fetches each pixel once, and not four times.
    """
    whole = shifts.floor()
    down, across = (shifts - whole).T[..., None, None]
    rows, columns = (
        (by[:, None] + torch.arange(start, start + length + 1, device=image.device)).clamp_(0, side - 1)
        for by, start, length, side in zip(whole.long().T, window[:2], window[2:], image.shape, strict=True)
    )
    places = rows[:, :, None] * image.shape[1] + columns[:, None]
    crops = image.flatten().expand(len(shifts), -1).gather(1, places.flatten(1)).view_as(places)
    crops = crops[:, :-1].lerp(crops[:, 1:], down)
    return crops[..., :-1].lerp(crops[..., 1:], across)


def warp_and_blend(planes: Tensor, grids: Tensor, weights: Tensor, mode: str) -> Tensor:
    """The corners' planes (4, C, H, W), sampled at grids (T, 4, h, w, 2) and weighted (T, 4, h, w) -> (T, C, h, w)."""
    pairs = zip(grids, weights, strict=True)
    return torch.stack([sample(planes, grid, mode).mul_(weight[:, None]).sum(0) for grid, weight in pairs])


def along(grids: Tensor, weights: Tensor) -> Callable[[Tensor, str], Tensor]:
    """`warp_and_blend` for whichever planes are to follow."""
    return lambda planes, mode: warp_and_blend(planes, grids, weights.float(), mode)
