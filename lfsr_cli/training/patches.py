"""Generated 7×7 light fields, and patches of any."""

from functools import lru_cache

import numpy as np
from numpy.random import Generator

from lfsr_cli.models.grid_network import SIDE, view_positions
from lfsr_cli.scenes.layers import random_layers, view_of
from lfsr_cli.scenes.sensor import as_luma, develop, with_flaws
from lfsr_cli.scenes.textures import Floats, credit

SCENE_MARGIN = 40  # how much wider than a patch a generated scene is
ASPECT_SPREAD = 0.12  # real rigs are not square: a Lytro's is 1.13 times as tall as it is wide


class GeneratedScenes:
    """A shelf of scenes, whose oldest gives way to a new one every few steps: rendering costs more than a step."""

    def __init__(self, seed: list[int], patch: int, reach: float, photos: bool, shelf: int, renew_every: int) -> None:
        self.seed, self.side, self.reach, self.photos = seed, patch + SCENE_MARGIN, reach, photos
        self.shelf, self.renew_every = shelf, renew_every
        self.data = [credit(photos)]
        self._rendered = lru_cache(2 * shelf)(self._render)

    def scene(self, rng: Generator, step: int) -> Floats:
        """Luma (7, 7, H, W) of one of the scenes on the shelf at this step."""
        return self._rendered(step // self.renew_every + int(rng.integers(self.shelf)))

    def _render(self, number: int) -> Floats:
        rng, size = np.random.default_rng([*self.seed, number]), (self.side, self.side)
        layers = random_layers(rng, size, self.reach * rng.uniform(0.3, 1), photos=self.photos)
        positions = 0.5 + (view_positions().numpy() - 0.5) * (1 + ASPECT_SPREAD * rng.uniform(-1, 1) * rng.random(), 1)
        softness = rng.uniform(0.3, 2)
        grey = np.stack([develop(view_of(layers, at, size)[0], softness)[..., 0] for at in positions])
        return as_luma(with_flaws(rng, grey, positions)).astype(np.float32).reshape(SIDE, SIDE, *size)


def random_patch(rng: Generator, scene: Floats, side: int) -> Floats:
    """A square (7, 7, side, side) of the scene, in one of the eight poses that keep its geometry true."""
    top, left = (rng.integers(length - side + 1) for length in scene.shape[2:])
    patch = scene[:, :, top : top + side, left : left + side]
    # Views and pixels turn together; either alone would break the parallax.
    if rng.integers(2):
        patch = patch[::-1, :, ::-1]
    if rng.integers(2):
        patch = patch[:, ::-1, :, ::-1]
    return patch.transpose(1, 0, 3, 2) if rng.integers(2) else patch
