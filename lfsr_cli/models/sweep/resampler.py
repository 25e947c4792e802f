"""Undoing what interpolation does to fine texture.

A corner that is sampled between its pixels comes out blurred, and its aliasing lands in the wrong place. Both depend
on the phase of the shift, and the corners' phases differ, so the right filter of all four restores much of the detail.
"""

from math import tau

import torch
from torch import Tensor, nn

from lfsr_cli.models.sweep.aim import AIM_NUMBERS, Aim
from lfsr_cli.models.sweep.unet import mixed_planes

FILTERS, WIDTH = 16, 32


class Resampler(nn.Module):
    """A bank of filters, mixed by a network of the phases. It starts as the zero function."""

    def __init__(self, context: int) -> None:
        super().__init__()
        self.bank = nn.Conv2d(4, FILTERS, 5, padding=2, bias=False)
        self.phases, self.condition = nn.Conv2d(16, WIDTH, 1, bias=False), nn.Linear(AIM_NUMBERS, WIDTH)
        self.think, self.context = nn.Conv2d(WIDTH, WIDTH, 1), nn.Conv2d(context, WIDTH, 1, bias=False)
        self.gates = nn.Conv2d(WIDTH, FILTERS, 1, bias=False)
        nn.init.zeros_(self.gates.weight)

    def forward(self, textures: Tensor, phases: Tensor, context: Tensor, aim: Aim) -> Tensor:
        """The warped corners' textures (T, 4, h, w) -> what to add to their blend (T, 1, h, w).

        Their phases (T, 4, 2, h/2, w/2) and the context (T, C, h/2, w/2) come at half resolution.
        """
        angles = tau * phases.flatten(1, 2)
        waves = torch.cat([angles.sin().to(context.dtype), angles.cos_().to(context.dtype)], 1)
        x = mixed_planes(waves, self.phases.weight.flatten(1), self.condition(aim.numbers()))
        gates = self.gates(self.think(x).add_(self.context(context)).relu_()).movedim(1, 3)
        filtered = self.bank(textures.to(context.dtype, memory_format=torch.channels_last)).movedim(1, 3)
        # Each gate serves 2×2 pixels. A matrix product is the quickest sum over an innermost axis.
        count, height, width, _ = filtered.shape
        terms = filtered.reshape(count, height // 2, 2, -1) * torch.cat([gates, gates], 3).flatten(2)[:, :, None]
        pairs = torch.eye(2, dtype=terms.dtype, device=terms.device).repeat_interleave(FILTERS, 0)
        return (terms.reshape(-1, 2 * FILTERS) @ pairs).view(count, 1, height, width)
