"""From the corners' disparity to a target's: cross-check, splat, vote, fill. Always in float32.

Masks are floats of 0 and 1 here, because `torch.where` and `argmin` are not vectorised on a CPU.
"""

from itertools import combinations
from math import ceil

import torch
import torch.nn.functional as F
from torch import Tensor

from lfsr_cli.cameras import Cameras
from lfsr_cli.models.sweep.aim import Aim
from lfsr_cli.ops.filters import local_max, local_min
from lfsr_cli.ops.tiling import Window
from lfsr_cli.ops.warp import parallax_grid, sample

HOLE = -8192.0  # no estimate: farther than anything
SAME_SURFACE = 1.0  # estimates this close agree
FILL_SPACINGS = (1, 2, 4)


def positive(x: Tensor) -> Tensor:
    """1 where x > 0, else 0. It overwrites x."""
    return x.ceil_().clamp_(0, 1)


def cheapest(values: Tensor, costs: Tensor, axis: int) -> Tensor:
    """The value of least cost along an axis, which is kept; on a tie, the largest. It overwrites the costs."""
    return costs.sub_(costs.amin(axis, keepdim=True)).mul_(-1e9).add_(values).amax(axis, keepdim=True)


def doubled(maps: Tensor) -> Tensor:
    """(N, h, w) -> (N, 2h, 2w), each value repeated."""
    return F.interpolate(maps[None], scale_factor=2)[0]


def doubled_disparity(disparity: Tensor) -> Tensor:
    """Disparity (N, h, w) at twice the scale: interpolated along a surface, but never across an edge."""
    repeated, smooth = doubled(disparity), F.interpolate(disparity[None], scale_factor=2, mode="bilinear")[0]
    return repeated.lerp_(smooth, positive(SAME_SURFACE / 8 - (smooth - repeated).abs_())).mul_(2)


def seen_from(
    corner: int, other: int, images: Tensor, disparity: Tensor, cameras: Cameras, window: Window, mode: str
) -> Tensor:
    """What `other` of the images (4, H, W) holds where a window of `corner`, at a disparity (h, w), appears."""
    step, offset = cameras.between(corner, other)
    grids = parallax_grid(disparity, step, offset, window, (images.shape[1], images.shape[2]))
    return sample(images[other, None, None], grids[None], mode)[0, 0]


def cross_checked(disparity: Tensor, corner: int, cameras: Cameras, window: Window) -> tuple[Tensor, Tensor]:
    """A window of one corner's disparity, with a HOLE where the others see through it, and whether they second it."""
    mine = window.crop(disparity[corner])
    confirm, see_through = torch.zeros_like(mine), torch.zeros_like(mine)
    for other in {0, 1, 2, 3} - {corner}:
        gap = seen_from(corner, other, disparity, mine, cameras, window, "nearest") - mine
        confirm += positive(SAME_SURFACE - gap.abs())
        see_through += positive(-SAME_SURFACE - gap)
    return mine.masked_fill(see_through > confirm.clamp(min=1), HOLE), confirm >= see_through.clamp(min=1)


def filled(disparity: Tensor, fallback: Tensor) -> Tensor:
    """Each HOLE takes the farthest estimate nearby, since what is hidden is background, or else the fallback."""
    disparity = disparity.lerp(disparity.neg(), positive(HOLE / 2 - disparity))  # a minimum now passes holes over
    for spacing in FILL_SPACINGS:
        disparity = disparity.lerp(local_min(disparity, spacing), positive(disparity + HOLE / 2))
    return disparity.lerp(fallback, positive(disparity + HOLE / 2))


def splatted(disparity: Tensor, aim: Aim, window: Window, reach: float) -> Tensor:
    """Move the corners' disparity (4, H, W) to the targets -> votes (T, 4, h, w). The nearest surface wins a pixel.

    No pixel moves farther than `reach`.
    """
    source = window.widened(ceil(reach), disparity.shape[-2:])
    disparity = source.crop(disparity)
    # The canvas has a rim of one pixel, which catches whatever lands outside the window.
    height, width = window.height + 2, window.width + 2
    y = torch.arange(source.height, device=disparity.device)[:, None] + (source.top - window.top + 1.5)
    x = torch.arange(source.width, device=disparity.device) + (source.left - window.left + 1.5)
    steps, offsets = aim.steps[..., None, None], aim.offsets[..., None, None]
    row = torch.addcmul(y - offsets[:, :, 0], disparity, steps[:, :, 0]).clamp_(0, height - 1).int()
    column = torch.addcmul(x - offsets[:, :, 1], disparity, steps[:, :, 1]).clamp_(0, width - 1).int()
    index = column.add_(row, alpha=width).flatten(2).long()
    canvas = disparity.new_full((*index.shape[:2], height * width), HOLE)
    canvas.scatter_reduce_(2, index, disparity.flatten(1).expand_as(index), "amax")
    return canvas.unflatten(2, (height, width))[..., 1:-1, 1:-1]


def consensus(votes: Tensor, shares: Tensor) -> Tensor:
    """Votes (T, 4, h, w) -> the mean (T, 1, h, w) of those near the best-supported one, or a HOLE."""
    present = positive(votes - HOLE)
    weight = present * (shares[..., None, None] + 0.05)
    dissent = present.sub_(1).mul_(-100)
    for one, other in combinations(range(4), 2):
        apart = (votes[:, one] - votes[:, other]).abs_().clamp_(max=3)
        dissent[:, one].addcmul_(weight[:, other], apart)
        dissent[:, other].addcmul_(weight[:, one], apart)
    best = cheapest(votes, dissent, 1)
    gap = votes - best
    weight *= positive(SAME_SURFACE - gap.abs())
    return best + gap.mul_(weight).sum(1, keepdim=True) / (weight.sum(1, keepdim=True) + 1e-9)


def rival(votes: Tensor, main: Tensor) -> Tensor:
    """Of the votes in and around each pixel, the one (T, 1, h, w) farthest from `main`: an edge's other side."""
    lead = (votes - main).mul_(positive(votes - HOLE))
    ahead, behind = local_max(main + lead.amax(1, keepdim=True)), local_min(main + lead.amin(1, keepdim=True))
    return behind.lerp(ahead, positive(ahead + behind - 2 * main))
