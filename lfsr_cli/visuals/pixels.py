"""Small steps that several pictures share."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from lfsr_cli.lightfield import Floats, LightField, Pixels, cast, colours_of
from lfsr_cli.metrics import luma
from lfsr_cli.ops import icc
from lfsr_cli.ops.alpha import flattened, with_channels


def to_screen(pixels: Pixels) -> NDArray[np.uint8]:
    """(H, W, C) of any type -> (H, W, 3) of 8 bits, shown against white."""
    return with_channels(cast(flattened(pixels), np.uint8), 3)


def for_screen(field: LightField) -> LightField:
    """The views opaque and in sRGB, for a picture that holds neither alpha nor a profile."""

    def view(row: int, column: int) -> Pixels:
        return flattened(icc.converted(field.view(row, column), field.profile))

    return replace(field, channels=colours_of(field.channels), view=view, profile=None)


def luma_error(result: Pixels, truth: Pixels) -> Floats:
    """|Y − true Y| (H, W), in 8-bit levels."""
    return np.abs(luma(result) - luma(truth)) * 255


def error_limit(errors: Sequence[Floats]) -> float:
    """The top of a colour scale that all these errors share: all but the worst half per cent fit on it."""
    return max(2, math.ceil(max(np.percentile(error, 99.5) for error in errors)))
