"""Random outlines, as coverage from 0 to 1."""

import cv2
import numpy as np
from numpy.random import Generator

from lfsr_cli.lightfield import Size
from lfsr_cli.scenes.textures import Floats, log_uniform, man_made_angle, ramp, smooth_noise

FRACTION_BITS = 4  # OpenCV draws at fixed-point coordinates


def coverage(distance: Floats) -> Floats:
    """Signed distance in texels, positive inside -> an anti-aliased mask."""
    return np.clip(distance + 0.5, 0, 1)


def blobs(rng: Generator, size: Size, zoom: float) -> Floats:
    cell = zoom * log_uniform(rng, 20, 160)
    roughness = rng.choice([0, 0.2]) * rng.random() * smooth_noise(rng, size, rng.uniform(5, 14))
    return coverage((smooth_noise(rng, size, cell) + roughness - rng.uniform(0.1, 1)) * cell * 0.7)


def slab(rng: Generator, size: Size, zoom: float) -> Floats:
    angle, side = man_made_angle(rng), min(size)
    across, along = (
        log_uniform(rng, 5 * zoom, side * 0.6) - np.abs(ramp(size, turn) - rng.normal(0, side / 4))
        for turn in (angle, angle + np.pi / 2 + rng.normal(0, 0.3))
    )
    return coverage(np.minimum(across, along + side / 6))


def fence(rng: Generator, size: Size, zoom: float) -> Floats:
    angle, period, radius = man_made_angle(rng), zoom * log_uniform(rng, 16, 160), log_uniform(rng, 0.7, 7)
    bend = rng.choice([0, 12]) * rng.random() * smooth_noise(rng, size, 96)
    bars = [
        min(radius, period / 5) - np.abs((ramp(size, turn) + bend + rng.uniform(0, period)) % period - period / 2)
        for turn in (angle, angle + rng.uniform(1, 2))[: rng.choice([1, 1, 2])]
    ]
    return coverage(np.max(bars, 0))


def wires(rng: Generator, size: Size, zoom: float) -> Floats:
    """Twigs, cables and spokes."""
    canvas = np.zeros(size, np.uint8)
    along = np.linspace(-1, 1, 24)[:, None]
    thickness = log_uniform(rng, 1, 8)
    for _ in range(rng.integers(2, 10)):
        heading, curve = rng.normal(0, max(size) / 2, 2), rng.normal(0, max(size) / 5, 2) * rng.integers(2)
        points = (rng.uniform(0, size[::-1]) + along * heading + along**2 * curve) * 2**FRACTION_BITS
        width = max(1, round(thickness * rng.uniform(0.6, 1.4)))
        cv2.polylines(canvas, [points.astype(np.int32)], False, (255,), width, cv2.LINE_AA, FRACTION_BITS)
    return canvas.astype(np.float32) / 255


def leaves(rng: Generator, size: Size, zoom: float) -> Floats:
    canvas = np.zeros(size, np.uint8)
    length = zoom * log_uniform(rng, 5, 36)
    for y, x, scale, slimness, turn in rng.random((int(canvas.size / length**2 * rng.uniform(0.1, 0.5)) + 1, 5)):
        axes = 2 * length * (0.4 + scale), length * (0.15 + slimness)
        cv2.ellipse(canvas, ((x * size[1], y * size[0]), axes, 180 * turn), (255,), -1, cv2.LINE_AA)
    return canvas.astype(np.float32) / 255


def random_outline(rng: Generator, size: Size, zoom: float) -> Floats:
    """A mask (h, w) whose solid parts grow with `zoom`."""
    make = (blobs, slab, fence, wires, leaves)[rng.choice(5, p=[0.33, 0.27, 0.11, 0.16, 0.13])]
    return make(rng, size, zoom).astype(np.float32)
