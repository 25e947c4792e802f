"""Small operations on maps (..., h, w).

Masks are floats of 0 and 1 throughout sweep, because `torch.where` and `argmax` are not vectorised on a CPU.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

SAME_SURFACE = 1.0  # disparities this close agree
HOLE = -8192.0  # no estimate: farther than anything


def positive(x: Tensor) -> Tensor:
    """1 where x > 0, else 0. It overwrites x."""
    return x.ceil_().clamp_(0, 1)


def best_of(values: Tensor, scores: Tensor) -> Tensor:
    """The value of the highest score along the first axis; on a tie, the largest."""
    return (scores - scores.amax(0)).mul_(1e14).add_(values).amax(0)


def to_blocks(maps: Tensor) -> Tensor:
    """(..., h, w) -> (..., 4, h/2, w/2): the pixels of each 2×2 block, row by row."""
    *leading, height, width = maps.shape
    return F.pixel_unshuffle(maps.reshape(-1, 1, height, width), 2).view(*leading, 4, height // 2, width // 2)


def from_blocks(blocks: Tensor) -> Tensor:
    *leading, _, height, width = blocks.shape
    return F.pixel_shuffle(blocks.reshape(-1, 4, height, width), 2).view(*leading, 2 * height, 2 * width)


def repeated(maps: Tensor, times: int = 2) -> Tensor:
    """Each value, so many times along both axes."""
    *leading, height, width = maps.shape
    larger = F.interpolate(maps.reshape(1, -1, height, width), scale_factor=times)
    return larger.view(*leading, times * height, times * width)


def halved_min(maps: Tensor) -> Tensor:
    """The least of each 2×2 block."""
    rows = torch.minimum(maps[..., ::2, :], maps[..., 1::2, :])
    return torch.minimum(rows[..., ::2], rows[..., 1::2])


def doubled_disparity(disparity: Tensor) -> Tensor:
    """Disparity (V, B, h, w) at twice the scale: interpolated along a surface, but never across an edge."""
    stepped, smooth = repeated(disparity), F.interpolate(disparity, scale_factor=2, mode="bilinear")
    return stepped.lerp_(smooth, positive(SAME_SURFACE / 8 - (smooth - stepped).abs_())).mul_(2)


def rimmed(planes: list[Tensor], rims: list[float | None]) -> Tensor:
    """Planes (..., h, w) -> an image (..., h + 2, w + 2, C) to sample. Its rim is a value, or for None its edge."""
    *leading, height, width = planes[0].shape
    image = planes[0].new_empty(*leading, height + 2, width + 2, len(planes))
    for channel, plane, rim in zip(image.unbind(-1), planes, rims, strict=True):
        channel.copy_(F.pad(plane, (1, 1, 1, 1), "replicate" if rim is None else "constant", rim))
    return image
