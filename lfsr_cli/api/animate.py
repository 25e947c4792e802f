"""A looping animation."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Unpack

import numpy as np

from lfsr_cli import formats
from lfsr_cli.api.checks import check_range, destination
from lfsr_cli.errors import LfsrError
from lfsr_cli.lightfield import GridLike, Pixels, cast
from lfsr_cli.pipeline.options import Keywords, Options
from lfsr_cli.pipeline.pipeline import display_pipeline
from lfsr_cli.pipeline.reading import Source, as_field
from lfsr_cli.visuals.animation import PATHS, camera_path, encode_animation, views_between
from lfsr_cli.visuals.disparity import rough_disparity

LONGEST_SIDE = 1920
MAX_FRAMES = 600
MAX_FPS = 50  # browsers slow a faster GIF down to 10


def animate(
    field: Source,
    out: Path | str,
    *,
    path: str = "orbit",
    frames: int = 48,
    fps: int = 25,
    views: GridLike | None = None,
    **keywords: Unpack[Keywords],
) -> None:
    """Write a WebP, GIF or MP4 in which the camera orbits, or sweeps from side to side."""
    options = Options.of(keywords, views)
    field = as_field(field, options)
    file = destination(out, (".webp", ".gif", ".mp4"), options.overwrite, field)
    if path not in PATHS:
        raise LfsrError(f"there is no path '{path}'. Choose {' or '.join(PATHS)}.")
    check_range("--frames", frames, 2, MAX_FRAMES)
    check_range("--fps", fps, 1, MAX_FPS)
    pipeline = display_pipeline(field, replace(options, max_size=options.max_size or LONGEST_SIDE))
    points, order = np.unique(camera_path(path, frames, pipeline.upright_grid), axis=0, return_inverse=True)
    rendered: Iterable[tuple[int, Pixels]]
    # A network for one fixed grid cannot render between its views, so its grid is filled and then moved through.
    if pipeline.is_dense or pipeline.engine.model.grid:
        rig = pipeline.dense_rig()
        rendered = enumerate(views_between(rig, rough_disparity(rig), points))
    else:
        rendered = pipeline.render(points)
    screens = {index: cast(view, np.uint8) for index, view in rendered}
    loop = [screens[index] for index in order.ravel().tolist()]
    formats.save_file(
        file, encode_animation(loop, file.suffix.lower(), fps, field.profile), overwrite=options.overwrite
    )
