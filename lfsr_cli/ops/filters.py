"""Small fixed filters over the last two axes. Slices are several times as fast as torch's pooling on a CPU."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor


def _over_neighbours(images: Tensor, combine: Callable[[Tensor, Tensor], Tensor], spacing: int) -> Tensor:
    height, width = images.shape[-2:]
    x = F.pad(images.reshape(-1, height, width), (spacing,) * 4, mode="replicate")
    x = combine(combine(x[:, :height], x[:, spacing:-spacing]), x[:, -height:])
    return combine(combine(x[..., :width], x[..., spacing:-spacing]), x[..., -width:]).view(images.shape)


def local_max(images: Tensor, spacing: int = 1) -> Tensor:
    """Over 3×3 pixels that lie `spacing` apart."""
    return _over_neighbours(images, torch.maximum, spacing)


def local_min(images: Tensor, spacing: int = 1) -> Tensor:
    return _over_neighbours(images, torch.minimum, spacing)


def local_mean(images: Tensor, spacing: int = 1) -> Tensor:
    return _over_neighbours(images, torch.add, spacing) / 9


def wide_max(images: Tensor) -> Tensor:
    """Over 9×9 pixels."""
    return local_max(local_max(images), 3)


def wide_range(images: Tensor) -> Tensor:
    """The largest less the smallest, over 9×9 pixels."""
    return wide_max(images) + wide_max(-images)


def wide_mean(images: Tensor) -> Tensor:
    """Over 9×9 pixels."""
    return local_mean(local_mean(images), 3)


def detail(images: Tensor) -> Tensor:
    """What a blur removes."""
    return images - local_mean(local_mean(images))


def compress(x: Tensor) -> Tensor:
    """Linear near zero and a square root beyond, so that faint and strong contrast both register."""
    return x * x.abs().add_(1).rsqrt_()


def slopes_and_curvature(image: Tensor) -> Tensor:
    """(T, 1, h, w) -> (T, 3, h, w). Adding these in small amounts shifts, sharpens or smooths the image."""
    padded = F.pad(image, (1, 1, 1, 1), mode="replicate")
    left, right = padded[..., 1:-1, :-2], padded[..., 1:-1, 2:]
    above, below = padded[..., :-2, 1:-1], padded[..., 2:, 1:-1]
    return torch.cat([right - left, below - above, (left + right + above + below).sub_(image, alpha=4)], 1)
