"""Which planes a tile sweeps, and which of them it favours, given what the coarser scale found."""

from collections.abc import Callable
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from lfsr_cli.ops.filters import local_max, local_min

TRUSTED = 0.7  # the belief from which an estimate sets ranges and gains
OUTLIERS = 0.0005  # a plane with a smaller share of a tile's trusted estimates is not in use
GAPLESS_SPAN = 20  # a narrower range is swept whole, for the thin things that the coarser scale missed
TIE_BREAK = 1.0  # logits lost for each of the first two planes away from what the coarser scale found nearby
LEAP = 0.05  # and for every plane, trusted or not: a wild estimate does more harm than a near miss
TIED = 5.0  # peaks within so many logits of the best one explain the pictures equally well
REPEATING = 0.4  # the share of pixels with ties that marks a repeated pattern; edges and wires make fewer
PULL_TO_ZERO = 1.0  # logits that such a peak loses for each plane of shift

Bias = Callable[[Tensor], Tensor]  # logits (P, h, w) -> what to add to them before choosing


class Effort(NamedTuple):
    most_planes: int
    spare: int  # planes swept beyond those in use
    lost_below: float  # the share of trusted estimates under which a tile searches afresh
    reach: int  # how far it then looks, at most


COARSE = Effort(most_planes=96, spare=2, lost_below=0.3, reach=26)
LAST = Effort(most_planes=48, spare=1, lost_below=0.02, reach=14)


def near_coarser(planes: Tensor, coarser: Tensor, trust: Tensor) -> Bias:
    """Favours what the coarser scale (h, w) found nearby, but so little that thin structures can overrule it."""

    def bias(_: Tensor) -> Tensor:
        at = planes[:, None, None]
        beyond = torch.maximum(local_min(coarser, 2) - at, at - local_max(coarser, 2))
        leap = beyond.clamp(0, 100).mul_(-LEAP)
        return leap.addcmul_(beyond.sub_(1).clamp_(0, 2), -TIE_BREAK * trust)

    return bias


def smallest_shift(planes: Tensor) -> Bias:
    """Of tied peaks, favours the one nearest to zero. Left alone, the matcher puts a repeated pattern far away."""

    def bias(logits: Tensor) -> Tensor:
        behind = logits.amax(0) - logits
        tied = (logits == F.max_pool3d(logits[None], (3, 1, 1), 1, (1, 0, 0))[0]) & (behind < TIED)
        shift = planes.abs()[:, None, None].expand_as(logits)
        excess = shift - shift.masked_fill(~tied, torch.inf).amin(0)
        repeats = (tied.sum(0) > 1).float().mean() > REPEATING
        return repeats * (torch.where(tied, behind, 0) - PULL_TO_ZERO * excess.clamp(0, TIED))

    return bias


def planes_in_use(disparities: Tensor, spare: int) -> Tensor:
    """The whole disparities (P,) within `spare` of those that are common among some estimates (N,)."""
    farthest = disparities.min().round()
    counts = (disparities.round() - farthest).long().bincount()
    common = (counts > min(OUTLIERS * len(disparities), int(counts.max()) / 2)).nonzero() + farthest
    planes = (common + torch.arange(-spare, spare + 1, device=common.device)).unique()
    if planes[-1] - planes[0] < GAPLESS_SPAN:
        return torch.arange(int(planes[0]), int(planes[-1]) + 1.0, device=planes.device)
    return planes


def choose_planes(coarser: Tensor, trust: Tensor, side: int, effort: Effort) -> tuple[Tensor, bool]:
    """A tile's planes (P,), and whether it is lost. A lost one looks as far as a quarter of the views' `side`."""
    trusted = coarser[trust > TRUSTED]
    if len(trusted) >= effort.lost_below * trust.numel():
        return planes_in_use(trusted, effort.spare), False
    reach = min(side // 4 + 2, effort.reach)
    planes = torch.arange(-reach, reach + 1.0, device=coarser.device)
    if len(trusted) >= LAST.lost_below * trust.numel():
        planes = torch.cat([planes, planes_in_use(trusted, effort.spare)]).unique()
    return planes, True
