"""A looping animation in which the camera moves and one point stays still."""

from dataclasses import replace
from pathlib import Path
from typing import Unpack

import numpy as np

from lfsr_cli import formats
from lfsr_cli.api.checks import check_range, destination
from lfsr_cli.api.holding import check_hold, interpolated, is_outside, rendered, swung
from lfsr_cli.errors import LfsrError
from lfsr_cli.formats.loops import LOOP_SUFFIXES, encode_loop
from lfsr_cli.lightfield import Floats, GridLike, Size, cast
from lfsr_cli.pipeline.options import Keywords, Options
from lfsr_cli.pipeline.pipeline import Pipeline, display_pipeline
from lfsr_cli.pipeline.reading import Source, as_field
from lfsr_cli.visuals.animation import PATHS, camera_path
from lfsr_cli.visuals.disparity import disparity_range, rough_disparity

LONGER_SIDE, SHORTER_SIDE = 1920, 1080
GIF_SIDE = 800  # a loop of 1080p would be too heavy to send
MAX_FRAMES = 600
MAX_FPS, MAX_GIF_FPS = 120, 50  # browsers slow a faster GIF down to 10
WIDEST_STEP = 4  # pixels of parallax between a rail's neighbours, past which blending them leaves ghosts


def animate(
    field: Source,
    out: Path | str,
    *,
    path: str = "orbit",
    frames: int = 48,
    fps: int = 25,
    views: GridLike | None = None,
    **keywords: Unpack[Keywords],
) -> formats.Written:
    """Write a WebP, GIF or MP4 in which the camera orbits, or sweeps from side to side, over `swing` baselines.

    The pixel `at` (x, y) of the first view stays still, or else the main subject.
    """
    options = Options.of(keywords, views)
    field = as_field(field, options)
    file = destination(out, LOOP_SUFFIXES, options.overwrite, field)
    suffix = file.suffix.lower()
    if path not in PATHS:
        raise LfsrError(f"there is no path '{path}'. Choose {' or '.join(PATHS)}.")
    check_range("--frames", frames, 2, MAX_FRAMES)
    check_range("--fps", fps, 1, MAX_GIF_FPS if suffix == ".gif" else MAX_FPS)
    check_hold(field, options)
    pipeline = display_pipeline(field, replace(options, max_size=options.max_size or _usual_side(field.size, suffix)))
    stops, order = np.unique(camera_path(path, frames, pipeline.upright_grid), axis=0, return_inverse=True)
    viewpoints = swung(pipeline.rig, stops, options.swing)
    held = (rendered if _needs_model(pipeline, viewpoints) else interpolated)(pipeline, viewpoints)
    # 4:2:0 video needs even sides, and a repeated line would be an invented one.
    height, width = (side - side % 2 * (suffix == ".mp4") for side in held.size)
    if not height or not width:
        raise LfsrError(f"the views of {field.name} are too small for a video. Write a .gif or a .webp.")
    pictures = {index: cast(view[:height, :width], np.uint8) for _, index, view in held.views}
    data = encode_loop(
        [pictures[index] for index in range(len(stops))], order.ravel().tolist(), suffix, fps, field.profile
    )
    formats.save_file(file, data, overwrite=options.overwrite)
    return formats.Written.of(replace(held, size=(height, width)), file, [file], [])


def _usual_side(size: Size, suffix: str) -> int:
    """The views' longer side at 1080p, upright or not."""
    return GIF_SIDE if suffix == ".gif" else min(LONGER_SIDE, round(SHORTER_SIDE * max(size) / min(size)))


def _needs_model(pipeline: Pipeline, viewpoints: Floats) -> bool:
    if is_outside(viewpoints):
        return True
    if not pipeline.is_dense:  # a network for one fixed grid cannot render between its views, so that grid is filled
        return pipeline.engine.model.grid is None
    return min(pipeline.grid) == 1 and np.ptp(disparity_range(rough_disparity(pipeline.rig))) > WIDEST_STEP
