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
        steps, offsets = (part - (shares[..., None] * part).sum(1, keepdim=True) for part in cameras[:2])
        return cls(shares, steps, offsets)

    @classmethod
    def through_lens(cls, targets: Tensor, cameras: Cameras) -> "Aim":
        """With the part of the lens's aberration that interpolating between the corners misses."""
        aim, off_axis = cls.at(targets, cameras), 2 * targets - 1
        bend = cameras.aberration * off_axis * (off_axis.square().sum(1, keepdim=True) - 2)
        return aim._replace(offsets=aim.offsets - bend[:, None])

    def numbers(self) -> Tensor:
        """What a network is told of the targets' places (T, 12)."""
        return torch.cat([self.shares, self.steps.flatten(1)], 1)

    def shrunk(self, scale: int) -> "Aim":
        return self._replace(offsets=self.offsets / scale)
