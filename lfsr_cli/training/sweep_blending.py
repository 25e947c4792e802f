"""The lesson of cells' renderers: the second design's networks learn on what the first design's matcher finds."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from lfsr_cli.cameras import Cameras
from lfsr_cli.models.precision import autocast
from lfsr_cli.models.sweep import Sweep
from lfsr_cli.models.sweep.cells import geometry_of
from lfsr_cli.models.sweep.search import checked_estimate, half_size
from lfsr_cli.models.sweep.symmetry import Symmetry
from lfsr_cli.models.sweep2.cell import MatchedCells
from lfsr_cli.models.sweep2.forward_warp import Viewpoints
from lfsr_cli.models.sweep2.search import Geometry
from lfsr_cli.ops.tiling import Window
from lfsr_cli.scenes.shots import MARGINS
from lfsr_cli.scenes.textures import credit
from lfsr_cli.training.lesson import Batch, Lesson
from lfsr_cli.training.sweep_rendering import CALM_SHARE, COARSE_SHARE, FLOOR_SHARE, MARGIN, REACHES, RIM
from lfsr_cli.training.sweep_scenes import guesses_for, pool_draws, random_shot

TARGETS = 6
OUTSIDE_SHARE = 0.8  # of scenes, whose last target lies outside the cell
SMALL_EVERY = 3  # steps; the others are the medium renderer's


class Scene(NamedTuple):
    luma: Tensor  # (4, H, W)
    geometry: Tensor  # (4, 2, 2, H, W): disparity, and the same with holes; matched at full size and at half
    positions: Tensor  # (4, 2)
    targets: Tensor  # (T, 2)
    truth: Tensor  # (T, h, w)


class Blending(Lesson):
    """Batches draw from `pool` scenes, which a new one enters for every `reuse` examples."""

    def __init__(
        self,
        model: Sweep,
        *,
        seed: int,
        rank: int,
        batch: int = 12,
        patch: int = 64,
        pool: int = 2500,
        reuse: int = 64,
        photos: bool = True,
    ) -> None:
        super().__init__()
        self.matcher, self.refiner = model.matcher.requires_grad_(False), model.refiner.requires_grad_(False)
        self.renderers, self.data = model.renderers, [credit(photos)]
        self.seed, self.batch_size, self.pool, self.reuse, self.photos = [seed, rank], batch, pool, reuse, photos
        self.window = Window(MARGIN, MARGIN, patch, patch)
        self.scene = lru_cache(pool + pool // 4)(self._scene)

    def _geometry(self, corners: Tensor, cameras: Cameras, reach: int, halved: bool) -> Tensor:
        matched, reach = (half_size(corners), reach // 2 + 1) if halved else (corners, reach)
        guesses = guesses_for(self.matcher, matched, cameras, reach)
        with autocast(corners.device):
            estimate = checked_estimate(*self.refiner.refine(matched, guesses, cameras), cameras)
        return torch.cat(geometry_of(estimate, corners.new_ones(4), halved)[:2], 1)

    @torch.no_grad()
    def _scene(self, index: int) -> Scene:
        rng, reach = np.random.default_rng([*self.seed, 4, index]), REACHES[index % len(REACHES)]
        shot = random_shot(
            rng,
            self.window.height + 2 * MARGIN,
            reach,
            photos=self.photos,
            floors=FLOOR_SHARE,
            calm_share=CALM_SHARE,
            target_count=TARGETS,
            margin=rng.choice(MARGINS) * (rng.random() < OUTSIDE_SHARE),
        ).to(next(self.matcher.parameters()).device)
        corners, cameras = shot.luma[:4].clone(), shot.cameras
        geometry = torch.stack([self._geometry(corners, cameras, reach, halved) for halved in (False, True)], 1)
        return Scene(corners, geometry, cameras.positions, shot.targets, self.window.crop(shot.luma[4:]).clone())

    def _example(self, rng: Generator, scene: Scene, halved: bool) -> Batch:
        """One target, in one of the cell's symmetries."""
        target, turn = int(rng.integers(TARGETS)), Symmetry(int(rng.integers(4)), rng.random() < 0.5)
        return (
            turn.images(scene.luma[turn.order]),
            turn.images(scene.geometry[turn.order, int(halved or rng.random() < COARSE_SHARE)]),
            turn.vectors(scene.positions[turn.order]),
            turn.targets(scene.targets[target, None]),
            turn.images(scene.truth[target, None]),
        )

    def batch(self, step: int) -> Batch:
        rng, small = np.random.default_rng([*self.seed, 5, step]), step % SMALL_EVERY == 0
        chosen = pool_draws(rng, step, self.batch_size, self.pool, self.reuse)
        examples = (self._example(rng, self.scene(index), small) for index in chosen)
        return *map(torch.stack, zip(*examples, strict=True)), torch.tensor(small)

    def forward(self, *batch: Tensor) -> Tensor:
        luma, maps, positions = (tensor.transpose(0, 1) for tensor in batch[:3])
        targets, truth, small = batch[3:]
        cameras = Cameras(positions, torch.zeros_like(positions))
        views = torch.nn.functional.pad(luma[:, :, None], (0, 0, 0, 0, 0, 2))
        cells = MatchedCells.of(views, Geometry(maps[:, :, 0], maps[:, :, 1], luma.new_ones(luma.shape[:2])), cameras)
        renderer = self.renderers["small" if small else "medium"]
        error = cells.render(renderer, Viewpoints.at(targets, cameras), self.window)[0][0] - truth
        # A root of each patch's mean square: PSNR's error, without letting the hardest patches drown the rest.
        return (error[..., RIM:-RIM, RIM:-RIM].square().mean((2, 3)) + 1e-5).pow(0.25).mean()
