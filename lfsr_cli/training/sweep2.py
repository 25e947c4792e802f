"""The lesson of sweep2: its matchers learn true disparity at every scale, and its renderers learn on what they find."""

from collections.abc import Sequence
from functools import partial
from math import ceil
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from lfsr_cli.cameras import Cameras
from lfsr_cli.errors import LfsrError
from lfsr_cli.lightfield import Size
from lfsr_cli.models.interface import Model
from lfsr_cli.models.sweep2 import QUALITIES, Sweep2
from lfsr_cli.models.sweep2.forward_warp import Viewpoints
from lfsr_cli.models.sweep2.maps import positive, to_blocks
from lfsr_cli.models.sweep2.projection import mirrored
from lfsr_cli.ops.filters import detail, local_max, local_min
from lfsr_cli.ops.tiling import Window
from lfsr_cli.scenes.shots import TARGETS, Shot, generated_shot
from lfsr_cli.scenes.textures import COLOUR_PHOTOS, credit, picture
from lfsr_cli.training import middlebury
from lfsr_cli.training.lesson import Batch, Lesson
from lfsr_cli.training.shelf import Shelf

UNKNOWN = 1000.0  # a disparity that no plane comes near
SUBPIXEL_WEIGHT = 2.0
COARSE_WEIGHT = 0.5
REAL_SHARE = 0.25  # of the pairs
BORDER = 8  # pixels, which count for little: a crop has far more of them than a photo


class Kind(NamedTuple):
    """Of scene. A batch is of one kind."""

    size: Size
    pair: bool
    reaches: tuple[int, ...]
    quality: str  # whose effort the search takes
    share: float  # of a batch's, and of a shelf's, scenes
    targets: tuple[int, int] = (0, TARGETS)  # the range of them that is rendered


KINDS = {
    "cell": Kind((144, 144), False, (1, 2, 3, 4, 5, 6, 8, 10, 13, 16), "balanced", 1),
    "wide cell": Kind((192, 288), False, (6, 10, 14, 18, 24, 32, 40), "best", 1 / 4),
    "pair": Kind((160, 256), True, (1, 3, 5, 7, 10, 14, 18, 24, 30, 38), "balanced", 3 / 4),
    # For a CPU: small crops teach outlines, and larger ones, matched at half size, teach context.
    "small pair": Kind((80, 192), True, (1, 3, 5, 7, 10, 14, 18, 24, 30), "balanced", 1),
    "coarse pair": Kind((160, 288), True, (6, 10, 16, 22, 30, 38, 46), "fast", 1 / 2, (2, 3)),
}


def make_shot(kind: Kind, seed: list[int], photos: bool, rows: Sequence[Path], number: int) -> Shot:
    rng = np.random.default_rng([*seed, *kind.size, number])
    if kind.pair and rows and rng.random() < REAL_SHARE:
        return middlebury.real_shot(rng, rows[int(rng.integers(len(rows)))], kind.size)
    pictures = [*map(picture, COLOUR_PHOTOS * photos), *(middlebury.read_row(row)[0][3] for row in rows)]
    return generated_shot(rng, kind.size, float(rng.choice(kind.reaches)), pictures, pair=kind.pair)


def matching_loss(planes: Tensor, logits: Tensor, truth: Tensor, weights: Tensor) -> Tensor:
    """Disparities and their logits (K, ...), against the true one: cross-entropy, and the sub-pixel error."""
    error, log_shares = planes - truth, logits.log_softmax(0)
    surprise = -((1 - error.abs()).clamp_(min=0) * log_shares).sum(0)
    near = log_shares.exp() * (error.abs() < 1.5)
    miss = ((near * error).sum(0) / (near.sum(0) + 1e-6)).abs()
    return (weights * (surprise + SUBPIXEL_WEIGHT * miss)).mean()


