"""How far each view is from the truth. It is found from the full-size views, before any compression."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lfsr_cli.lightfield import Grid, LightField, Pixels
from lfsr_cli.metrics import MAX_PSNR, view_psnr, without_border
from lfsr_cli.ops.scaling import shrink, shrunk
from lfsr_cli.pipeline.grids import spread
from lfsr_cli.visuals.pixels import error_limit, luma_error


@dataclass(frozen=True)
class Comparison:
    truth: LightField
    errors: LightField  # grey, with white at `limit`
    limit: float  # in 8-bit levels of Y
    psnr_by_view: NDArray[np.float64]
    is_input: NDArray[np.bool_]  # (rows, columns)


def compare(result: LightField, truth: LightField, side: int, inputs: Grid) -> Comparison:
    """For two fields of one grid, order and size, the result made from `inputs`. Pictures are at most `side` long."""

    def measure(place: Grid) -> tuple[float, float, Pixels]:
        ours, real = result.view(*place), truth.view(*place)
        error = luma_error(ours, real)
        return view_psnr(ours, real), error_limit([without_border(error)]), shrunk(error, side).astype(np.float16)

    with ThreadPoolExecutor() as pool:
        scores, limits, errors = zip(*pool.map(measure, np.ndindex(result.grid)), strict=True)
    psnr_by_view, limit = np.reshape(scores, result.grid), max(limits)

    def error_map(row: int, column: int) -> Pixels:
        return errors[row * result.grid[1] + column][..., None].astype(np.float32) / limit

    small = shrink(truth, side)
    maps = LightField(small.grid, small.size, 1, np.dtype(np.float32), error_map)
    return Comparison(small, maps, limit, psnr_by_view, _is_input(psnr_by_view, inputs))


def _is_input(psnr_by_view: NDArray[np.float64], inputs: Grid) -> NDArray[np.bool_]:
    """Of a result that came finished, the views that are exact or, failing those, the corners, as `eval` assumes."""
    is_input = np.zeros(psnr_by_view.shape, bool)
    if inputs == is_input.shape:
        if (exact := psnr_by_view >= MAX_PSNR).any() and not exact.all():
            return exact
        inputs = min(inputs[0], 2), min(inputs[1], 2)
    is_input[np.ix_(*map(spread, inputs, is_input.shape))] = inputs != is_input.shape
    return is_input
