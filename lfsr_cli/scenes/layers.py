"""A world of curved, textured layers, and the light that reaches a camera from it."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from lfsr_cli.lightfield import Size
from lfsr_cli.scenes.shapes import random_outline
from lfsr_cli.scenes.textures import Floats, log_uniform, man_made_angle, ramp, random_pattern, smooth_noise

SUPERSAMPLING = 2  # texels and rays along a pixel's side
GAMMA = 2.2  # edges mix in linear light, as in a lens or a ray tracer
TYPICAL_SIDE = 400  # texels; the shapes of a larger scene grow with it


@dataclass(frozen=True)
class Layer:
    """Maps over the texels of the central view, margin included."""

    light: Floats  # (h, w, C), linear
    coverage: Floats
    disparity: Floats
    reflection: Floats | None  # (h, w, C) light that seems to come from behind the surface
    reflection_depth: float  # how far behind, in disparity
    sheen: Floats  # (2,) relative change of brightness across the cell


def blurred(image: Floats, sigma: float) -> Floats:
    return cv2.GaussianBlur(image, (0, 0), sigma).reshape(image.shape)


def random_paint(rng: Generator, size: Size, photos: bool, colour: bool, faintest: float) -> Floats:
    """Linear light (h, w, C)."""
    contrast = log_uniform(rng, faintest, 0.28) if rng.random() < 0.6 else rng.uniform(0.04, 0.2)
    pattern = contrast * random_pattern(rng, size, photos)
    if rng.random() < 0.3:  # plain and busy parts on one surface
        pattern *= np.clip(0.5 + 2 * smooth_noise(rng, size, 70), 0.05, 1)
    tone = (rng.uniform(0.08, 0.85) + pattern) * (1 + 0.15 * rng.random() * smooth_noise(rng, size, 80))
    paint = tone[..., None]
    if colour:
        hue, accent = rng.uniform(-0.28, 0.28, (2, 3)).astype(np.float32)
        paint = paint * (1 + 1.5 * hue) + 3 * accent * pattern[..., None] + 0.08
    return np.clip(paint, 0.01, 1.05) ** GAMMA


def random_relief(rng: Generator, coverage: Floats, reach: float, zoom: float) -> Floats:
    """A surface's disparity about its mean: slanted, rolling or rounded towards its outline."""
    size = coverage.shape
    slope = min(0.06, rng.exponential(0.5 * reach / max(size)))
    relief = slope * ramp(size, rng.uniform(0, 2 * np.pi))
    if rng.random() < 0.45:
        cell = zoom * log_uniform(rng, 16, 120)
        relief = relief + min(0.03 * cell, 0.2 * reach) * rng.random() * smooth_noise(rng, size, cell)
    if rng.random() < 0.3:
        relief = relief + min(2, 0.3 * reach) * rng.random() * (blurred(coverage, 5) - 1)
    return relief


