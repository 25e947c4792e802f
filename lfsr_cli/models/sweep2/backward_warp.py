"""The corners, warped to the targets along one surface. Maps are held as 2×2 blocks (B, T, 4, h/2, w/2)."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from lfsr_cli.models.sweep2.forward_warp import Viewpoints
from lfsr_cli.ops.sampling import sample
from lfsr_cli.ops.tiling import Window


class Warped(NamedTuple):
    y: Tensor  # (4, B, T, ...): where each corner's rimmed image is read
    x: Tensor
    planes: Tensor  # (4, 4, B, T, ...): light, chroma and occlusion, of each corner
    weights: Tensor  # (4, B, T, ...), in proportion

    @classmethod
    def of(
        cls, images: Sequence[Tensor], surface: Tensor, viewpoints: Viewpoints, window: Window, sampling: str
    ) -> "Warped":
        """From the four images (B, H + 2, W + 2, 4) of light, chroma and disparity."""
        pixel, (top, left, height, width) = torch.arange(4, device=surface.device)[:, None, None], window
        rows = torch.arange(top + 1.0, top + height, 2, device=surface.device)[:, None] + pixel // 2
        columns = torch.arange(left + 1.0, left + width, 2, device=surface.device) + pixel % 2
        steps, offsets = (part[..., None, None, None, :].unbind(-1) for part in viewpoints[1:])
        axes = zip((rows, columns), steps, offsets, strict=True)
        y, x = (torch.addcmul(at + offset, surface, step, value=-1) for at, step, offset in axes)
        planes = sample(images, y, x, sampling)
        # A corner counts if it is close to the target, and sees nothing in front of the surface.
        occlusion = planes[3].sub_(surface).clamp_(-4, 4)
        weights = (1.7 - occlusion).clamp_(0.004, 1).mul_(viewpoints.shares[..., None, None, None] + 0.004)
        return cls(y, x, planes, weights)

    @property
    def light(self) -> Tensor:
        return self.planes[0]

    @property
    def occlusion(self) -> Tensor:
        """By how much each corner sees something nearer than the surface."""
        return self.planes[3]

    def mean(self, planes: Tensor) -> Tensor:
        """(..., 4, B, T, 4, h/2, w/2), over the corners."""
        (first, weight), *rest = zip(planes.unbind(-6), self.weights.unbind(), strict=True)
        total = first * weight
        for plane, weight in rest:
            total.addcmul_(plane, weight)
        return total / self.weights.sum(0)
