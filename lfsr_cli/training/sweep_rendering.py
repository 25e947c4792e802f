"""Sweep's second lesson: a renderer learns on the matcher's own estimates, and so learns to mend them."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from lfsr_cli.models.aim import Aim
from lfsr_cli.models.interface import Cameras, Window
from lfsr_cli.models.precision import autocast
from lfsr_cli.models.sweep import Sweep
from lfsr_cli.models.sweep.geometry import doubled, doubled_disparity
from lfsr_cli.models.sweep.matched import Matched
from lfsr_cli.models.sweep.renderer import Sources
from lfsr_cli.models.sweep.search import checked_estimate, half_size, match_corner
from lfsr_cli.models.sweep.symmetry import Symmetry
from lfsr_cli.scenes.textures import credit
from lfsr_cli.training.lesson import Batch, Lesson
from lfsr_cli.training.sweep_scenes import random_shot

REACHES = (1, 2, 3, 4, 5, 6, 8, 10, 13)
STILL_SHARE = 0.01  # of scenes whose views are all the same picture
FLOOR_SHARE = 0.08  # of layers
COARSE_SHARE = 0.08  # of scenes matched at half scale only, as tiles with very wide ranges are
SMALL_SHIFT_BIAS = 0.05  # logits a plane; it stands in for what coarser scales would tell
MARGIN = 8  # pixels of a scene around the patch
RIM = 3  # pixels of the patch that lack context, and are not scored


class Prepared(NamedTuple):
    """A matched scene, and T targets in it."""

    luma: Tensor  # (4, H, W)
    nearness: Tensor
    shares: Tensor  # (T, 4)
    steps: Tensor  # (T, 4, 2)
    surfaces: Tensor
    truth: Tensor  # (T, h, w)


class Rendering(Lesson):
    """Teaches one renderer. Batches draw from `pool` scenes, which a new one enters for every `reuse` examples."""

    def __init__(
        self,
        model: Sweep,
        *,
        seed: int,
        rank: int,
        quick: bool = False,
        batch: int = 8,
        patch: int = 56,
        targets: int = 6,
        pool: int = 2500,
        reuse: int = 64,
        photos: bool = True,
    ) -> None:
        super().__init__()
        self.matcher = model.matcher.requires_grad_(False)
        self.renderer = model.quick_renderer if quick else model.renderer
        self.data = [credit(photos)]
        self.seed, self.rank, self.batch_size, self.targets = seed, rank, batch, targets
        self.pool, self.reuse, self.photos = pool, reuse, photos
        self.window = Window(MARGIN, MARGIN, patch, patch)
        self.scene = lru_cache(2 * pool)(self._scene)

    def _match(self, corners: Tensor, cameras: Cameras, reach: int) -> tuple[Tensor, Tensor]:
        """At one scale: a patch is too small for a pyramid."""
        planes = torch.arange(-reach - 1.0, reach + 2, device=corners.device)
        whole, bias = Window(0, 0, *corners.shape[1:]), -SMALL_SHIFT_BIAS * planes.abs()[:, None, None]
        with autocast(corners.device):
            found = [match_corner(self.matcher, corners, cameras, at, planes, whole, lambda _: bias) for at in range(4)]
        disparity, belief = zip(*found, strict=True)
        return torch.stack(disparity), torch.stack(belief)

    @torch.no_grad()
    def _scene(self, index: int) -> Prepared:
        rng = np.random.default_rng([self.seed, self.rank, 2, index])
        reach = REACHES[index % len(REACHES)]
        side = self.window.height + 2 * MARGIN
        shot = random_shot(rng, side, reach, self.targets, self.photos, FLOOR_SHARE)
        device = next(self.matcher.parameters()).device
        luma = (shot.luma[:1].expand_as(shot.luma) if rng.random() < STILL_SHARE else shot.luma).to(device)
        corners, cameras = luma[:4], Cameras(shot.cameras.positions.to(device), shot.cameras.offsets.to(device))
        if self.renderer.scale == 2:
            disparity, belief = self._match(half_size(corners), cameras, reach // 2 + 1)
        elif rng.random() < COARSE_SHARE:
            disparity, belief = self._match(half_size(corners), cameras, reach // 2 + 1)
            disparity, belief = doubled_disparity(disparity), doubled(belief)
        else:
            disparity, belief = self._match(corners, cameras, reach)
        cell = Matched.of(corners, luma.new_ones(4), checked_estimate(disparity, belief, cameras), cameras)
        aim = Aim.at(shot.targets.to(device), cameras)
        surfaces, truth = cell.surfaces(aim, self.window), self.window.crop(luma[4:]).clone()
        return Prepared(*(part.cpu() for part in (cell.luma, cell.nearness, aim.shares, aim.steps, surfaces, truth)))

    def _example(self, rng: Generator, scene: Prepared) -> Prepared:
        """One target, in one of the cell's symmetries."""
        target, turn = int(rng.integers(self.targets)), Symmetry(int(rng.integers(4)), rng.random() < 0.5)
        return Prepared(
            turn.images(scene.luma[turn.order]),
            turn.images(scene.nearness[turn.order]),
            scene.shares[target, turn.order],
            turn.vectors(scene.steps[target, turn.order]),
            turn.images(scene.surfaces[target]),
            turn.images(scene.truth[target]),
        )

    def batch(self, step: int) -> Batch:
        rng = np.random.default_rng([self.seed, self.rank, 3, step])
        seen = step * self.batch_size
        # The pool fills fast at first, or its first few scenes would be learnt by heart.
        newest = seen // self.reuse + min(seen // 8, self.pool // 8) + self.batch_size
        chosen = rng.integers(max(0, newest - self.pool), newest, self.batch_size).tolist()
        return tuple(map(torch.stack, zip(*(self._example(rng, self.scene(index)) for index in chosen), strict=True)))

    def forward(self, *batch: Tensor) -> Tensor:
        luma, nearness, shares, steps, surfaces, truth = batch
        aim = Aim(shares, steps, torch.zeros_like(steps))
        error = self.renderer(Sources(luma, nearness), surfaces, aim, self.window).luma - truth
        # A root of each patch's mean square: PSNR's error, without letting the hardest patches drown the rest.
        return (error[:, RIM:-RIM, RIM:-RIM].square().mean((1, 2)) + 1e-5).pow(0.25).mean()