def random_layers(
    rng: Generator,
    size: Size,
    reach: float,
    *,
    photos: bool = False,
    colour: bool = False,
    plain: bool = False,
    floors: float = 0.0,
    count: int | None = None,
) -> list[Layer]:
    """Layers from far to near, within ±reach. `plain` ones are opaque, matte, in focus and clearly textured.

    `floors` is the share of layers that recede steeply.
    """
    margin = int(0.7 * reach) + 3
    texels = SUPERSAMPLING * (size[0] + 2 * margin), SUPERSAMPLING * (size[1] + 2 * margin)
    zoom = max(1, min(texels) / TYPICAL_SIDE)
    count = count or (5 if plain else int(rng.integers(2, 7)))
    depths = np.linspace(-0.8, 0.8, count) if plain else np.sort(rng.uniform(-0.9, 0.9, count))
    defocus = 0 if plain or rng.random() < 0.7 else rng.uniform(0.05, 0.4)
    layers: list[Layer] = []
    for depth in (reach * depths).tolist():
        coverage = random_outline(rng, texels, zoom) if layers else np.ones(texels, np.float32)
        if layers and not plain and rng.random() < 0.2:  # like in front of like, as in a bush or on a statue
            light = np.flip(layers[-1].light, int(rng.integers(2))) * rng.uniform(0.7, 1.3)
        else:
            light = random_paint(rng, texels, photos, colour, 0.04 if plain else 0.004)
        if layers and rng.random() < 0.5:  # shading towards the outline, lit from one side
            rim = np.roll(blurred(coverage, rng.uniform(1.5, 5)), rng.integers(-3, 4, 2), (0, 1))
            light = light * (1 + rng.uniform(-0.5, 1) * (rim[..., None] - 1))
        relief = random_relief(rng, coverage, reach, zoom)
        if floors and rng.random() < floors:
            relief += log_uniform(rng, 0.02, 0.18) * ramp(texels, man_made_angle(rng) + np.pi * rng.integers(2))
        disparity = np.clip(depth + relief, -reach, reach).astype(np.float32)
        reflection = None
        if not plain and rng.random() < 0.16:
            image = blurred(random_pattern(rng, texels, photos), log_uniform(rng, 0.5, 5))[..., None]
            glints = np.clip(image / (image.std() + 1e-3) - rng.uniform(-1, 1.5), 0, 3)
            reflection = log_uniform(rng, 0.005, 0.2) * glints
        if layers and not plain and rng.random() < 0.04:  # glass
            coverage = coverage * rng.uniform(0.15, 0.8)
        if defocus * abs(depth) > 0.4:
            light, coverage = blurred(light, defocus * abs(depth)), blurred(coverage, defocus * abs(depth))
        sheen = rng.normal(0, 0 if plain else 0.1 * rng.random() ** 3, 2)
        behind = min(reach, 8) * rng.uniform(-0.3, 1) * rng.random()
        layers.append(Layer(light.astype(np.float32), coverage, disparity, reflection, behind, sheen))
    return layers


def view_of(
    layers: list[Layer], position: Floats, size: Size, offset: Floats | None = None, crisp: bool = False
) -> tuple[Floats, Floats]:
    """Supersampled linear light (2H, 2W, C) and the nearest disparity in each pixel (H, W).

    The whole picture moves by `offset` pixels, if one is given. `crisp` is slower, and spares the finest texture a
    blur that comes and goes with the viewpoint, as no lens's does.
    """
    rays = SUPERSAMPLING * size[0], SUPERSAMPLING * size[1]
    away = np.asarray(position) - 0.5
    step_y, step_x = (SUPERSAMPLING * away).tolist()
    origin = (np.array(layers[0].coverage.shape) - rays) / 2 - (0 if offset is None else SUPERSAMPLING * offset)
    y, x = np.indices(rays, np.float32) + origin.astype(np.float32)[:, None, None]

    def look(texture: Floats, disparity: Floats, cubic: bool = False) -> Floats:
        at_x, at_y = cv2.scaleAdd(disparity, step_x, x), cv2.scaleAdd(disparity, step_y, y)
        seen = cv2.remap(texture, at_x, at_y, cv2.INTER_CUBIC if cubic else cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT)
        return seen.reshape(*rays, *texture.shape[2:])

    light = np.zeros((*rays, layers[0].light.shape[2]), np.float32)
    nearest = np.full(rays, -1e4, np.float32)
    for layer in layers:
        disparity = np.full(rays, layer.disparity[len(layer.disparity) // 2].mean())
        for _ in range(3):  # where a ray meets a gently curved surface is a fixed point
            disparity = look(layer.disparity, disparity)
        surface = look(layer.light, disparity, crisp) * float(1 + layer.sheen @ away)
        if layer.reflection is not None:
            surface += look(layer.reflection, disparity - layer.reflection_depth)
        cover = look(layer.coverage, disparity) * (disparity > nearest)
        light += cover[..., None] * (surface - light)
        np.copyto(nearest, disparity, where=cover > 0.4)
    return light, cv2.dilate(nearest, np.ones((SUPERSAMPLING,) * 2), anchor=(0, 0))[::SUPERSAMPLING, ::SUPERSAMPLING]