def picture_loss(luma: Tensor, truth: Tensor) -> Tensor:
    """Of views (B, T, H, W). Its root makes a clean view count almost as much as a hard one, as a mean PSNR does."""
    squares = (luma - truth).square()
    error = squares[..., BORDER:-BORDER, BORDER:-BORDER].mean((2, 3)) + 0.1 * squares.mean((2, 3))
    return 10 * (error + 1e-5).pow(0.25).mean()


class Sweeping(Lesson):
    """A step has up to `batch` scenes, from shelves of up to `shelf`, which up to `renew` new ones enter.

    Steps take the kinds of scene named in `turns`, in turn. `folders` hold Middlebury scenes, of which those named in
    `held_out` are left alone.
    """

    static = True

    def __init__(
        self,
        model: Model,
        *,
        seed: int,
        rank: int,
        turns: Sequence[str],
        batch: int = 8,
        shelf: int = 4000,
        renew: float = 1.0,
        photos: bool = True,
        held_out: Sequence[str] = (),
        folders: Sequence[Path] = (),
    ) -> None:
        super().__init__()
        if not turns or set(turns) - KINDS.keys() or min(batch, shelf) < 1 or renew < 0:
            raise LfsrError(f"the lesson is out of range. Make its sizes positive, and its turns {', '.join(KINDS)}.")
        learner, self.turns = getattr(model, "pairs", model), [KINDS[name] for name in turns]
        if not isinstance(learner, Sweep2) or not all(kind.pair or learner.settings["cells"] for kind in self.turns):
            raise LfsrError("this lesson trains sweep2, or with pairs alone sweep. Correct the architecture.")
        self.model, self.seed, self.batch_size = learner, [seed, rank], batch
        rows = [row for folder in folders for row in middlebury.find_rows(folder) if row.name not in held_out]
        self.data = [credit(photos), *[middlebury.CREDIT][: len(rows)]]
        self.shelves = {
            kind: Shelf(
                partial(make_shot, kind, self.seed, photos, rows),
                ceil(shelf * kind.share),
                renew * kind.share * self.turns.count(kind) / len(turns),
            )
            for kind in self.turns
        }

    def batch(self, step: int) -> Batch:
        kind, rng = self.turns[step % len(self.turns)], np.random.default_rng([*self.seed, step])
        count = max(1, round(self.batch_size * kind.share))
        return self.shelves[kind].draw(rng, step, count, next(self.parameters()).device)

    def forward(self, *batch: Tensor) -> Tensor:
        views, disparity, positions = (tensor.transpose(0, 1).contiguous() for tensor in batch[:3])
        kind = next(kind for kind in self.turns if kind.size == views.shape[3:])
        cameras, losses = Cameras(positions, torch.zeros_like(positions)), []
        true_disparity = mirrored(disparity.nan_to_num(UNKNOWN))
        # A wrong disparity shows only where there is contrast.
        conspicuous = 0.4 + (25 * local_max(detail(mirrored(views[:, :, 0])).abs())).clamp(max=1.5)

        def observe(scale: int, planes: Tensor, logits: Tensor) -> None:
            truth, side = true_disparity, 2**scale
            if scale:  # the nearest of the four pixels in the middle, so that thin things survive
                truth = F.max_pool2d(truth[..., side // 2 - 1 :, side // 2 - 1 :], 2, side) / side
            # An outline that is too wide costs a picture less than one that is too narrow.
            weights = 1 + positive(truth - local_min(truth, 2) - 1.5)
            weights *= COARSE_WEIGHT if scale else conspicuous
            losses.append(matching_loss(planes, logits, to_blocks(truth), to_blocks(weights)))

        cells = self.model.match(views, cameras, QUALITIES[kind.quality].effort, observe)
        targets, truth = (tensor[:, slice(*kind.targets)] for tensor in batch[3:])
        viewpoints, window = Viewpoints.at(targets, cameras), Window(0, 0, *kind.size)
        for renderer in map(self.model.renderer, self.model.renderers):
            losses.append(picture_loss(cells.render(renderer, viewpoints, window)[0][0], truth))
        return torch.stack(losses).sum()
