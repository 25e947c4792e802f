"""From the corners' disparity to a target's, through one depth buffer."""

from math import ceil
from typing import NamedTuple

import torch
from torch import Tensor

from lfsr_cli.cameras import Cameras
from lfsr_cli.models.interface import corner_weights
from lfsr_cli.models.sweep2.maps import HOLE, halved_min, positive, repeated
from lfsr_cli.ops.filters import local_max, local_min
from lfsr_cli.ops.tiling import Window


class Viewpoints(NamedTuple):
    """The four corners, as seen from each of T targets in each of B cells."""

    shares: Tensor  # (4, B, T), bilinear, of the nearest point of the cell
    steps: Tensor  # (4, B, T, 2)
    offsets: Tensor  # (4, B, T, 2)

    @classmethod
    def at(cls, targets: Tensor, cameras: Cameras) -> "Viewpoints":
        """Targets (B, T, 2), inside the unit square or beyond it, among cameras (4, B, 2)."""
        listed = targets.flatten(0, 1)
        shares, inside = (corner_weights(at).view(*targets.shape[:2], 4) for at in (listed, listed.clamp(0, 1)))
        own = cameras.map(lambda values: values.transpose(0, 1)[:, None]).blend(shares)
        steps, offsets, _ = cameras.map(lambda values: values[:, :, None]).relative_to(own)
        return cls(inside.movedim(2, 0), steps, offsets - cameras.lens_shift(targets))


def depth_buffer(disparity: Tensor, viewpoints: Viewpoints, window: Window, reach: float) -> Tensor:
    """Move disparity (V, B, H, W), by at most `reach`, to a window of the targets (B, T, h, w). The nearest wins."""
    source = window.widened(ceil(reach), disparity.shape[-2:])
    disparity = source.crop(disparity).transpose(0, 1).contiguous()[:, None]
    # The canvas has a rim of one pixel, which catches whatever lands outside the window.
    height, width = window.height + 2, window.width + 2
    y = torch.arange(source.height, device=disparity.device)[:, None] + (source.top - window.top + 1.5)
    x = torch.arange(source.width, device=disparity.device) + (source.left - window.left + 1.5)
    steps, offsets = (part[: disparity.shape[2], ..., None, None].movedim(0, 2).unbind(3) for part in viewpoints[1:])
    row = torch.addcmul(y - offsets[0], disparity, steps[0]).clamp_(0, height - 1).int()
    column = torch.addcmul(x - offsets[1], disparity, steps[1]).clamp_(0, width - 1).int()
    index = column.add_(row, alpha=width).long().flatten(2)
    canvas = disparity.new_full((*index.shape[:2], height * width), HOLE)
    canvas.scatter_reduce_(2, index, disparity.flatten(2).expand_as(index), "amax")
    return canvas.unflatten(2, (height, width))[..., 1:-1, 1:-1]


def _is_hole(disparity: Tensor) -> Tensor:
    return positive(HOLE / 2 - disparity)


def _filled(disparity: Tensor, filling: Tensor) -> Tensor:
    return disparity.lerp(filling, _is_hole(disparity))


def surfaces(buffer: Tensor, backdrop: Tensor, count: int) -> Tensor:
    """A depth buffer (B, T, h, w) -> one surface or two (count, B, T, h, w) to warp the corners along.

    At an edge, the second is its other side. A hole is background, but warped by the foreground's disparity a corner
    shows what lies just beside the foreground, which is the best guess at what no corner saw. So that is the hole's
    last surface. A vast hole takes the `backdrop`.
    """
    hole = _is_hole(buffer)
    extremes = halved_min(halved_min(torch.stack([buffer.sub(hole, alpha=2 * HOLE), -buffer][-count:])))
    for spacing in (1, 3):
        extremes = local_min(extremes, spacing)
    extremes[-1].neg_()
    fillings = repeated(extremes.lerp_(backdrop, _is_hole(extremes[-1])), 4)
    main = _filled(buffer.lerp(local_max(buffer), hole), fillings[0])
    if count == 1:
        return main[None]
    ahead, behind = local_max(main), local_min(main)
    other = behind.lerp(ahead, positive((ahead + behind).sub_(main, alpha=2)))
    return torch.stack([main, other.lerp_(fillings[1], hole)])
