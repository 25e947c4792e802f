"""Gains (V, B) that make the corners equally bright, and bright enough for the networks. Light counts from black."""

import torch
from torch import Tensor

from lfsr_cli.models.sweep2.maps import rimmed
from lfsr_cli.models.sweep2.projection import Part, Projection, sample_others
from lfsr_cli.ops.tiling import Window

DIMMEST_WHITE = 0.35  # a cell whose highlights are below this, such as 10-bit data in a 16-bit file, is raised to it
LARGEST_RATIO = 4.0  # between a corner and the others; a black frame is no exposure to undo
TOLERANCES = (0.1, 0.03, 0.015)  # of a point's log ratio, as the estimate settles
TINY = 1e-4


def _balanced(log_gains: Tensor) -> Tensor:
    return (log_gains - log_gains.mean(0)).exp().clamp(1 / LARGEST_RATIO, LARGEST_RATIO)


def mean_gains(light: Tensor) -> Tensor:
    """A first guess from small copies of the views (V, B, h, w), which parallax skews by a few per cent."""
    white = light.amax((0, 2, 3)).clamp(min=TINY)
    return _balanced(-light.mean((2, 3)).clamp(min=TINY).log()) * (DIMMEST_WHITE / white).clamp(min=1)


def matched_gains(light: Tensor, disparity: Tensor, confidence: Tensor, projection: Projection) -> Tensor:
    """What is left to correct in views (V, B, h, w), from the points that the first one matches in the others."""
    first = Part(slice(0, 1), Window(0, 0, *light.shape[2:]))
    y, x = projection.places(first, disparity[:1, :, None], shift=0.5)
    seen = sample_others(rimmed([light], [0.0]), first, y, x, "bilinear")[0, 0, :, :, 0]
    ratios = (light[:1].clamp(min=TINY) / seen.clamp(min=TINY)).log()
    usable = torch.minimum(seen, light[:1]).sub_(0.02).clamp_(0, 0.2) * confidence[:1]
    ratio = torch.zeros_like(ratios[..., :1, :1])
    for tolerance in TOLERANCES:
        weights = usable / ((ratios - ratio) / tolerance).square_().add_(1).square_()
        ratio = (weights * ratios).mean((2, 3), keepdim=True) / (weights.mean((2, 3), keepdim=True) + TINY)
    return _balanced(torch.cat([torch.zeros_like(ratio[:1]), ratio])[..., 0, 0])
