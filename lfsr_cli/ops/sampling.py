"""Reading images between their pixels: the one primitive that takes the fastest library for its device."""

from collections.abc import Sequence

import cv2
import torch
import torch.nn.functional as F
from torch import Tensor

OPENCV_DEVICE = "cpu"
INTERPOLATIONS = {"nearest": cv2.INTER_NEAREST, "bilinear": cv2.INTER_LINEAR, "bicubic": cv2.INTER_CUBIC}
MOST_ROWS = 32_000  # OpenCV counts them in 16 bits


def sample(images: Sequence[Tensor], y: Tensor, x: Tensor, mode: str = "bilinear", *, planar: bool = True) -> Tensor:
    """S float32 images (B, H, W, C), each at its own pixel coordinates (S, B, ...) -> (C, S, B, ...).

    An image's edge repeats beyond it. Unless `planar`, the result is (S, B, ..., C). It passes on no gradient.
    """
    backend = sample_with_opencv if y.device.type == OPENCV_DEVICE else sample_with_torch
    return backend(images, y, x, mode, planar)


def sample_with_torch(images: Sequence[Tensor], y: Tensor, x: Tensor, mode: str, planar: bool) -> Tensor:
    batch, height, width, channels = images[0].shape
    grids = torch.stack([(x + 0.5).mul_(2 / width), (y + 0.5).mul_(2 / height)], -1).sub_(1)
    pairs = zip(images, grids.view(len(images), batch, -1, y.shape[-1], 2), strict=True)
    seen = torch.stack([F.grid_sample(image.movedim(3, 1), grid, mode, "border", False) for image, grid in pairs])
    return seen.view(len(images), batch, channels, *y.shape[2:]).movedim(2, 0 if planar else -1)


def sample_with_opencv(images: Sequence[Tensor], y: Tensor, x: Tensor, mode: str, planar: bool) -> Tensor:
    batch, channels, width = len(images[0]), images[0].shape[3], y.shape[-1]
    split = planar and channels > 1
    seen = y.new_empty((channels, *y.shape) if planar else (*y.shape, channels))
    rows, columns = (at.contiguous().numpy().reshape(len(images) * batch, -1, width) for at in (y, x))
    out = seen.numpy().reshape((channels, *rows.shape) if split else (*rows.shape, channels))
    for index, image in enumerate(image for several in images for image in several.numpy()):
        for start in range(0, rows.shape[1], MOST_ROWS):
            part = index, slice(start, start + MOST_ROWS)
            into = None if split else out[part]
            found = cv2.remap(image, columns[part], rows[part], INTERPOLATIONS[mode], into, cv2.BORDER_REPLICATE)
            if split:
                cv2.split(found, [plane[part] for plane in out])
    return seen
