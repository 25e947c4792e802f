"""The renderers' lesson: each learns on the matcher's own estimates, and so learns to mend them."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from lfsr_cli.models.precision import autocast
from lfsr_cli.models.sweep import Sweep
from lfsr_cli.models.sweep.aim import Aim
from lfsr_cli.models.sweep.geometry import doubled, doubled_disparity
from lfsr_cli.models.sweep.matched import Matched
from lfsr_cli.models.sweep.renderer import Sources
from lfsr_cli.models.sweep.search import checked_estimate, half_size
from lfsr_cli.models.sweep.symmetry import Symmetry
from lfsr_cli.ops.tiling import Window
from lfsr_cli.scenes.textures import credit
from lfsr_cli.training.lesson import Batch, Lesson
from lfsr_cli.training.sweep_scenes import guesses_for, pool_draws, random_shot

REACHES = (1, 2, 3, 4, 5, 6, 8, 10, 13)
STILL_SHARE = 0.01  # of scenes whose views are all the same picture
CALM_SHARE = 0.55  # most of a real picture is far from any edge
FLOOR_SHARE = 0.08  # of layers
COARSE_SHARE = 0.08  # of scenes matched at half scale only, as tiles with very wide ranges are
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
        self.matcher, self.refiner = model.matcher.requires_grad_(False), model.refiner.requires_grad_(False)
        self.renderer = model.quick_renderer if quick else model.renderer
        self.data = [credit(photos)]
        self.seed, self.rank, self.batch_size, self.targets = seed, rank, batch, targets
        self.pool, self.reuse, self.photos = pool, reuse, photos
        self.window = Window(MARGIN, MARGIN, patch, patch)
        self.scene = lru_cache(2 * pool)(self._scene)

    @torch.no_grad()
    def _scene(self, index: int) -> Prepared:
        rng = np.random.default_rng([self.seed, self.rank, 2, index])
        reach = REACHES[index % len(REACHES)]
        side = self.window.height + 2 * MARGIN
        shot = random_shot(
            rng, side, reach, photos=self.photos, floors=FLOOR_SHARE, calm_share=CALM_SHARE, target_count=self.targets
        )
        shot = shot.to(next(self.matcher.parameters()).device)
        luma, cameras = shot.luma[:1].expand_as(shot.luma) if rng.random() < STILL_SHARE else shot.luma, shot.cameras
        halved = self.renderer.scale == 2 or rng.random() < COARSE_SHARE
        matched = half_size(luma[:4]) if halved else luma[:4]
        guesses = guesses_for(self.matcher, matched, cameras, reach // 2 + 1 if halved else reach)
        with autocast(luma.device):
            disparity, belief = self.refiner.refine(matched, guesses, cameras)
        if halved and self.renderer.scale == 1:
            disparity, belief = doubled_disparity(disparity), doubled(belief)
        cell = Matched.of(luma[:4], luma.new_ones(4), checked_estimate(disparity, belief, cameras), cameras)
        aim = Aim.at(shot.targets, cameras)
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
        chosen = pool_draws(rng, step, self.batch_size, self.pool, self.reuse)
        return tuple(map(torch.stack, zip(*(self._example(rng, self.scene(index)) for index in chosen), strict=True)))

    def forward(self, *batch: Tensor) -> Tensor:
        luma, nearness, shares, steps, surfaces, truth = batch
        aim = Aim(shares, steps, torch.zeros_like(steps))
        error = self.renderer(Sources(luma, nearness), surfaces, aim, self.window).luma - truth
        # A root of each patch's mean square: PSNR's error, without letting the hardest patches drown the rest.
        return (error[:, RIM:-RIM, RIM:-RIM].square().mean((1, 2)) + 1e-5).pow(0.25).mean()
