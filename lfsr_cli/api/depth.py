"""The central view's disparity."""

from pathlib import Path
from typing import Unpack

import cv2
import numpy as np

from lfsr_cli import formats
from lfsr_cli.api.checks import destination
from lfsr_cli.lightfield import Floats, GridLike, as_text
from lfsr_cli.pipeline.options import Keywords, Options
from lfsr_cli.pipeline.pipeline import Pipeline, display_pipeline
from lfsr_cli.pipeline.reading import Source, as_field
from lfsr_cli.pipeline.tensors import tensor_for_tensor
from lfsr_cli.synthesis import disparity_map
from lfsr_cli.visuals.figures import depth_figure
from lfsr_cli.visuals.sheet import FIGURE_SUFFIXES

AGREEMENT = 1.0  # pixels across the whole grid, within which two estimates are of one surface


@tensor_for_tensor
def depth(
    field: Source,
    out: Path | str | None = None,
    *,
    picture: Path | str | None = None,
    views: GridLike | None = None,
    **keywords: Unpack[Keywords],
) -> Floats:
    """The central view's disparity (H, W), in pixels between the dense grid's neighbouring views; larger is nearer.

    `out` is a PFM file, and `picture` a colour figure with a scale.
    """
    options = Options.of(keywords, views)
    field = as_field(field, options)
    path = None if out is None else destination(out, (".pfm",), options.overwrite, field)
    figure = None if picture is None else destination(picture, FIGURE_SUFFIXES, options.overwrite, field)
    pipeline = display_pipeline(field, options)
    disparity = central_disparity(pipeline)
    options.note(f"disparity is in pixels between neighbouring views of a {as_text(pipeline.upright_grid)} grid")
    if figure:
        formats.save_file(
            figure, depth_figure(field.name, disparity).encode(figure.suffix), overwrite=options.overwrite
        )
    if path:
        formats.save_file(path, cv2.imencode(".pfm", disparity)[1].tobytes(), overwrite=options.overwrite)
    return disparity


def central_disparity(pipeline: Pipeline) -> Floats:
    """The cells that meet at the centre see it past every occluder; the corners' longer baseline is more exact."""
    dense = pipeline.is_dense
    rows, columns = (_around_centre(side, dense) for side in pipeline.rig.field.grid)
    disparity = _disparity_among(pipeline, rows, columns)
    if max(pipeline.rig.field.grid) == 2:
        return disparity
    ends = [
        sorted({near[0], near[-1]} if dense else {0, side - 1})
        for near, side in zip((rows, columns), pipeline.rig.field.grid, strict=True)
    ]
    wide = _disparity_among(pipeline, *ends)
    agree = np.abs(wide - disparity) * (max(pipeline.upright_grid) - 1) < AGREEMENT
    return np.where(agree, (wide + disparity) / 2, disparity)


def _around_centre(side: int, dense: bool) -> list[int]:
    """Evenly spaced views along an axis: the central one and the outermost, or the two beside the centre."""
    centre = side // 2
    if side % 2 == 0 and not dense:
        return [centre - 1, centre]
    reach = side - 1 - centre
    return sorted({centre - reach, centre, centre + reach})


def _disparity_among(pipeline: Pipeline, rows: list[int], columns: list[int]) -> Floats:
    """The model's disparity in the middle of these input views, in steps of the dense grid."""
    rig = pipeline.rig
    part = rig.select(rows, columns)
    axis, indices = (1, columns) if len(columns) > 1 else (0, rows)
    # The model measures across a cell's longer side, and the result is across a step of the columns.
    cell_width = np.diff(part.cell(0, 0).cameras.positions.reshape(2, 2, 2)[..., axis], axis=axis).mean()
    spanned = pipeline.upright_grid[axis] - 2 * pipeline.options.margin - 1
    steps = (indices[1] - indices[0]) * spanned / (rig.field.grid[axis] - 1)
    return disparity_map(part, (0.5, 0.5), pipeline.engine) * float(cell_width / steps)
