"""Generated scenes: layered worlds that can be seen from anywhere, with exact disparity."""

from itertools import product

import numpy as np

from lfsr_cli.lightfield import Grid, LightField, Size
from lfsr_cli.scenes.layers import random_layers, view_of
from lfsr_cli.scenes.sensor import develop
from lfsr_cli.scenes.textures import Floats


def generate_light_field(
    grid: Grid, size: Size, *, shift: float = 12.0, seed: int = 0, aspect: float = 1.0, colour: bool = True
) -> tuple[LightField, Floats]:
    """An 8-bit light field, and each view's disparity (rows, columns, H, W) across the width of the grid.

    Disparities span about `shift` pixels around zero. `aspect` is the grid's height over its width.
    """
    layers = random_layers(np.random.default_rng(seed), size, shift / 2, colour=colour, plain=True)
    views = np.empty((*grid, *size, 3 if colour else 1), np.uint8)
    disparity = np.empty((*grid, *size), np.float32)
    for place in product(*map(range, grid)):
        y, x = (index / (count - 1) if count > 1 else 0.5 for index, count in zip(place, grid, strict=True))
        light, disparity[place] = view_of(layers, np.array([0.5 + (y - 0.5) * aspect, x]), size)
        views[place] = np.rint(255 * develop(light, softness=0.7))
    return LightField.from_array(views), disparity
