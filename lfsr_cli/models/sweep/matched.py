"""A cell whose corners have been matched: what all of its targets share."""

from typing import NamedTuple

import torch
from torch import Tensor

from lfsr_cli.cameras import Cameras
from lfsr_cli.models.sweep.aim import Aim
from lfsr_cli.models.sweep.exposure import exposed
from lfsr_cli.models.sweep.geometry import consensus, filled, rival, splatted
from lfsr_cli.models.sweep.renderer import OUTSIDE, Sources
from lfsr_cli.models.sweep.search import Estimate
from lfsr_cli.ops.tiling import Window


class Matched(NamedTuple):
    luma: Tensor  # (4, H, W), exposed alike
    gains: Tensor  # (4,) that did so
    nearness: Tensor  # (4, H / scale, W / scale), as `Sources` has it
    confirmed: Tensor  # disparity at that scale, with holes
    cameras: Cameras
    reach: float  # the farthest that a pixel of those maps moves between a corner and a target

    @classmethod
    def of(cls, corners: Tensor, gains: Tensor, estimate: Estimate, cameras: Cameras) -> "Matched":
        """It takes over the estimate's memory."""
        baseline, misalignment = (part.amax(0).sub(part.amin(0)).max() for part in cameras[:2])
        reach = float(torch.stack(estimate.disparity.aminmax()).abs().max() * baseline + misalignment)
        reach += 2 * cameras.aberration
        return cls(exposed(corners, gains), gains, estimate.disparity.sub_(OUTSIDE), estimate.confirmed, cameras, reach)

    @property
    def scale(self) -> int:
        return self.luma.shape[-1] // self.nearness.shape[-1]

    def sources(self, count: int) -> Sources:
        return Sources(self.luma.expand(count, -1, -1, -1), self.nearness.expand(count, -1, -1, -1))

    def surfaces(self, aim: Aim, window: Window) -> Tensor:
        """A window of the targets' disparity, at the maps' scale: with its rival (T, 2, h, w), or at half, without."""
        window = window.shrunk(self.scale)
        reach = self.reach
        if (
            window[2:] != self.confirmed.shape[1:]
        ):  # a target outside the cell is more than a baseline from some corners
            reach *= max(1.0, float(aim.steps.abs().max()))
        votes = splatted(self.confirmed, aim.shrunk(self.scale), window, reach)
        background = window.crop(self.nearness).amin(0) + OUTSIDE
        main = filled(consensus(votes, aim.shares), background)
        return torch.cat([main, rival(votes, main)], 1) if self.scale == 1 else main
