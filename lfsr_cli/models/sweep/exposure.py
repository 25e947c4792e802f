"""Gains that make the corners equally bright, and bright enough for the networks."""

import torch
from torch import Tensor

from lfsr_cli.cameras import Cameras
from lfsr_cli.metrics import LUMA_BLACK
from lfsr_cli.models.sweep.geometry import seen_from
from lfsr_cli.ops.tiling import Window

DIMMEST_WHITE = 0.5  # a cell whose highlights are below this, such as 10-bit data in a 16-bit file, is raised to it
LARGEST_RATIO = 4.0  # between a corner and the others; a black frame is no exposure to undo
TINY = 1e-4


def exposed(luma: Tensor, gains: Tensor) -> Tensor:
    """Luma (N, H, W), each scaled about black by its gain (N,)."""
    gains = gains[:, None, None]
    return torch.addcmul(LUMA_BLACK * (1 - gains), luma, gains)


def _equalising(brightness: Tensor, level: Tensor) -> Tensor:
    """Gains (4,) that undo the corners' relative brightness, and whose geometric mean is about `level`."""
    return level * (brightness.log().mean().exp() / brightness).clamp(1 / LARGEST_RATIO, LARGEST_RATIO)


def mean_gains(corners: Tensor) -> Tensor:
    """A first guess from whole views (4, H, W), which parallax skews by a few per cent."""
    every = max(corners.shape[1:]) // 256 + 1
    light = (corners[:, ::every, ::every] - LUMA_BLACK).flatten(1)
    white = light.flatten().quantile(0.999).clamp(min=TINY)
    return _equalising(light.mean(1).clamp(min=TINY), (DIMMEST_WHITE / white).clamp(min=1))


def matched_gains(corners: Tensor, disparity: Tensor, trusted: Tensor, cameras: Cameras, guess: Tensor) -> Tensor:
    """Better gains, from the points that the first corner's trusted disparity (H, W) matches in the others."""
    whole = Window(0, 0, *disparity.shape)
    light = torch.stack([seen_from(0, other, corners, disparity, cameras, whole, "bilinear") for other in range(4)])
    light -= LUMA_BLACK
    usable = trusted & (light.amin(0) * guess.mean() > 0.03)
    if usable.sum() < 0.02 * usable.numel():
        return guess
    light = light[:, usable]
    return _equalising((light / light[0]).median(1).values, guess.log().mean().exp())
