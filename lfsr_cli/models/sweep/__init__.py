"""Sweep: a learned plane sweep finds each corner's disparity, and a small network blends the warped corners."""

from typing import NamedTuple

import torch
from torch import Tensor

from lfsr_cli.errors import LfsrError
from lfsr_cli.models.interface import Cameras, Model, Rendering, Window
from lfsr_cli.models.sweep.exposure import exposed
from lfsr_cli.models.sweep.geometry import Aim, consensus, filled, rival, splatted
from lfsr_cli.models.sweep.matcher import Matcher
from lfsr_cli.models.sweep.renderer import OUTSIDE, Renderer, Sources, warp_along
from lfsr_cli.models.sweep.search import Estimate, search

MOST_PLANES = {"fast": 0, "balanced": 40, "best": 96}


class Matched(NamedTuple):
    """What all of a cell's targets share."""

    luma: Tensor  # (4, H, W), exposed alike
    gains: Tensor  # (4,) that did so
    nearness: Tensor  # (4, H, W), as `Sources` has it
    confirmed: Tensor  # (4, H, W) disparity, with holes
    cameras: Cameras
    reach: float  # the farthest that a pixel moves between a corner and a target

    @classmethod
    def of(cls, corners: Tensor, gains: Tensor, estimate: Estimate, cameras: Cameras) -> "Matched":
        baseline, misalignment = (part.amax(0).sub(part.amin(0)).max() for part in cameras)
        reach = float(estimate.disparity.abs().max() * baseline + misalignment)
        return cls(exposed(corners, gains), gains, estimate.disparity - OUTSIDE, estimate.confirmed, cameras, reach)

    @property
    def disparity(self) -> Tensor:
        return self.nearness + OUTSIDE

    def surface(self, aim: Aim, window: Window) -> tuple[Tensor, Tensor]:
        """A window of the targets' disparity (T, 1, h, w), and the votes (T, 4, h, w) behind it."""
        votes = splatted(self.confirmed, aim, window, self.reach)
        background = window.crop(self.nearness).amin(0) + OUTSIDE
        return filled(consensus(votes, aim.shares), background), votes

    def surfaces(self, aim: Aim, window: Window) -> Tensor:
        """That disparity and its rival (T, 2, h, w)."""
        main, votes = self.surface(aim, window)
        return torch.cat([main, rival(votes, main)], 1)


class Sweep(Model):
    multiple = 8
    halo = 24
    has_geometry = True

    def __init__(self, quality: str = "balanced") -> None:
        super().__init__(quality=quality)
        if quality not in MOST_PLANES:
            raise LfsrError(f"there is no quality called {quality!r}. Choose {', '.join(MOST_PLANES)}.")
        self.quality = quality
        self.matcher = Matcher()
        self.renderer = Renderer()

    def prepare(self, corners: Tensor, cameras: Cameras) -> Matched:
        estimate, gains = search(self.matcher, corners, cameras, MOST_PLANES[self.quality])
        return Matched.of(corners, gains, estimate, cameras)

    def render(self, state: Matched, targets: Tensor, window: Window) -> Rendering:
        aim = Aim.at(targets, state.cameras)
        sources = Sources(*(maps.expand(len(targets), -1, -1, -1) for maps in (state.luma, state.nearness)))
        surfaces = state.surfaces(aim, window)
        main = warp_along(surfaces[:, :1], sources, aim, window, "bicubic")
        other = warp_along(surfaces[:, 1:], sources, aim, window, "bilinear")
        luma, weights = self.renderer(main, other, surfaces, aim)
        weights = weights.float()
        return Rendering(exposed(luma, (aim.shares / state.gains).sum(1)), main.grids, weights[:, :4] + weights[:, 4:])

    def disparity_at(self, state: Matched, targets: Tensor) -> Tensor:
        """Targets (T, 2) -> their disparity (T, H, W)."""
        return state.surface(Aim.at(targets, state.cameras), Window(0, 0, *state.luma.shape[1:]))[0][:, 0]
