"""Backward warping of arrays, by OpenCV. An image is (H, W) or (H, W, C), and its edge repeats beyond it."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from lfsr_cli.lightfield import Floats, Pixels


def sample_at(image: Pixels, y: Floats, x: Floats, interpolation: int = cv2.INTER_LINEAR) -> Pixels:
    """The image at places (h, w)."""
    y, x = np.asarray(y, np.float32), np.asarray(x, np.float32)
    return cv2.remap(image, x, y, interpolation, borderMode=cv2.BORDER_REPLICATE).reshape(*y.shape, *image.shape[2:])


def warp_by_flow(
    image: Pixels, flow: tuple[Floats, Floats], interpolation: int = cv2.INTER_LINEAR, origin: ArrayLike = (0, 0)
) -> Pixels:
    """The image at each pixel plus its flow (h, w), down and across. The pixels start at `origin`."""
    (down, across), (top, left) = flow, np.asarray(origin, np.float32)
    y, x = (np.arange(side, dtype=np.float32) for side in down.shape)
    return sample_at(image, (y + top)[:, None] + down, (x + left) + across, interpolation)


def warp_by_disparity(
    image: Pixels, disparity: Floats, step: ArrayLike, interpolation: int = cv2.INTER_LINEAR, origin: ArrayLike = (0, 0)
) -> Pixels:
    """What the image, shot one `step` (y, x) away, shows of each pixel that has this disparity (h, w)."""
    down, across = -np.asarray(step, np.float32)
    return warp_by_flow(image, (down * disparity, across * disparity), interpolation, origin)


def translate(image: Pixels, down: float, across: float) -> Pixels:
    """The image at each pixel plus one shift, bicubically."""
    matrix, flags = np.array([[1, 0, across], [0, 1, down]]), cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    moved = cv2.warpAffine(image, matrix, image.shape[1::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return moved.reshape(image.shape)
