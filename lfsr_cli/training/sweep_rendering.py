"""Sweep's second lesson: the renderer learns on the matcher's own estimates, and so learns to mend them."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from lfsr_cli.models.interface import Window
from lfsr_cli.models.precision import autocast
from lfsr_cli.models.sweep import Matched, Sweep
from lfsr_cli.models.sweep.geometry import Aim
from lfsr_cli.models.sweep.matcher import MIRRORS
from lfsr_cli.models.sweep.renderer import Sources, warp_along
from lfsr_cli.models.sweep.search import SMALL_SHIFT_BIAS, checked_estimate, match_corner
from lfsr_cli.training.lesson import Batch, Lesson
from lfsr_cli.training.sweep_scenes import DATA, random_shot

REACHES = (1, 2, 3, 4, 5, 6, 8, 10, 13)
STILL_SHARE = 0.01  # of scenes whose views are all the same picture
MARGIN = 8  # pixels of a scene around the patch
RIM = 3  # pixels of the patch that lack context, and are not scored
TRANSPOSED = (0, 2, 1, 3)  # the corners' order once rows and columns are swapped


class Prepared(NamedTuple):
    """A matched scene, and T targets in it."""

    sources: Tensor  # (2, 4, H, W): luma and nearness
    aim: Aim
    surfaces_and_truth: Tensor  # (T, 3, h, w)


class Rendering(Lesson):
    """Each batch draws from a pool of `pool` scenes, which a new one enters for every `reuse` examples."""

    def __init__(
        self,
        model: Sweep,
        *,
        seed: int,
        rank: int,
        batch: int = 8,
        patch: int = 56,
        targets: int = 6,
        pool: int = 2500,
        reuse: int = 64,
        photos: bool = True,
    ) -> None:
        super().__init__()
        self.matcher, self.renderer = model.matcher.requires_grad_(False), model.renderer
        self.data = DATA
        self.seed, self.rank, self.batch_size, self.targets = seed, rank, batch, targets
        self.pool, self.reuse, self.photos = pool, reuse, photos
        self.window = Window(MARGIN, MARGIN, patch, patch)
        self.scene = lru_cache(2 * pool)(self._scene)

    @torch.no_grad()
    def _scene(self, index: int) -> Prepared:
        rng = np.random.default_rng([self.seed, self.rank, 2, index])
        side, reach = self.window.height + 2 * MARGIN, REACHES[index % len(REACHES)]
        shot = random_shot(rng, side, reach, self.targets, self.photos)
        device = next(self.matcher.parameters()).device
        luma = (shot.luma[:1].expand_as(shot.luma) if rng.random() < STILL_SHARE else shot.luma).to(device)
        cameras = shot.cameras._make(part.to(device) for part in shot.cameras)
        planes = torch.arange(-reach - 1.0, reach + 2, device=device)[:, None, None]
        whole, bias = Window(0, 0, side, side), -SMALL_SHIFT_BIAS / 3 * planes.abs()
        with autocast(device):
            found = [match_corner(self.matcher, luma[:4], cameras, corner, planes, whole, bias) for corner in range(4)]
        disparity, belief = map(torch.stack, zip(*found, strict=True))
        state = Matched.of(luma[:4], luma.new_ones(4), checked_estimate(disparity, belief, cameras), cameras)
        aim = Aim.at(shot.targets.to(device), cameras)
        maps = torch.cat([state.surfaces(aim, self.window), self.window.crop(luma[4:, None])], 1)
        return Prepared(torch.stack([state.luma, state.nearness]).cpu(), aim._make(x.cpu() for x in aim), maps.cpu())

    def _example(self, rng: Generator, scene: Prepared) -> Batch:
        """One target, in one of the square's eight symmetries."""
        target, corner = int(rng.integers(self.targets)), int(rng.integers(4))
        sources, maps = scene.sources.flip(MIRRORS[corner]), scene.surfaces_and_truth[target].flip(MIRRORS[corner])
        steps = scene.aim.steps[target] * torch.tensor([-1 if corner & 2 else 1, -1 if corner & 1 else 1])
        order = [corner ^ other for other in range(4)]
        if rng.random() < 0.5:
            sources, maps, steps, order = sources.mT, maps.mT, steps.flip(1), [order[i] for i in TRANSPOSED]
        return sources[0, order], sources[1, order], scene.aim.shares[target, order], steps[order], maps

    def batch(self, step: int) -> Batch:
        rng = np.random.default_rng([self.seed, self.rank, 3, step])
        seen = step * self.batch_size
        # The pool fills fast at first, or its first few scenes would be learnt by heart.
        newest = seen // self.reuse + min(seen // 8, self.pool // 8) + self.batch_size
        chosen = rng.integers(max(0, newest - self.pool), newest, self.batch_size).tolist()
        return tuple(map(torch.stack, zip(*(self._example(rng, self.scene(index)) for index in chosen), strict=True)))

    def forward(self, *batch: Tensor) -> Tensor:
        luma, nearness, shares, steps, maps = batch
        aim = Aim(shares, steps, torch.zeros_like(steps))
        surfaces, truth = maps[:, :2], maps[:, 2]
        main = warp_along(surfaces[:, :1], Sources(luma, nearness), aim, self.window, "bicubic")
        other = warp_along(surfaces[:, 1:], Sources(luma, nearness), aim, self.window, "bilinear")
        error = (self.renderer(main, other, surfaces, aim)[0] - truth)[:, RIM:-RIM, RIM:-RIM]
        # The root of each patch's mean square: PSNR's error, without letting the hardest patches drown the rest.
        return (error.square().mean((1, 2)) + 1e-5).sqrt().mean()
