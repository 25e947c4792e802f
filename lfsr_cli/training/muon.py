"""Muon for convolutions: momentum whose singular values are levelled. torch's own takes only 2D parameters."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

MOMENTUM = 0.95
NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)  # the quintic of Jordan et al. (2024), which is stable in bfloat16
ITERATIONS = 5
ADAM_SIZE = 0.2  # the usual root mean square of an Adam update, so that one rate serves both


def orthogonalised(matrices: Tensor, dtype: torch.dtype = torch.float32) -> Tensor:
    """For each of (N, rows, columns), about the nearest matrix whose singular values are all 1."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalised(matrices.mT, dtype).mT
    a, b, c = NEWTON_SCHULZ
    x = (matrices / (torch.linalg.vector_norm(matrices, dim=(1, 2), keepdim=True) + 1e-12)).to(dtype)
    for _ in range(ITERATIONS):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x


class Muon(torch.optim.Optimizer):
    """Kernels of one shape are updated together, and the rate is a tensor, so a CUDA graph can hold the step.

    As with torch's fused optimisers, a `found_inf` of 1 leaves everything as it was.
    """

    def __init__(self, kernels: Iterable[Tensor], lr: Tensor, weight_decay: float, dtype: torch.dtype) -> None:
        super().__init__(kernels, {"lr": lr, "weight_decay": weight_decay})
        self.dtype, self.found_inf = dtype, torch.zeros_like(lr)

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        by_shape = defaultdict(list)
        for kernel in group["params"]:
            if kernel.grad is not None:
                by_shape[kernel.shape].append(kernel)
                if not self.state[kernel]:
                    self.state[kernel]["momentum"] = torch.zeros_like(kernel)
        finite = 1 - self.found_inf
        rate, new_share = group["lr"] * finite, (1 - MOMENTUM) * finite
        kept_share = 1 - rate * group["weight_decay"]
        for kernels in by_shape.values():
            momenta = [self.state[kernel]["momentum"] for kernel in kernels]
            gradient = _stacked([kernel.grad for kernel in kernels]).nan_to_num_(0, 0, 0)
            momentum = _stacked(momenta).lerp_(gradient, new_share)
            torch._foreach_copy_(momenta, _unstacked(momentum))
            ahead = gradient.lerp_(momentum, MOMENTUM).flatten(2)  # its memory takes the update
            ahead.copy_(orthogonalised(ahead, self.dtype)).mul_(rate)
            torch._foreach_mul_(kernels, kept_share)
            torch._foreach_sub_(
                kernels, _unstacked(ahead.view_as(gradient)), alpha=ADAM_SIZE * max(ahead.shape[1:]) ** 0.5
            )


def _stacked(kernels: list[Tensor]) -> Tensor:
    """(outputs, inputs, ...) each -> (N, outputs, ..., inputs), the order in which channels-last kernels lie."""
    return torch.stack([kernel.movedim(1, -1) for kernel in kernels])


def _unstacked(stack: Tensor) -> list[Tensor]:
    return list(stack.movedim(-1, 2).unbind())
