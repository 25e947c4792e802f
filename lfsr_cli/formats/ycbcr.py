"""Views that are stored as BT.601 Y, Cb and Cr, or as Y alone."""

from dataclasses import replace

import numpy as np

from lfsr_cli.lightfield import LightField, Pixels, cast
from lfsr_cli.metrics import LUMA_BLACK, LUMA_RANGE, LUMA_SHARES

CHROMA_RANGE = 224 / 255
ROUNDING = 1e-5


def as_grey(limited: Pixels) -> Pixels:
    """Limited-range Y -> the grey that has this very Y. It is float and is not clipped, so no score changes."""
    grey = (cast(limited, np.float32) - LUMA_BLACK) / LUMA_RANGE
    return np.where(np.abs(grey - 1) < ROUNDING, 1, grey)  # or white would pass for a highlight


def from_luma(field: LightField) -> LightField:
    return replace(field, dtype=np.dtype(np.float32), view=lambda *place: as_grey(field.view(*place)), profile=None)


def from_ycbcr(field: LightField) -> LightField:
    """BT.601 -> RGB. MATLAB's Y runs from 16 to 235; OpenCV and Pillow use the whole range."""
    centre = field.view(field.grid[0] // 2, field.grid[1] // 2)
    y, cb, cr = np.moveaxis(cast(centre, np.float32), 2, 0)
    if max(cb.std(), cr.std()) > 0.5 * y.std() and np.corrcoef([y.ravel(), cb.ravel(), cr.ravel()]).min() > 0.8:
        return field  # three channels that rise and fall together are RGB, whatever their name
    limited = y.min() > LUMA_BLACK - 0.01 and y.max() < LUMA_BLACK + LUMA_RANGE + 0.01
    shares = np.array(LUMA_SHARES)
    to_ycbcr = np.array([shares, *((np.eye(3)[own] - shares) / (2 - 2 * shares[own]) for own in (2, 0))])
    to_rgb = np.linalg.inv(to_ycbcr * [[LUMA_RANGE], [CHROMA_RANGE], [CHROMA_RANGE]] if limited else to_ycbcr)
    zero = np.array([LUMA_BLACK * limited, 128 / 255, 128 / 255])

    def view(row: int, column: int) -> Pixels:
        rgb = (cast(field.view(row, column), np.float32) - zero) @ to_rgb.T
        return cast(rgb.clip(0, 1).astype(np.float32), field.dtype)

    return replace(field, view=view)
