"""Small generated captures, and what hands and sensors do to them."""

from dataclasses import replace
from functools import cache

import cv2
import numpy as np

from lfsr_cli.lightfield import LightField

HEIGHT, WIDTH = 120, 168
MARGIN = 60


@cache
def texture(seed, contrast=1.0):
    rng = np.random.default_rng(seed)
    noise = rng.standard_normal((HEIGHT + 2 * MARGIN, WIDTH + 2 * MARGIN, 3), np.float32)
    pattern = sum(sigma * cv2.GaussianBlur(noise, (0, 0), sigma) for sigma in (1.2, 4))
    return (90 + 45 * contrast * pattern).clip(5, 235).astype(np.float32)


def seen(image, disparity, position):
    move = np.float32([[1, 0, MARGIN + disparity * position[1]], [0, 1, MARGIN + disparity * position[0]]])
    return cv2.warpAffine(image, move, (WIDTH, HEIGHT), flags=cv2.INTER_LANCZOS4 | cv2.WARP_INVERSE_MAP)


def shot(position, disparities=(-4, 1, 6), seed=0, contrast=1.0):
    """A textured wall behind layers of textured discs, from a camera at (y, x). Larger disparities are nearer."""
    view = seen(texture(seed, contrast), disparities[0], position)
    for layer, disparity in enumerate(disparities[1:], 1):
        discs = np.zeros(texture(seed).shape[:2], np.float32)
        for x, y in np.random.default_rng([seed, layer]).integers(0, (WIDTH, HEIGHT), (5, 2)) + MARGIN:
            cv2.circle(discs, (int(x), int(y)), 19, 1, -1)
        cover = seen(discs, disparity, position).clip(0, 1)[..., None]
        view += cover * (seen(texture(10 * seed + layer + 100, contrast), disparity, position) + 40 * layer - view)
    return view.round().clip(0, 255).astype(np.uint8)


def capture(grid=(2, 2), aspect=1.0, **scene):
    """(rows, columns, H, W, 3), the disparities being those across the grid's width."""
    step = 1 / (max(grid) - 1)
    views = [shot((row * step * aspect, column * step), **scene) for row, column in np.ndindex(grid)]
    return np.reshape(views, (*grid, HEIGHT, WIDTH, 3))


def field_of(views, ordered=True):
    return replace(LightField.from_array(views, grid=np.shape(views)[:2]), ordered=ordered)


def turned(view, pan=0.0, tilt=0.0, roll=0.0, zoom=1.0, gain=1.0):
    """As if the camera had turned by so many degrees."""
    lens = np.array([[WIDTH, 0, (WIDTH - 1) / 2], [0, WIDTH, (HEIGHT - 1) / 2], [0, 0, 1]])
    move = lens @ np.diag([zoom, zoom, 1]) @ cv2.Rodrigues(np.radians([tilt, pan, roll]))[0] @ np.linalg.inv(lens)
    moved = cv2.warpPerspective(view, move, (WIDTH, HEIGHT), flags=cv2.INTER_LANCZOS4, borderMode=cv2.BORDER_REFLECT)
    return (moved * np.array(gain)).round().clip(0, 255).astype(np.uint8)


def median_shift(rig):
    """In pixels across the whole width of the upright grid."""
    return rig.median_disparity * np.ptp(rig.cameras.positions[..., 1].mean(0))
