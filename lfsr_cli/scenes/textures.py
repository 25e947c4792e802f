"""Random surface patterns."""

from functools import cache
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from lfsr_cli.errors import LfsrError
from lfsr_cli.lightfield import Size

Floats = NDArray[Any]

# The public-domain and CC0 pictures that scikit-image's wheel carries.
PHOTOS = ("astronaut", "brick", "camera", "chelsea", "coffee", "coins", "grass", "gravel", "text", "rocket")
COLOUR_PHOTOS = ("astronaut", "chelsea", "coffee", "rocket")
LETTERS = list("ABCDEFGHKMNORSTUWXZabcdeghikmnoprstuwy0123456789  ")


def credit(photos: bool) -> str:
    """What a checkpoint says that it learnt from."""
    pictures = ", textured in part with scikit-image's public-domain and CC0 pictures"
    return "generated scenes" + (pictures if photos else "")


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def smooth_noise(rng: Generator, size: Size, cell: float, stretch: float = 1.0) -> Floats:
    """Noise of about unit spread whose features are `cell` texels tall and `stretch` times as wide."""
    height, width = size
    coarse = rng.standard_normal((int(height / cell) + 3, int(width / cell / stretch) + 3), np.float32)
    margin_y, margin_x = int(cell), int(cell * stretch)
    fine = cv2.resize(coarse, (width + 2 * margin_x, height + 2 * margin_y), interpolation=cv2.INTER_CUBIC)
    return fine[margin_y : margin_y + height, margin_x : margin_x + width]


def ramp(size: Size, angle: float) -> Floats:
    """Distance from the centre along a direction."""
    y, x = (np.arange(side, dtype=np.float32) - side / 2 for side in size)
    return float(np.cos(angle)) * x + float(np.sin(angle)) * y[:, None]


def man_made_angle(rng: Generator) -> float:
    """Mostly near level or upright, as edges in the built world are."""
    return float(rng.choice([0, np.pi / 2, rng.uniform(0, np.pi)]) + rng.normal(0, 0.06))


def turned(rng: Generator, image: Floats, size: Size, zoom: float) -> Floats:
    """A rotated crop from anywhere in an image, mirrored at its borders."""
    angle = man_made_angle(rng) + np.pi * rng.integers(2)
    cos, sin = np.cos(angle) / zoom, np.sin(angle) / zoom
    y, x = rng.uniform(0, image.shape[:2])
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    matrix = np.array([[cos, -sin, x], [sin, cos, y]])
    return cv2.warpAffine(image, matrix, size[::-1], flags=flags, borderMode=cv2.BORDER_REFLECT)


@cache
def picture(name: str) -> Floats:
    try:
        import skimage.data
    except ImportError as error:
        raise LfsrError("this recipe's textures need scikit-image. Install lfsr with its `train` extra.") from error
    pixels: Floats = getattr(skimage.data, name)()
    return pixels


@cache
def photo(name: str) -> Floats:
    image = picture(name).astype(np.float32)
    return image.mean(2) if image.ndim == 3 else image


def photo_crop(rng: Generator, size: Size) -> Floats:
    return turned(rng, photo(rng.choice(PHOTOS)), size, log_uniform(rng, 0.8, 3))


def clouds(rng: Generator, size: Size) -> Floats:
    cells = rng.choice([1.5, 2.5, 4, 7, 12, 24, 60], 3, replace=False)
    pattern = np.sum([rng.random() ** 2 * smooth_noise(rng, size, cell) for cell in cells], 0)
    return np.tanh(rng.uniform(2, 12) * pattern) + 0.3 * pattern if rng.random() < 0.3 else pattern


def grain(rng: Generator, size: Size) -> Floats:
    """Wood, hair and brushed metal."""
    streaks = smooth_noise(rng, size, rng.uniform(1.5, 6), rng.uniform(4, 20)) + smooth_noise(rng, size, 14, 5)
    return turned(rng, streaks, size, 1)


def stripes(rng: Generator, size: Size) -> Floats:
    """Repeated patterns: the matcher's hardest case and, where they are fine, the sensor's."""
    angle, period = man_made_angle(rng), log_uniform(rng, 4.5, 48)
    bend = rng.choice([0, 6]) * rng.random() * smooth_noise(rng, size, 80)
    first, second = (
        np.tanh(rng.uniform(1, 6) * (np.sin((ramp(size, turn) + bend) * (2 * np.pi / period)) + rng.normal(0, 0.3)))
        for turn in (angle, angle + np.pi / 2)
    )
    pattern = (first, first * second, np.maximum(first, second))[rng.integers(3)]
    return pattern + 0.4 * rng.random() ** 2 * smooth_noise(rng, size, rng.choice([3, 8, 30]))


def patches(rng: Generator, size: Size) -> Floats:
    """Flat shapes with crisp edges, at every scale."""
    canvas = np.full(size, 128, np.uint8)
    count = int(size[0] * size[1] * log_uniform(rng, 3e-4, 5e-3)) + 1
    for y, x, scale, tone, kind in rng.random((count, 5)).tolist():
        centre, radius = np.array([x * size[1], y * size[0]]), 2 + 45 * scale**3
        if kind < 0.4:
            cv2.circle(canvas, centre.astype(int).tolist(), int(radius), (255 * tone,), -1, cv2.LINE_AA)
        else:
            points = centre + rng.normal(0, 1.5 * radius, (3, 2))
            cv2.fillConvexPoly(canvas, points.astype(np.int32), (255 * tone,), cv2.LINE_AA)
    return canvas.astype(np.float32)


def writing(rng: Generator, size: Size) -> Floats:
    canvas = np.zeros((192, 192), np.uint8)
    scale = log_uniform(rng, 0.4, 1.8)
    for baseline in range(int(24 * scale), len(canvas), int(rng.uniform(28, 50) * scale)):
        line = "".join(rng.choice(LETTERS, int(12 / scale)))
        cv2.putText(canvas, line, (0, baseline), cv2.FONT_HERSHEY_SIMPLEX, scale, (255,), 1, cv2.LINE_AA)
    return turned(rng, canvas.astype(np.float32), size, 1)


def random_pattern(rng: Generator, size: Size, photos: bool) -> Floats:
    """A pattern (h, w) of zero mean and at most unit spread."""
    shares = np.array([7.0 * photos, 4, 1.5, 2, 2.5, 1])
    make = (photo_crop, clouds, grain, stripes, patches, writing)[rng.choice(len(shares), p=shares / shares.sum())]
    pattern = make(rng, size).astype(np.float32)
    return (pattern - pattern.mean()) * (float(rng.choice([-1, 1])) / (float(pattern.std()) + 1e-3))
