"""Worlds to learn from: colour, plain walls, folds, shadows, gloss and glass."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from lfsr_cli.lightfield import Size
from lfsr_cli.scenes.layers import GAMMA, SUPERSAMPLING, Layer, blurred, random_relief
from lfsr_cli.scenes.shapes import blobs, random_outline, slab
from lfsr_cli.scenes.textures import Floats, log_uniform, man_made_angle, ramp, random_pattern, smooth_noise, turned


def random_colour(rng: Generator, saturation: float) -> Floats:
    return np.clip(rng.uniform(0.08, 0.85) * (1 + saturation * rng.uniform(-1, 1, 3)), 0.02, 0.95).astype(np.float32)


def random_surface(rng: Generator, size: Size, pictures: Sequence[Floats], plain_share: float) -> Floats:
    """Linear light (h, w, 3)."""
    saturation, kind = rng.random() ** 1.5, rng.random()
    colour = random_colour(rng, saturation)
    if kind < plain_share:
        pattern = log_uniform(rng, 0.0005, 0.008) * smooth_noise(rng, size, log_uniform(rng, 2, 30))
        paint = colour + pattern[..., None]
    elif pictures and rng.random() < 0.4:
        picture = pictures[int(rng.integers(len(pictures)))]
        paint = turned(rng, picture, size, log_uniform(rng, 0.7, 2.5))[..., rng.permutation(3)] * np.float32(
            rng.uniform(0.6, 1.2) / 255
        )
    else:
        contrast = log_uniform(rng, 0.006, 0.28) if rng.random() < 0.6 else rng.uniform(0.04, 0.2)
        pattern = contrast * random_pattern(rng, size, bool(pictures))
        if rng.random() < 0.3:  # plain and busy parts on one surface
            pattern *= np.clip(0.5 + 2 * smooth_noise(rng, size, 70), 0.02, 1)
        accent = (1 + saturation * rng.normal(0, 0.7, 3)).astype(np.float32)
        paint = colour + pattern[..., None] * accent
    shading = 1 + 0.15 * rng.random() ** 2 * smooth_noise(rng, size, log_uniform(rng, 50, 250))
    return cv2.pow(np.clip(paint * shading[..., None], 0.01, 1.05), GAMMA)


def random_world(
    rng: Generator, size: Size, reach: float, pictures: Sequence[Floats], *, count: int, roomy: bool
) -> list[Layer]:
    """Layers from far to near, within ±reach. A `roomy` world has large, plain and slanted things, as a room has."""
    margin = int(0.6 * reach) + 3
    texels = SUPERSAMPLING * (size[0] + 2 * margin), SUPERSAMPLING * (size[1] + 2 * margin)
    zoom = log_uniform(rng, 1, 2.5) if roomy else log_uniform(rng, 0.8, 1.6)
    plain_share = rng.uniform(0.2, 0.7) if roomy else 0.12
    defocus = 0 if rng.random() < 0.7 else rng.uniform(0.05, 0.4) * min(1, 10 / reach)
    layers: list[Layer] = []
    for depth in (reach * np.sort(rng.uniform(-0.9, 0.9, count))).tolist():
        if not layers:
            coverage = np.ones(texels, np.float32)
        elif roomy and rng.random() < 0.5:
            coverage = (blobs, slab)[rng.integers(2)](rng, texels, 1.5 * zoom).astype(np.float32)
        else:
            coverage = random_outline(rng, texels, zoom)
        if layers and rng.random() < 0.2:  # like in front of like, as in a bush or on a statue
            light = np.flip(layers[-1].light, int(rng.integers(2))) * np.float32(rng.uniform(0.7, 1.3))
        else:
            light = random_surface(rng, texels, pictures, plain_share)
        shade = np.ones(texels, np.float32)
        if layers and rng.random() < 0.5:  # shading towards the outline, lit from one side
            rim = np.roll(blurred(coverage, rng.uniform(1.5, 5)), rng.integers(-3, 4, 2), (0, 1))
            shade += rng.uniform(-0.5, 1) * (rim - 1)
        relief = random_relief(rng, coverage, reach, zoom)
        if rng.random() < (0.35 if roomy else 0.15):  # a floor, or a fold whose sides catch different light
            steep = min(log_uniform(rng, 0.015, 0.18), 6 * reach / min(texels))
            slope = ramp(texels, man_made_angle(rng) + np.pi * rng.integers(2))
            if rng.random() < 0.6:
                slope = np.maximum(slope - rng.normal(0, min(texels) / 5), 0)
                shade *= 1 + rng.uniform(-0.5, 0.5) * np.minimum(slope, 1)
            relief = relief + steep * float(rng.choice([-1, 1, 1])) * slope
        if layers and rng.random() < 0.35:  # its shadow on the layer behind
            shadow = np.roll(cv2.blur(coverage, (int(log_uniform(rng, 2, 30)),) * 2), rng.integers(-25, 26, 2), (0, 1))
            layers[-1].light[:] *= 1 - rng.uniform(0.1, 0.7) * shadow[..., None]
        light = light * shade[..., None]
        disparity = np.clip(depth + relief, -reach, reach).astype(np.float32)
        reflection = None
        if rng.random() < 0.16:
            image = blurred(random_pattern(rng, texels, bool(pictures)), log_uniform(rng, 0.5, 5))[..., None]
            glints = np.clip(image / (image.std() + 1e-3) - rng.uniform(-1, 1.5), 0, 3)
            reflection = (log_uniform(rng, 0.005, 0.2) * glints).astype(np.float32)
        if layers and rng.random() < 0.04:  # glass
            coverage = coverage * rng.uniform(0.15, 0.8)
        if defocus * abs(depth) > 0.4:
            light, coverage = blurred(light, defocus * abs(depth)), blurred(coverage, defocus * abs(depth))
        sheen = rng.normal(0, 0.1 * rng.random() ** 3, 2)
        behind = min(reach, 8) * rng.uniform(-0.3, 1) * rng.random()
        layers.append(Layer(light.astype(np.float32), coverage, disparity, reflection, behind, sheen))
    return layers
