"""Reading the matcher's logits (..., P, h, w): which planes stand out, to a fraction of a plane."""

import torch
from torch import Tensor

RUNNERS_UP = 2
LEAST_LEAD = -12.0  # logits; a plane so far behind is as good as ruled out
FINENESS = 256  # parts of a logit that are told apart


def _ranks(logits: Tensor) -> Tensor:
    """Whole numbers in the logits' order, which leave their plane when divided by P: argmax is not vectorised."""
    planes = logits.shape[-3]
    index = torch.arange(planes, device=logits.device)[:, None, None]
    return logits.detach().mul(FINENESS).round_().mul_(planes).add_(index.float())


def _around_best(ranks: Tensor) -> Tensor:
    """The best plane and its two neighbours (..., 3, h, w), which may lie outside the range."""
    best = ranks.amax(-3, keepdim=True).remainder_(ranks.shape[-3])
    return best + torch.arange(-1.0, 2, device=ranks.device)[:, None, None]


def _centre(logits: Tensor, around: Tensor) -> tuple[Tensor, Tensor]:
    """The mean (..., h, w) of those three planes under the logits, and the planes as indices inside the range."""
    inside = around.clamp(0, logits.shape[-3] - 1)
    at = inside.long()
    shares = (logits.gather(-3, at) - 100 * (around - inside).abs()).softmax(-3)
    return (shares * inside).sum(-3), at


def peak(logits: Tensor) -> Tensor:
    """The best plane's fractional index (..., h, w)."""
    return _centre(logits, _around_best(_ranks(logits)))[0]


def peaks(logits: Tensor, bias: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Logits (P, h, w) -> the fractional indices (1 + RUNNERS_UP, h, w) of the chosen plane and the next best.

    Also the belief in the chosen one (h, w), and the others' logits less its own. `bias` sways only the first choice.
    """
    swayed = logits + bias
    around = _around_best(_ranks(swayed))
    index, at = _centre(logits, around)
    belief = swayed.softmax(0).gather(0, at).mul_(1 - (around - at).abs()).sum(0)
    indices, heights, ranks = [index], [logits.gather(0, at[1:2])], _ranks(logits)
    for _ in range(RUNNERS_UP):
        index, at = _centre(logits, _around_best(ranks.scatter_(0, at, -(2.0**23))))
        indices.append(index)
        heights.append(logits.gather(0, at[1:2]))
    return torch.stack(indices), belief, torch.cat(heights[1:]).sub_(heights[0]).clamp_(min=LEAST_LEAD)
