"""How close two pictures are. Integer pixels span their type's range; floats span 0 to 1."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from lfsr_cli.lightfield import Pixels, cast, peak_of
from lfsr_cli.ops.alpha import flattened

Plane = NDArray[np.float32]

# BT.601, limited range: Y = LUMA_BLACK + LUMA_RANGE * (LUMA_SHARES · RGB)
LUMA_SHARES = (0.299, 0.587, 0.114)
LUMA_BLACK = 16 / 255
LUMA_RANGE = 219 / 255

MAX_PSNR = 100.0  # equal pictures score this, since JSON has no infinity and one would swamp any mean
BORDER = 22  # pixels that the papers' protocol drops on each side
SSIM_SIGMA = 1.5
SSIM_RADIUS = 5


def to_unit(pixels: Pixels) -> Plane:
    """Any pixels -> float32 with white at 1."""
    return cast(pixels, np.float32)


def luma(pixels: Pixels) -> Plane:
    """Grey or RGB (..., 1 or 3) -> BT.601 limited-range Y (...). With alpha, it is that of what shows."""
    pixels = flattened(pixels)
    shares = np.array(LUMA_SHARES if pixels.shape[-1] == 3 else (1,), np.float32)
    return pixels.astype(np.float32) @ (shares * (LUMA_RANGE / peak_of(pixels.dtype))) + np.float32(LUMA_BLACK)


def psnr(result: Pixels, truth: Pixels) -> float:
    """Peak signal-to-noise ratio in dB, over all the elements."""
    error = float(np.square(to_unit(result) - to_unit(truth)).mean())
    return -10 * math.log10(max(error, 10 ** (-MAX_PSNR / 10)))


def ssim(result: Pixels, truth: Pixels, data_range: float = 1.0) -> float:
    """Structural similarity of two (H, W) planes: Gaussian window, population covariance."""

    def local_mean(plane: Plane) -> Plane:
        blurred = cv2.GaussianBlur(plane, (2 * SSIM_RADIUS + 1,) * 2, SSIM_SIGMA, borderType=cv2.BORDER_REFLECT)
        return np.asarray(blurred, np.float32)

    a, b = to_unit(result), to_unit(truth)
    mean_a, mean_b = local_mean(a), local_mean(b)
    product, squares = mean_a * mean_b, mean_a * mean_a + mean_b * mean_b
    covariance, variances = local_mean(a * b) - product, local_mean(a * a + b * b) - squares
    c1, c2 = (0.01 * data_range) ** 2, (0.03 * data_range) ** 2
    similarity = (2 * product + c1) * (2 * covariance + c2) / ((squares + c1) * (variances + c2))
    return float(without_border(similarity, SSIM_RADIUS).mean())


def without_border(image: Pixels, border: int = BORDER) -> Pixels:
    """(H, W, ...) less its border, or all of it where nothing would be left."""
    height, width = image.shape[:2]
    return image[border : height - border, border : width - border] if min(height, width) > 2 * border else image


def scored_luma(view: Pixels, border: int = BORDER) -> Plane:
    """What the papers' protocol scores of a view (H, W, C)."""
    return luma(without_border(view, border))


def view_psnr(result: Pixels, truth: Pixels) -> float:
    """A view's Y PSNR by the papers' protocol."""
    return psnr(scored_luma(result), scored_luma(truth))


def rgb_psnr(result: Pixels, truth: Pixels, border: int = BORDER) -> float:
    """The same over R, G and B, with the result clipped to their range."""
    ours, real = (to_unit(flattened(without_border(view, border))) for view in (result, truth))
    return psnr(ours.clip(0, max(1, real.max())), real)
