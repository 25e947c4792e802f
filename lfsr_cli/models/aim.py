"""Where a cell's cameras stand, as seen from a target view."""

from typing import NamedTuple

import torch
from torch import Tensor

from lfsr_cli.models.interface import Cameras, corner_weights

AIM_NUMBERS = 12


class Aim(NamedTuple):
    """Each corner as seen from each of T targets."""

    shares: Tensor  # (T, 4), bilinear
    steps: Tensor  # (T, 4, 2)
    offsets: Tensor  # (T, 4, 2)

    @classmethod
    def at(cls, targets: Tensor, cameras: Cameras) -> "Aim":
        shares = corner_weights(targets)
        steps, offsets = (part - (shares[..., None] * part).sum(1, keepdim=True) for part in cameras)
        return cls(shares, steps, offsets)

    def numbers(self) -> Tensor:
        """What a network is told of the targets' places (T, 12)."""
        return torch.cat([self.shares, self.steps.flatten(1)], 1)

    def shrunk(self, scale: int) -> "Aim":
        return self._replace(offsets=self.offsets / scale)
