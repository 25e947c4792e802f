"""Scaling pictures down, so that their longer side is at most `side`."""

from collections.abc import Sequence
from dataclasses import replace

import cv2

from lfsr_cli.lightfield import LightField, Pixels, Size
from lfsr_cli.ops.alpha import resampled


def size_within(size: Sequence[int], side: int) -> Size:
    scale = min(1, side / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def shrunk(image: Pixels, side: int) -> Pixels:
    size = size_within(image.shape[:2], side)
    if size == image.shape[:2]:
        return image
    return resized(image, size, cv2.INTER_AREA)


def resized(image: Pixels, size: Size, interpolation: int) -> Pixels:
    small = resampled(image, lambda pixels: cv2.resize(pixels, size[::-1], interpolation=interpolation))
    return small.reshape(*size, *image.shape[2:])


def shrink(field: LightField, side: int) -> LightField:
    return replace(field, size=size_within(field.size, side), view=lambda r, c: shrunk(field.view(r, c), side))
