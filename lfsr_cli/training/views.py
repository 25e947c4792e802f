"""The papers' lesson, fit for any model: rebuild a 7×7 patch from its corners, under an L1 loss."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lfsr_cli.cameras import Cameras
from lfsr_cli.errors import LfsrError
from lfsr_cli.models.grid_network import CORNER_VIEWS, NEW_VIEWS, GridNetwork, view_positions
from lfsr_cli.models.interface import Model
from lfsr_cli.models.multirep import Multirep
from lfsr_cli.models.qeg import Qeg
from lfsr_cli.ops.tiling import Window
from lfsr_cli.synthesis.device import upload
from lfsr_cli.training.folders import StoredScenes
from lfsr_cli.training.lesson import Batch, Lesson
from lfsr_cli.training.patches import GeneratedScenes


class Views(Lesson):
    """Each step has `batch` patches of `patch` px, and scores `targets` of their 45 new views.

    Without `folders` the scenes are generated, with shifts of up to `reach` px across the grid.
    The model's parts named in `frozen` do not learn.
    """

    def __init__(
        self,
        model: Model,
        *,
        seed: int,
        rank: int,
        patch: int = 64,
        batch: int = 4,
        targets: int = len(NEW_VIEWS),
        reach: float = 12.0,
        photos: bool = False,
        shelf: int = 64,
        renew_every: int = 8,
        frozen: Sequence[str] = (),
        folders: Sequence[Path] = (),
    ) -> None:
        super().__init__()
        positive = reach > 0 and all(isinstance(n, int) and n > 0 for n in (patch, batch, targets, shelf, renew_every))
        if not positive or targets > len(NEW_VIEWS) or patch % model.multiple:
            raise LfsrError(
                "the lesson's sizes are out of range. Make them whole and positive, with at most "
                f"{len(NEW_VIEWS)} targets and a patch that is a multiple of {model.multiple}."
            )
        parts = dict(model.named_modules())
        for name in frozen:
            if name not in parts:
                raise LfsrError(f"{type(model).__name__} has no part called {name!r}. Correct lesson.frozen.")
            parts[name].requires_grad_(False)
        self.model, self.seed, self.rank = model, seed, rank
        self.patch, self.batch_size, self.target_count = patch, batch, targets
        self.positions = nn.Buffer(view_positions(), persistent=False)
        generated = GeneratedScenes([seed, rank, 0], patch, reach, photos, shelf, renew_every)
        self.source = StoredScenes(folders, patch) if folders else generated
        self.data, self.static = self.source.data, isinstance(model, (Qeg, Multirep))

    def batch(self, step: int) -> Batch:
        rng, device = np.random.default_rng([self.seed, self.rank, 1, step]), self.positions.device
        views = rng.choice(NEW_VIEWS, self.target_count, replace=False)
        luma = self.source.patches(rng, step, self.batch_size, [*CORNER_VIEWS, *views], device)
        return luma[:, :4].contiguous(), upload(views, device), luma[:, 4:]

    def forward(self, *batch: Tensor) -> Tensor:
        corners, views, truth = batch
        if isinstance(self.model, GridNetwork):  # takes the whole batch at once
            return F.l1_loss(self.model(corners, views), truth)
        cameras, window = Cameras.square(corners.device), Window(0, 0, self.patch, self.patch)
        states = (self.model.prepare(cell, cameras) for cell in corners)
        luma = [self.model.render(state, self.positions[views], window).luma for state in states]
        return F.l1_loss(torch.stack(luma).float(), truth)
