"""The refiner's lesson: which of the matcher's candidates is the true disparity."""

from functools import lru_cache

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from lfsr_cli.models.precision import autocast
from lfsr_cli.models.sweep import Sweep
from lfsr_cli.models.sweep.refiner import Guesses, case_of
from lfsr_cli.models.sweep.symmetry import Symmetry
from lfsr_cli.ops.tiling import Window
from lfsr_cli.scenes.textures import credit
from lfsr_cli.training.lesson import Batch, Lesson
from lfsr_cli.training.sweep_matching import conspicuous
from lfsr_cli.training.sweep_scenes import Shot, guesses_for, pool_draws, random_shot

REACHES = (2, 3, 4, 5, 6, 8, 10, 13)
CALM_SHARE, FLOOR_SHARE = 0.15, 0.1
MARGIN = 4  # pixels of a scene around the patch
WORST_MISS = 6.0  # the most logits that a candidate is marked down by, for its distance from the truth


class Refining(Lesson):
    """Batches draw from `pool` scenes, which a new one enters for every `reuse` examples."""

    def __init__(
        self,
        model: Sweep,
        *,
        seed: int,
        rank: int,
        batch: int = 12,
        patch: int = 56,
        pool: int = 4000,
        reuse: int = 24,
        photos: bool = True,
    ) -> None:
        super().__init__()
        self.matcher, self.refiner = model.matcher.requires_grad_(False), model.refiner
        self.data = [credit(photos)]
        self.seed, self.rank, self.batch_size = seed, rank, batch
        self.pool, self.reuse, self.photos = pool, reuse, photos
        self.window = Window(MARGIN, MARGIN, patch, patch)
        self.scene = lru_cache(2 * pool)(self._scene)

    @torch.no_grad()
    def _scene(self, index: int) -> tuple[Shot, Guesses]:
        rng = np.random.default_rng([self.seed, self.rank, 4, index])
        side, reach = self.window.height + 2 * MARGIN, REACHES[index % len(REACHES)]
        shot = random_shot(rng, side, reach, photos=self.photos, floors=FLOOR_SHARE, calm_share=CALM_SHARE)
        shot = shot.to(next(self.matcher.parameters()).device)
        return shot, guesses_for(self.matcher, shot.luma, shot.cameras, reach)

    def _example(self, rng: Generator, shot: Shot, guesses: Guesses) -> Batch:
        """One corner, turned to the top left, and perhaps as a negative."""
        turn = Symmetry(int(rng.integers(4)), rng.random() < 0.5)
        luma, truth, *maps = (turn.images(part[turn.order]) for part in (shot.luma, shot.disparity, *guesses))
        luma = luma * float(rng.choice([-1, 1]))
        with autocast(luma.device):
            case = case_of(luma, Guesses(*maps), turn.cameras(shot.cameras), 0, self.window)
        return case.features, case.steps, case.candidates, self.window.crop(luma[0]), self.window.crop(truth[0])

    def batch(self, step: int) -> Batch:
        rng = np.random.default_rng([self.seed, self.rank, 5, step])
        chosen = pool_draws(rng, step, self.batch_size, self.pool, self.reuse)
        return tuple(map(torch.stack, zip(*(self._example(rng, *self.scene(index)) for index in chosen), strict=True)))

    def forward(self, *batch: Tensor) -> Tensor:
        features, steps, candidates, reference, truth = batch
        merit = -(2 * (candidates - truth[:, None])).square().clamp(max=WORST_MISS)
        # Belief in any of several right candidates is as good, and where none is right there is nothing to learn.
        earned = (self.refiner(features, steps).log_softmax(1) + merit - merit.amax(1, keepdim=True)).logsumexp(1)
        return -(conspicuous(reference) * earned).mean()
