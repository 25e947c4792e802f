"""Where a corner's points appear in the other corners.

While they are matched, the V views (4, or a pair's 2) are each mirrored so that their own corner is the top left.
The matcher then meets one geometry only. The O = V - 1 others of view v are v ^ 1, v ^ 2 and v ^ 3.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from lfsr_cli.cameras import Cameras
from lfsr_cli.ops.sampling import sample
from lfsr_cli.ops.tiling import Window

MIRRORED_AXES = ((), (-1,), (-2,), (-2, -1))


def mirrored(views: Tensor) -> Tensor:
    """Views (V, ..., h, w), each mirrored by its corner. It is its own inverse."""
    return torch.stack([view.flip(axes) if axes else view for view, axes in zip(views, MIRRORED_AXES, strict=False)])


class Part(NamedTuple):
    """A window of R of the views."""

    views: slice
    window: Window

    def crop(self, maps: Tensor) -> Tensor:
        return self.window.crop(maps[self.views])

    def shrunk(self, scale: int) -> "Part":
        return Part(self.views, self.window.shrunk(scale))


class Projection(NamedTuple):
    """A point at p in a view, of disparity D, is at signs · (p - D · steps) + origins in another."""

    signs: Tensor  # (O, 1, 2)
    steps: Tensor  # (V, O, B, 2)
    origins: Tensor  # (V, O, B, 2), in pixels from the edge

    @classmethod
    def of(cls, cameras: Cameras, size: Sequence[int]) -> "Projection":
        """Between the cameras (V, B, 2) of B cells whose views have this size."""
        views = torch.arange(len(cameras.positions), device=cameras.positions.device)
        signs = 1.0 - torch.stack([views & 2, 2 * (views & 1)], 1)[:, None]
        steps, offsets = cameras.between(views[:, None], views[:, None] ^ views[1:])
        far_edges = torch.stack([(signs[1:, :, axis] < 0) * side for axis, side in enumerate(size)], -1)
        return cls(signs[1:], steps * signs[:, None], offsets * signs[:, None] * signs[1:] + far_edges)

    def shrunk(self, scale: int) -> "Projection":
        return self._replace(origins=self.origins / scale)

    def places(self, part: Part, disparity: Tensor, *, stride: int = 1, shift: float = -0.5) -> list[Tensor]:
        """Disparities (R, B, K, h, w) of a part's pixels or, at `stride` 2, blocks -> y and x (R, O, B, K, h, w).

        They count from the others' edge, plus `shift`: the default makes them indices of pixels.
        """
        (top, left, height, width), device = part.window, disparity.device
        y = torch.arange(top + stride / 2, top + height, stride, device=device)[:, None]
        x = torch.arange(left + stride / 2, left + width, stride, device=device)
        terms = self.signs, self.origins[part.views] + shift, -self.signs * self.steps[part.views]
        axes = zip((y, x), *(term[..., None, None, None, :].unbind(-1) for term in terms), strict=True)
        return [torch.addcmul(sign * at + origin, slope, disparity[:, None]) for at, sign, origin, slope in axes]


def sample_others(images: Tensor, part: Part, y: Tensor, x: Tensor, mode: str, *, planar: bool = True) -> Tensor:
    """Images (V, B, H, W, C) at `places` (R, O, B, ...) -> (C, R, O, B, ...), or unless `planar` (R, O, B, ..., C)."""
    each = images.unbind()
    others = [each[view ^ other] for view in range(len(each))[part.views] for other in range(1, y.shape[1] + 1)]
    seen = sample(others, y.flatten(0, 1), x.flatten(0, 1), mode, planar=planar)
    return seen.unflatten(int(planar), y.shape[:2])
