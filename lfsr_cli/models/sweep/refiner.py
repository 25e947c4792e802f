"""A second look at each corner's disparity, now that the other corners' is known.

The matcher sees one corner at a time, at half resolution, and cannot tell a wrong plane from a hidden point. This
network chooses for each pixel among the matcher's three best planes and the nearest and farthest of its neighbours.
"""

from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor, nn

from lfsr_cli.cameras import Cameras
from lfsr_cli.models.precision import active_type
from lfsr_cli.models.sweep.geometry import cheapest, positive
from lfsr_cli.models.sweep.matcher import CONTRAST
from lfsr_cli.models.sweep.peaks import RUNNERS_UP
from lfsr_cli.models.sweep.symmetry import Symmetry
from lfsr_cli.models.sweep.tiling import TILE, rewrite
from lfsr_cli.models.sweep.unet import UNet
from lfsr_cli.ops.filters import compress, detail, local_max, local_min, wide_range
from lfsr_cli.ops.tiling import Window
from lfsr_cli.ops.warp import parallax_grid, sample

CANDIDATES = RUNNERS_UP + 3
FEATURES = 10 * CANDIDATES + RUNNERS_UP + 4
HEAD_START = 2.0  # logits for the matcher's choice, which an untrained refiner therefore keeps
RELUCTANCE = 2.0  # logits against a farther candidate: an outline that is eaten away shows more than a fat one
GOOD_FIT, FAINTEST_MISFIT = 0.1, 0.001  # of the contrast nearby, and in luma
ALIKE = 0.7  # candidates this close are one answer


class Guesses(NamedTuple):
    """What the matcher makes of the four corners."""

    disparity: Tensor  # (4, H, W)
    belief: Tensor  # (4, H, W)
    runners_up: Tensor  # (4, 2 · RUNNERS_UP, H, W) in float16: their disparities, then their logits, less the choice's


class Case(NamedTuple):
    """A window of one corner, mirrored so that the corner is the top left one."""

    features: Tensor  # (FEATURES, h, w)
    steps: Tensor  # (6,) to the other corners
    candidates: Tensor  # (CANDIDATES, h, w), the matcher's choice first
    misfit: Tensor  # (h, w): the choice's largest difference from any other corner


def case_of(corners: Tensor, guesses: Guesses, cameras: Cameras, corner: int, window: Window) -> Case:
    reference, own, belief = (window.crop(maps[corner, None]) for maps in (corners, guesses.disparity, guesses.belief))
    leaps, leads = window.crop(guesses.runners_up[corner]).chunk(2)
    candidates = torch.cat([own, own + leaps, local_min(own), local_max(own)])
    others, dtype = [corner ^ 1, corner ^ 2, corner ^ 3], active_type(corners)
    steps, offsets = cameras.between(corner, others)
    size = corners.shape[1], corners.shape[2]
    features = [compress(candidates[1:] - own), leads / 4, belief, compress(CONTRAST * detail(reference))]
    misfit = torch.zeros_like(own[0])
    for other, step, offset in zip(others, steps, offsets, strict=True):
        grids = parallax_grid(candidates, step, offset, window, size)
        luma, disparity, trust = (
            sample(maps[other].expand(CANDIDATES, 1, -1, -1), grids, mode, outside)[:, 0]
            for maps, mode, outside in (
                (corners, "bilinear", "border"),
                (guesses.disparity, "nearest", "border"),
                (guesses.belief, "nearest", "zeros"),
            )
        )
        misfit = misfit.maximum(luma.sub_(reference)[0].abs())
        residuals = compress(luma.to(dtype).mul_(CONTRAST))
        hidden = disparity.sub_(candidates).to(dtype).clamp_(-3, 3).mul_(0.5)
        features += [residuals[:1], residuals.abs(), hidden, trust.sub_(0.5)]
    turn = Symmetry(corner)
    stacked = torch.cat([part.to(dtype) for part in features])
    return Case(turn.images(stacked), turn.vectors(steps).flatten(), turn.images(candidates), turn.images(misfit))


class Refiner(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.net = UNet(FEATURES, CANDIDATES, 6, (32, 48))

    def forward(self, features: Tensor, steps: Tensor) -> Tensor:
        """B cases -> the logits of their candidates (B, CANDIDATES, h, w)."""
        logits: Tensor = 2 * self.net(features, steps)[0].float()
        logits[:, 0] += HEAD_START
        return logits

    def refine(self, corners: Tensor, guesses: Guesses, cameras: Cameras) -> tuple[Tensor, Tensor]:
        """Disparity and belief (4, H, W). It overwrites the guesses, so each corner profits from those before it."""
        rewrite(guesses.disparity, TILE, partial(self._choice, corners, guesses, cameras))
        return guesses.disparity, guesses.belief

    def _choice(self, corners: Tensor, guesses: Guesses, cameras: Cameras, corner: int, window: Window) -> Tensor:
        """A window of one corner's disparity (h, w): the candidate that the most belief lies near."""
        features, steps, candidates, misfit = case_of(corners, guesses, cameras, corner, window)
        farther = positive(candidates[0] - ALIKE - candidates)
        belief = self(features[None], steps[None])[0].sub_(farther, alpha=RELUCTANCE).softmax(0)
        support = positive((candidates[:, None] - candidates).abs_().neg_().add_(ALIKE)).mul_(belief).sum(1)
        own, best = candidates[0], cheapest(candidates, support.neg_(), 0)[0]
        mirrored = Symmetry(corner).images
        # A choice that fits has nothing to mend. On a repeated pattern, a wrong one would fit as well.
        contrast = wide_range(mirrored(window.crop(corners[corner])))
        unsettled = positive(local_max(misfit) - GOOD_FIT * contrast - FAINTEST_MISFIT)
        return mirrored(own.lerp(best, unsettled * positive((best - own).abs_() - ALIKE)))
