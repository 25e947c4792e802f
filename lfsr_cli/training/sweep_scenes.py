"""Generated cells for sweep's lessons: varied rigs, known less exactly than they really are."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from lfsr_cli.cameras import UNIT_SQUARE, Cameras
from lfsr_cli.models.interface import corner_weights
from lfsr_cli.models.precision import autocast
from lfsr_cli.models.sweep.matcher import Matcher
from lfsr_cli.models.sweep.planes import COARSE
from lfsr_cli.models.sweep.refiner import Guesses
from lfsr_cli.models.sweep.search import coarse_estimate, half_size, match_scale
from lfsr_cli.scenes.layers import random_layers, view_of
from lfsr_cli.scenes.sensor import as_luma, as_traced, develop, with_flaws
from lfsr_cli.scenes.textures import Floats

CLEAN_SHARE = 0.35  # of cells that are sharp, exactly placed and almost free of noise


class Shot(NamedTuple):
    luma: Tensor  # (4 + T, H, W), the corners first
    disparity: Tensor  # (4 + T, H, W)
    cameras: Cameras  # as the model is told them
    targets: Tensor  # (T, 2)

    def to(self, device: torch.device) -> "Shot":
        cameras = self.cameras.map(lambda values: values.to(device))
        return Shot(self.luma.to(device), self.disparity.to(device), cameras, self.targets.to(device))


def random_positions(rng: Generator) -> Floats:
    """Mostly the ideal square; otherwise an oblong, a hand-held quadrilateral or a stereo pair."""
    positions, kind = np.array(UNIT_SQUARE), rng.random()
    if kind < 0.07:
        positions[:, rng.integers(2)] = 0.5
    elif kind < 0.25:
        axis = rng.integers(2)
        positions[:, axis] = 0.5 + (positions[:, axis] - 0.5) * (1 - 0.75 * rng.random() ** 2)
        positions += rng.normal(0, rng.choice([0.01, 0.08]), (4, 2))
    return positions


def random_shot(
    rng: Generator, side: int, reach: float, *, photos: bool, floors: float, calm_share: float, target_count: int = 0
) -> Shot:
    """A cell of square views with disparities within ±reach, and views inside it. A calm one has at most 3 layers."""
    calm, clean = (rng.random() < share for share in (calm_share, CLEAN_SHARE))
    told = random_positions(rng)
    # Half on the usual grid, whose edges matter, and half anywhere.
    targets = rng.random((target_count, 2))
    targets[::2] = np.stack(divmod(rng.choice(np.setdiff1d(range(49), [0, 6, 42, 48]), len(targets[::2])), 7), 1) / 6
    shares = np.concatenate([np.eye(4), corner_weights(torch.from_numpy(targets)).numpy()])
    _, twin = np.unique(told, axis=0, return_inverse=True)  # a pair's two rows are the same cameras
    error = rng.random() if rng.random() < 0.35 and not clean else 0
    positions = shares @ (told + rng.normal(0, min(0.03, 0.25 / (reach + 1)) * error, (4, 2))[twin])
    offsets = shares @ rng.normal(0, 0.2 * error, (4, 2))[twin]

    count = int(rng.choice([1, 2, 2, 3])) if calm else None
    layers = random_layers(rng, (side, side), reach, photos=photos, floors=floors, count=count)
    softness = rng.uniform(0.1, 0.8) if rng.random() < 0.7 or clean else rng.uniform(0.8, 2)
    seen = [view_of(layers, at, (side, side), by, crisp=True) for at, by in zip(positions, offsets, strict=True)]
    grey = np.stack([develop(light, softness)[..., 0] for light, _ in seen])
    grey = as_traced(rng, grey) if clean else with_flaws(rng, grey, positions)
    luma, disparity = as_luma(grey), np.stack([disparity for _, disparity in seen])
    cameras = Cameras(torch.from_numpy(told).float(), torch.zeros(4, 2))
    return Shot(torch.from_numpy(luma).float(), torch.from_numpy(disparity), cameras, torch.from_numpy(targets).float())


def guesses_for(matcher: Matcher, corners: Tensor, cameras: Cameras, reach: int) -> Guesses:
    """The last two scales of the search. A patch is too small for more, so its known `reach` stands in for them."""
    with autocast(corners.device):
        coarser = coarse_estimate(matcher, half_size(corners), cameras, None, COARSE._replace(reach=reach // 2 + 2))
        return match_scale(matcher, corners, cameras, coarser, COARSE._replace(spare=3, reach=reach + 1))


def pool_draws(rng: Generator, step: int, batch: int, pool: int, reuse: int) -> list[int]:
    """The scenes of a step's batch, from the latest `pool`. A new one enters for every `reuse` examples."""
    seen = step * batch
    # The pool fills fast at first, or its first few scenes would be learnt by heart.
    newest = seen // reuse + min(seen // 8, pool // 8) + batch
    return rng.integers(max(0, newest - pool), newest, batch).tolist()
