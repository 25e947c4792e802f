"""Which disparities each pixel tries, and which of them it keeps.

A pixel has K slots. Slot k holds the whole disparity, equal to k modulo K, that the coarser scale makes likeliest
nearby. So a shallow scene is swept densely, a deep one around each of its surfaces, and the work is fixed beforehand.
"""

import torch
from torch import Tensor

from lfsr_cli.models.sweep2.maps import best_of, halved_min, repeated
from lfsr_cli.ops.filters import local_min

# A key packs a cost above a disparity into one whole float32, so that a minimum carries both.
SPAN = 4096
COST_STEP = 1 / 16
SPACINGS = (1, 2, 4, 8, 16)  # over which a candidate spreads, in keys; each costs half its square root
DOUBT_COST = 0.4  # for each factor of e by which a candidate is less than certain


def cheapest_keys(candidates: Tensor, slots: int) -> Tensor:
    """The coarser scale's (R, 2, B, M, h, w) disparities and their probabilities -> keys (R, B, K, h/2, w/2)."""
    disparity, probability = candidates[..., None, :, :].unbind(1)
    slot = torch.arange(float(slots), device=candidates.device)[:, None, None]
    wanted, doubt = 2 * disparity, probability.log().mul_(-DOUBT_COST).clamp_(0, 8)
    planes = (wanted - slot).mul_(1 / slots).round_().mul_(slots).add_(slot)
    costs = (planes - wanted).abs_().add_(doubt).div_(COST_STEP).round_()
    return halved_min(planes.clamp_(-SPAN // 2, SPAN // 2 - 1).add_(costs, alpha=SPAN).amin(2)).add_(SPAN // 2)


def spread(keys: Tensor) -> Tensor:
    """Each slot may take a neighbour's disparity, at a cost that grows with the distance."""
    for spacing in SPACINGS:
        keys = torch.minimum(keys, local_min(keys, spacing).add_(SPAN * round(0.5 * spacing**0.5 / COST_STEP)))
    return keys


def unpacked(keys: Tensor) -> tuple[Tensor, Tensor]:
    """Keys (..., h, w) -> the disparities and the costs (..., 2h, 2w)."""
    costs = (keys / SPAN).floor_()
    return repeated(keys.sub(costs, alpha=SPAN).sub_(SPAN // 2)), repeated(costs.mul_(COST_STEP))


def peaks(planes: Tensor, logits: Tensor, count: int) -> Tensor:
    """Disparities and their logits (K, ...) -> the best `count` to a fraction of a pixel, and their probabilities.

    The result is (2, count, ...).
    """
    left, found = logits.softmax(0), []
    for remaining in reversed(range(count)):
        best = best_of(planes, left)
        gap = planes - best
        near = (2 - gap.abs()).clamp_(0, 1).mul_(left)
        probability = near.sum(0).add_(1e-9)
        found.append(torch.stack([best.addcdiv_(gap.mul_(near).sum(0), probability), probability]))
        if remaining:
            left -= near
    return torch.stack(found, 1)
