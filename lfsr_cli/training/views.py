"""The papers' lesson, fit for any model: rebuild a dense patch from four of its views, under an L1 loss."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lfsr_cli.cameras import Cameras
from lfsr_cli.errors import LfsrError
from lfsr_cli.lightfield import GridLike
from lfsr_cli.models.grid_network import GridNetwork
from lfsr_cli.models.interface import Model
from lfsr_cli.models.multirep import Multirep
from lfsr_cli.models.qeg import Qeg
from lfsr_cli.models.task import Task
from lfsr_cli.ops.tiling import Window
from lfsr_cli.synthesis.device import upload
from lfsr_cli.training.folders import StoredScenes
from lfsr_cli.training.lesson import Batch, Lesson
from lfsr_cli.training.patches import GeneratedScenes


class Views(Lesson):
    """Each step has `batch` patches of `patch` px, and scores `targets` of their new views, or all.

    A fixed-grid network has its own `views` and `margin`.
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
        targets: int | None = None,
        views: GridLike = 7,
        margin: int = 0,
        reach: float = 12.0,
        photos: bool = False,
        shelf: int = 64,
        renew_every: int = 8,
        frozen: Sequence[str] = (),
        folders: Sequence[Path] = (),
    ) -> None:
        super().__init__()
        self.task = task = model.task if isinstance(model, GridNetwork) else Task.of(views, margin)
        if Task.of(views, margin) not in (task, Task()):
            raise LfsrError("this network has a fixed grid. Give --views and --margin, and not the lesson's keys.")
        if task.margin and not model.extrapolates:
            raise LfsrError(
                f"{type(model).__name__} cannot make views outside its inputs. Leave out --margin or, if its render "
                "takes targets outside the unit square, set extrapolates = True."
            )
        targets = len(task.new) if targets is None else targets
        positive = reach > 0 and all(isinstance(n, int) and n > 0 for n in (patch, batch, targets, shelf, renew_every))
        if not positive or targets > len(task.new) or patch % model.multiple:
            raise LfsrError(
                "the lesson's sizes are out of range. Make them whole and positive, with at most "
                f"{len(task.new)} targets and a patch that is a multiple of {model.multiple}."
            )
        parts = dict(model.named_modules())
        for name in frozen:
            if name not in parts:
                raise LfsrError(f"{type(model).__name__} has no part called {name!r}. Correct lesson.frozen.")
            parts[name].requires_grad_(False)
        self.model, self.seed, self.rank = model, seed, rank
        self.patch, self.batch_size, self.target_count = patch, batch, targets
        self.positions = nn.Buffer(task.positions(), persistent=False)
        generated = GeneratedScenes([seed, rank, 0], task, patch, reach, photos, shelf, renew_every)
        self.source = StoredScenes(folders, patch, task.grid) if folders else generated
        self.data, self.static = self.source.data, isinstance(model, (Qeg, Multirep))

    def batch(self, step: int) -> Batch:
        rng, device = np.random.default_rng([self.seed, self.rank, 1, step]), self.positions.device
        views = rng.choice(self.task.new, self.target_count, replace=False)
        luma = self.source.patches(rng, step, self.batch_size, [*self.task.inputs, *views], device)
        return luma[:, :4].contiguous(), upload(views, device), luma[:, 4:]

    def forward(self, *batch: Tensor) -> Tensor:
        corners, views, truth = batch
        if isinstance(self.model, GridNetwork):  # takes the whole batch at once
            return F.l1_loss(self.model(corners, views), truth)
        cameras, window = Cameras.square(corners.device), Window(0, 0, self.patch, self.patch)
        states = (self.model.prepare(self.model.corners_of(cell[:, None]), cameras) for cell in corners)
        luma = [self.model.render(state, self.positions[views], window).luma for state in states]
        return F.l1_loss(torch.stack(luma).float(), truth)
