"""Between stored pixels and float32 planes, on whichever device holds them.

Chroma is kept as R − Y and B − Y. These are Cr and Cb but for a scale and an offset, which no weighted mean of
views can tell apart, and they turn back into RGB with fewer passes over memory.

A model sees opaque luma from black to white. So a cut-out is laid on grey, which is taken out again under the new
alpha, and floats above white are split into a dimmed picture and the highlights that exceed it.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from lfsr_cli.lightfield import Pixels, colours_of
from lfsr_cli.metrics import LUMA_BLACK, LUMA_RANGE, LUMA_SHARES
from lfsr_cli.models.interface import corner_weights

RED, GREEN, BLUE = LUMA_SHARES
MATTE = 0.5  # against which both dark and light outlines can be matched
FAINTEST = 1 / 512  # alpha under which a pixel has no colour


class Levels(NamedTuple):
    """The range of a cell's pixels, with white at 1. New views stay within it."""

    darkest: float = 0.0
    brightest: float = 1.0
    exposure: float = 1.0  # the level that the model sees as white; all but the highlights lie under it

    @classmethod
    def of(cls, views: Iterable[Pixels]) -> "Levels":
        own = [(view.min(), view.max(), np.percentile(view[::4, ::4], 99)) for view in views]
        low, high, exposure = np.array(own, float).T
        return cls(min(0.0, low.min()), max(1.0, high.max()), max(1.0, exposure.max()))

    def split(self, luma: Tensor) -> tuple[Tensor, Tensor]:
        """Luma -> that which the model sees, and the highlights from 0 to 1."""
        seen = luma.clamp(max=LUMA_BLACK + LUMA_RANGE * self.exposure)
        return (seen - LUMA_BLACK) / self.exposure + LUMA_BLACK, (luma - seen) / self.brightest

    def joined(self, seen: Tensor, highlights: Tensor) -> Tensor:
        return (seen - LUMA_BLACK) * self.exposure + LUMA_BLACK + highlights * self.brightest


def white_of(dtype: torch.dtype) -> float:
    return 1.0 if dtype.is_floating_point else torch.iinfo(dtype).max


def to_planes(pixels: Tensor) -> Tensor:
    """(H, W, C) -> (C, H, W): limited-range luma, then any chroma, then any alpha."""
    planes = pixels.permute(2, 0, 1).to(torch.float32, memory_format=torch.contiguous_format, copy=True)
    planes /= white_of(pixels.dtype)
    if len(planes) > colours_of(len(planes)):
        planes[:-1].sub_(MATTE).mul_(planes[-1]).add_(MATTE)
    if len(planes) >= 3:
        red, green, blue = planes[:3]
        grey = (green * GREEN).add_(red, alpha=RED).add_(blue, alpha=BLUE)
        torch.sub(red, grey, out=green)
        blue -= grey
        red.copy_(grey)
    planes[0].mul_(LUMA_RANGE).add_(LUMA_BLACK)
    return planes


def store_pixels(
    luma: Tensor,
    chroma: Tensor | None,
    out: Tensor,
    clip: bool = True,
    alpha: Tensor | None = None,
    levels: Levels = Levels(),  # noqa: B008 (it is immutable)
) -> None:
    """Luma and alpha (T, h, w) and chroma (T, 2, h, w) -> `out` (T, h, w, C), in its own type and range."""
    white = white_of(out.dtype)
    rounding = 0.0 if out.is_floating_point() else 0.5  # the cast truncates
    grey = luma.clamp(levels.darkest, levels.brightest)
    grey.mul_(white / LUMA_RANGE).add_(rounding - white * LUMA_BLACK / LUMA_RANGE)
    channels = [grey]
    if chroma is not None:
        to_red, to_blue = chroma.unbind(1)
        red, blue = grey.add(to_red, alpha=white), grey.add(to_blue, alpha=white)
        green = grey.sub_(to_red, alpha=white * RED / GREEN).sub_(to_blue, alpha=white * BLUE / GREEN)
        channels = [red, green, blue]
    if alpha is not None:
        shows, matte = alpha > FAINTEST, white * MATTE + rounding
        alpha = alpha.clamp(FAINTEST, 1)
        channels = [channel.sub_(matte).div_(alpha).add_(matte).mul_(shows) for channel in channels]
        out[..., -1] = alpha * shows * white + rounding
    for index, channel in enumerate(channels):
        out[..., index] = channel.clamp_(levels.darkest * white, levels.brightest * white) if clip else channel


def bicubic_across_views(planes: Tensor, targets: Tensor) -> Tensor:
    """The corners' planes (4, C, h, w) at a fixed pixel, for targets (T, 2) -> (T, C, h, w)."""
    targets = targets.clamp(0, 1)
    # Between two samples whose ends repeat, Keys' cubic (a = -0.75, as in torch) gives the far one this share.
    eased = targets * (0.75 + targets * (0.75 - 0.5 * targets))
    return torch.tensordot(corner_weights(eased), planes, 1)
