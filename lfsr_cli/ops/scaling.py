"""Scaling pictures down, so that their longer side is at most `side`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import cv2

from lfsr_cli.lightfield import LightField, Pixels, Size
from lfsr_cli.ops.alpha import resampled


def size_within(size: Sequence[int], side: int) -> Size:
    scale = min(1, side / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def shrunk(image: Pixels, side: int) -> Pixels:
    return scaled_to(image, size_within(image.shape[:2], side))


def resized(image: Pixels, size: Size, interpolation: int) -> Pixels:
    small = resampled(image, lambda pixels: cv2.resize(pixels, size[::-1], interpolation=interpolation))
    return small.reshape(*size, *image.shape[2:])


@dataclass(frozen=True)
class Reducible:
    """A light field's `view`, where the decoder has less work with a smaller picture."""

    decode: Callable[[int, int, int | None], Pixels]  # (row, column, the least longer side) -> the view, or larger

    def __call__(self, row: int, column: int) -> Pixels:
        return self.decode(row, column, None)


def view_from(field: LightField, row: int, column: int, side: int) -> Pixels:
    """A view from which to scale down to `side`: the cheapest that is no smaller."""
    return field.view.decode(row, column, side) if isinstance(field.view, Reducible) else field.view(row, column)


def scaled_to(image: Pixels, size: Size) -> Pixels:
    return image if size == image.shape[:2] else resized(image, size, cv2.INTER_AREA)


def shrink(field: LightField, side: int) -> LightField:
    size = size_within(field.size, side)
    return replace(field, size=size, view=lambda r, c: scaled_to(view_from(field, r, c, side), size))
