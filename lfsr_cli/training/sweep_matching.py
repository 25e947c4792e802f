"""The matcher's lesson: it learns exact disparity from generated scenes."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import torch
import torch.nn.functional as F
from numpy.random import Generator
from torch import Tensor

from lfsr_cli.models.sweep import Sweep
from lfsr_cli.models.sweep.matcher import plane_differences
from lfsr_cli.models.sweep.peaks import peak
from lfsr_cli.models.sweep.symmetry import Symmetry
from lfsr_cli.ops.filters import detail, local_max
from lfsr_cli.ops.tiling import Window
from lfsr_cli.scenes.textures import credit
from lfsr_cli.training.lesson import Batch, Lesson
from lfsr_cli.training.sweep_scenes import Shot, random_shot

MARGIN = 12  # pixels by which a scene is wider than a patch
CALM_SHARE = 0.2
SUBPIXEL_WEIGHT = 2.0


def conspicuous(luma: Tensor) -> Tensor:
    """How much each pixel's disparity counts: a wrong one shows in the picture only where there is contrast."""
    return 0.4 + (25 * local_max(detail(luma).abs())).clamp(max=1.5)


class Matching(Lesson):
    """Each batch draws from a pool of `pool` scenes, which a new one enters for every `reuse` examples.

    Batches take the `reaches` in turn, since a batch shares its number of planes.
    """

    def __init__(
        self,
        model: Sweep,
        *,
        seed: int,
        rank: int,
        gauge: bool = False,
        batch: int = 6,
        patch: int = 48,
        reaches: Sequence[int] = (3, 6, 10, 6),
        floors: float = 0.0,
        pool: int = 400,
        reuse: int = 10,
        photos: bool = True,
    ) -> None:
        super().__init__()
        self.matcher = model.gauge if gauge else model.matcher
        self.data = [credit(photos)]
        self.seed, self.rank, self.batch_size, self.patch = seed, rank, batch, patch
        self.pool, self.reuse, self.photos = pool, reuse, photos
        self.reaches, self.floors = reaches, floors
        self.scene = lru_cache(2 * len(self.reaches) * pool)(self._scene)

    def _scene(self, turn: int, index: int) -> Shot:
        rng = np.random.default_rng([self.seed, self.rank, 0, turn, index])
        side, reach = self.patch + MARGIN, self.reaches[turn]
        return random_shot(rng, side, reach, photos=self.photos, floors=self.floors, calm_share=CALM_SHARE)

    def _example(self, rng: Generator, shot: Shot, reach: int) -> Batch:
        corner = int(rng.integers(4))
        top, left = rng.integers(MARGIN + 1, size=2).tolist()
        window = Window(top, left, self.patch, self.patch)
        gains = torch.from_numpy(1 + 0.06 * rng.random() ** 6 * rng.standard_normal((4, 1, 1), np.float32))
        corners = shot.luma * gains * float(rng.choice([-1, 1]))
        first = -reach - int(rng.integers(2))
        planes = torch.arange(first, first + 2 * reach + 2.0)
        parts = (
            plane_differences(corners, shot.cameras, corner, planes, window),
            window.crop(corners[corner, None]),
            window.crop(shot.disparity[corner]) - first,
        )
        turn = Symmetry(corner, rng.random() < 0.5)
        differences, reference, truth = map(turn.images, parts)
        return differences[:, [1, 0, 2]] if turn.transposed else differences, reference, truth

    def batch(self, step: int) -> Batch:
        rng = np.random.default_rng([self.seed, self.rank, 1, step])
        lap, turn = divmod(step, len(self.reaches))
        newest = lap * self.batch_size // self.reuse + self.batch_size
        chosen = rng.integers(max(0, newest - self.pool), newest, self.batch_size).tolist()
        examples = [self._example(rng, self.scene(turn, index), self.reaches[turn]) for index in chosen]
        return tuple(map(torch.stack, zip(*examples, strict=True)))

    def forward(self, *batch: Tensor) -> Tensor:
        differences, reference, truth = batch
        logits = self.matcher(differences, reference)
        planes = torch.arange(logits.shape[1], device=truth.device)[:, None, None]
        wanted = (1 - (truth[:, None] - planes).abs()).clamp(min=0)
        miss = (peak(logits) - truth).abs().clamp(max=1)
        loss = F.cross_entropy(logits, wanted, reduction="none") + SUBPIXEL_WEIGHT * miss
        return (conspicuous(reference[:, 0]) * loss).mean()
