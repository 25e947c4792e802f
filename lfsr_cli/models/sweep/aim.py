"""Where a cell's cameras stand, as seen from a target view."""

from typing import NamedTuple

import torch
from torch import Tensor

from lfsr_cli.cameras import Cameras
from lfsr_cli.models.interface import corner_weights

AIM_NUMBERS = 12


class Aim(NamedTuple):
    """Each corner as seen from each of T targets."""

    shares: Tensor  # (T, 4), bilinear; outside the cell, those of its nearest point
    steps: Tensor  # (T, 4, 2)
    offsets: Tensor  # (T, 4, 2)

    @classmethod
    def at(cls, targets: Tensor, cameras: Cameras) -> "Aim":
        return cls(corner_weights(targets.clamp(0, 1)), *cameras.seen_from(corner_weights(targets))[:2])

    @classmethod
    def through_lens(cls, targets: Tensor, cameras: Cameras) -> "Aim":
        """With the part of the lens's aberration that interpolating between the corners misses."""
        aim = cls.at(targets, cameras)
        return aim._replace(offsets=aim.offsets - cameras.lens_shift(targets)[:, None])

    def numbers(self) -> Tensor:
        """What a network is told of the targets' places (T, 12)."""
        return torch.cat([self.shares, self.steps.flatten(1)], 1)

    def shrunk(self, scale: int) -> "Aim":
        return self._replace(offsets=self.offsets / scale)
