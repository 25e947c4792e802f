"""Generated dense light fields, and patches of any."""

from functools import partial
from math import isqrt

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from lfsr_cli.models.task import Task
from lfsr_cli.scenes.layers import random_layers, view_of
from lfsr_cli.scenes.sensor import as_luma, develop, with_flaws
from lfsr_cli.scenes.textures import Floats, credit
from lfsr_cli.synthesis.device import upload
from lfsr_cli.training.shelf import Shelf

SCENE_MARGIN = 40  # how much wider than a patch a generated scene is
ASPECT_SPREAD = 0.12  # real rigs are not square: a Lytro's is 1.13 times as tall as it is wide
GAMMA_SPREAD = 0.3  # of its logarithm
LEAST_GAIN = 0.6
NEGATIVE_SHARE = 0.25


def generated_scene(seed: list[int], task: Task, side: int, reach: float, photos: bool, number: int) -> tuple[Floats]:
    """Grey views (views, side, side) from 0 to 1. The `reach` spans them all, the margin's too."""
    rng, size = np.random.default_rng([*seed, number]), (side, side)
    layers = random_layers(rng, size, reach * rng.uniform(0.3, 1), photos=photos)
    square = Task(task.side).positions().numpy()
    positions = 0.5 + (square - 0.5) * (1 + ASPECT_SPREAD * rng.uniform(-1, 1) * rng.random(), 1)
    softness = rng.uniform(0.3, 2)
    grey = np.stack([develop(view_of(layers, at, size)[0], softness)[..., 0] for at in positions])
    return (with_flaws(rng, grey, positions).astype(np.float16),)


class GeneratedScenes:
    def __init__(
        self, seed: list[int], task: Task, patch: int, reach: float, photos: bool, shelf: int, renew_every: int
    ) -> None:
        make = partial(generated_scene, seed, task, patch + SCENE_MARGIN, reach, photos)
        self.shelf = Shelf(make, shelf, 1 / renew_every)
        self.patch, self.data = patch, [credit(photos)]

    def patches(self, rng: Generator, step: int, count: int, views: list[int], device: torch.device) -> Tensor:
        """Luma (count, views, patch, patch). A scene serves many steps, so each use has tones of its own."""
        (scenes,) = self.shelf.draw(rng, step, count, device)
        grey = random_patches(rng, scenes, views, self.patch).float()
        gamma, gain = np.exp(GAMMA_SPREAD * rng.uniform(-1, 1, count)), rng.uniform(LEAST_GAIN, 1, count)
        black, negative = (1 - gain) * rng.random(count), rng.random(count) < NEGATIVE_SHARE
        tones = np.array([gamma, np.where(negative, -gain, gain), black + gain * negative], np.float32)
        exponent, slope, offset = upload(tones, device)[..., None, None, None]
        return as_luma(grey.pow_(exponent).mul_(slope).add_(offset))  # type: ignore[arg-type, return-value]


def random_patches(rng: Generator, scenes: Tensor, views: list[int], side: int) -> Tensor:
    """Scenes (B, N², H, W) -> those views of a square of each (B, V, side, side), cut by one gather.

    Each is in one of the eight poses that keep its geometry true: views and pixels turn together, since either alone
    would break the parallax.
    """
    count, held, height, width = scenes.shape
    across = isqrt(held)
    flipped, transposed = rng.random((count, 2, 1)) < 0.5, rng.random((count, 1, 1)) < 0.5

    def offsets(places: Floats, last: int, strides: tuple[int, int]) -> Floats:
        """Places (2, N) along the patch's two axes -> how far into each scene's memory they lie (B, 2, N)."""
        steps = np.array(strides)[:, None]
        return np.where(flipped, last - places, places) * np.where(transposed, steps[::-1], steps)

    top, left = (rng.integers(length - side + 1, size=count) for length in (height, width))
    origins = np.arange(count) * held * height * width + top * width + left
    view_offsets = offsets(np.array(np.divmod(views, across)), across - 1, (across * height * width, height * width))
    starts = upload(origins[:, None] + view_offsets.sum(1), scenes.device)
    y, x = upload(offsets(np.arange(side), side - 1, (width, 1)), scenes.device).unbind(1)
    return scenes.flatten()[starts[:, :, None, None] + (y[:, :, None] + x[:, None])[:, None]]
