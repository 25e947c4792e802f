"""Between stored pixels and float32 planes, on whichever device holds them.

Chroma is kept as R − Y and B − Y. These are Cr and Cb but for a scale and an offset, which no weighted mean of
views can tell apart, and they turn back into RGB with fewer passes over memory.
"""

import torch
from torch import Tensor

from lfsr_cli.metrics import LUMA_BLACK, LUMA_RANGE, LUMA_SHARES
from lfsr_cli.models.interface import corner_weights

RED, GREEN, BLUE = LUMA_SHARES


def white_of(dtype: torch.dtype) -> float:
    return 1.0 if dtype.is_floating_point else torch.iinfo(dtype).max


def to_planes(pixels: Tensor) -> Tensor:
    """Grey or RGB (H, W, C) -> (C, H, W): limited-range luma, then any chroma."""
    planes = pixels.permute(2, 0, 1).to(torch.float32, memory_format=torch.contiguous_format, copy=True)
    planes /= white_of(pixels.dtype)
    if len(planes) == 3:
        red, green, blue = planes
        grey = (green * GREEN).add_(red, alpha=RED).add_(blue, alpha=BLUE)
        torch.sub(red, grey, out=green)
        blue -= grey
        red.copy_(grey)
    planes[0].mul_(LUMA_RANGE).add_(LUMA_BLACK)
    return planes


def store_pixels(luma: Tensor, chroma: Tensor | None, out: Tensor, clip: bool = True) -> None:
    """Luma (T, h, w) and chroma (T, 2, h, w) -> `out` (T, h, w, C), in its own type and range."""
    white = white_of(out.dtype)
    rounding = 0.0 if out.is_floating_point() else 0.5  # the cast truncates
    grey = luma.clamp(0, 1).mul_(white / LUMA_RANGE).add_(rounding - white * LUMA_BLACK / LUMA_RANGE)
    channels = [grey]
    if chroma is not None:
        to_red, to_blue = chroma.unbind(1)
        red, blue = grey.add(to_red, alpha=white), grey.add(to_blue, alpha=white)
        green = grey.sub_(to_red, alpha=white * RED / GREEN).sub_(to_blue, alpha=white * BLUE / GREEN)
        channels = [red, green, blue]
    for index, channel in enumerate(channels):
        out[..., index] = channel.clamp_(0, white) if clip else channel


def bicubic_across_views(planes: Tensor, targets: Tensor) -> Tensor:
    """The corners' planes (4, C, h, w) at a fixed pixel, for targets (T, 2) -> (T, C, h, w)."""
    # Between two samples whose ends repeat, Keys' cubic (a = -0.75, as in torch) gives the far one this share.
    eased = targets * (0.75 + targets * (0.75 - 0.5 * targets))
    return torch.tensordot(corner_weights(eased), planes, 1)
