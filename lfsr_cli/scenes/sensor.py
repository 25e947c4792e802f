"""What a camera makes of the light: blur, pixels, gamma and, for a real one, noise."""

import cv2
import numpy as np
from numpy.random import Generator

from lfsr_cli.metrics import LUMA_BLACK, LUMA_RANGE
from lfsr_cli.scenes.layers import GAMMA, SUPERSAMPLING, blurred
from lfsr_cli.scenes.textures import Floats, log_uniform


def as_luma(grey: Floats) -> Floats:
    return LUMA_BLACK + LUMA_RANGE * grey


def develop(light: Floats, softness: float) -> Floats:
    """Supersampled linear light (2H, 2W, C) -> pixels (H, W, C) from 0 to 1. `softness` is the lens's σ in rays."""
    shrink = 1 / SUPERSAMPLING
    pixels = cv2.resize(blurred(light, softness), None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    return np.clip(pixels, 0, 1).reshape(*pixels.shape[:2], -1) ** (1 / GAMMA)


def shared_noise(rng: Generator, positions: Floats, shape: tuple[int, ...], kinship: float) -> Floats:
    """Unit noise (V, H, W). Views within `kinship` of each other share much of it, as a plenoptic camera's do."""
    distance = np.linalg.norm(positions[:, None] - positions, axis=2)
    mixing = np.linalg.cholesky(np.exp(-distance / kinship) + 1e-6 * np.eye(len(positions))).astype(np.float32)
    noise = np.tensordot(mixing, rng.standard_normal(shape, np.float32), 1)
    grain = rng.uniform(0.2, 0.8)
    noise = np.stack([blurred(view, grain) for view in noise])
    return noise / noise.std()


def with_ghosts(rng: Generator, grey: Floats, positions: Floats) -> Floats:
    """Adds what stays in place from one of a plenoptic camera's views to the next: stray light and a fixed pattern."""
    stray = blurred(grey.mean(0), rng.uniform(0.3, 1))
    grey = grey + 0.3 * rng.random() ** 1.5 * (stray - grey)
    pattern = shared_noise(rng, positions, grey.shape, log_uniform(rng, 0.4, 5))
    return grey + log_uniform(rng, 0.002, 0.02) * (grey + 0.1) * pattern


def as_traced(rng: Generator, grey: Floats) -> Floats:
    """Clean views (V, H, W) from 0 to 1 -> as a ray tracer that has converged would save them."""
    noise = rng.uniform(0, 0.002) * rng.standard_normal(grey.shape, np.float32)
    return np.rint(255 * np.clip(grey + noise, 0, 1)) / 255


def with_flaws(rng: Generator, grey: Floats, positions: Floats) -> Floats:
    """Clean views (V, H, W) from 0 to 1 -> as a ray tracer, or else a plenoptic camera, would deliver them."""
    real = rng.random() < 0.45
    kinship = rng.uniform(0.05, 0.3) if real else 1e-3
    if real:
        grey = with_ghosts(rng, grey, positions)
        # Resampling the lenslets leaves each pixel slightly out of place.
        jitter = 0.16 * rng.random()
        for slope in np.gradient(grey, axis=(1, 2)):
            grey = grey + jitter * slope * shared_noise(rng, positions, grey.shape, kinship)
        tilt = rng.normal(0, 0.03 * rng.random() ** 2, 2)
        grey = grey * (1 + (positions - 0.5) @ tilt).astype(np.float32)[:, None, None]
    if real or rng.random() < 0.6:
        level = log_uniform(rng, 0.002, 0.025) if real else log_uniform(rng, 0.0005, 0.008)
        spread = level * (2 * np.abs(grey) + 0.05) ** rng.uniform(0, 0.8)
        grey = grey + spread * shared_noise(rng, positions, grey.shape, kinship)
    grey = np.clip(grey, 0, 1)
    return np.rint(255 * grey) / 255 if rng.random() < 0.6 else grey


def as_photographed(rng: Generator, grey: Floats, shares: Floats) -> Floats:
    """The same, as ordinary cameras would: vignetted, sharpened and noisy. `shares` (V, 4) mix four exposures."""
    size = grey.shape[1:]
    y, x = (np.indices(size) / max(size) - rng.uniform(-0.3, 1.2, (2, 1, 1))).astype(np.float32)
    gains = (shares @ (1 + rng.normal(0, 0.04 * rng.random() ** 2, 4))).astype(np.float32)
    grey = grey * (1 - 0.25 * rng.random() ** 2 * (y**2 + x**2)) * gains[:, None, None]
    if rng.random() < 0.4:
        grey = grey + rng.random() * (grey - np.stack([blurred(view, 1) for view in grey]))
    fixed_pattern = 0.7 * rng.random() * rng.standard_normal(size, np.float32)
    grey = grey + log_uniform(rng, 0.0015, 0.012) * (rng.standard_normal(grey.shape, np.float32) + fixed_pattern)
    return np.rint(255 * np.clip(grey, 0, 1)) / 255


def with_chroma_flaws(rng: Generator, chroma: Floats, clean: bool) -> Floats:
    """Chroma (V, 2, H, W) with noise and, unless `clean`, blur and an uneven white balance. Grey stays grey."""
    if not chroma.any():
        return chroma
    chroma = chroma + (0.002 if clean else log_uniform(rng, 0.001, 0.02)) * rng.standard_normal(
        chroma.shape, np.float32
    )
    if clean:
        return chroma
    blur = rng.uniform(0.2, 1.3)
    chroma = np.array([[blurred(plane, blur) for plane in view] for view in chroma])
    return chroma + rng.normal(0, 0.012 * rng.random() ** 2, (len(chroma), 2, 1, 1))
