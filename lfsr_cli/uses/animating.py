"""A looping animation."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from lfsr_cli import formats
from lfsr_cli.errors import LfsrError
from lfsr_cli.files import Source, as_field
from lfsr_cli.lightfield import Pixels, cast
from lfsr_cli.uses.checks import check_range, destination
from lfsr_cli.uses.subject import Subject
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
    overwrite: bool = False,
    **options: Any,
) -> None:
    """Write a WebP, GIF or MP4 in which the camera orbits, or sweeps from side to side.

    The options are the fields of `Subject`.
    """
    field = as_field(field, options.get("allow_unrelated", False))
    file = destination(out, (".webp", ".gif", ".mp4"), overwrite, field)
    if path not in PATHS:
        raise LfsrError(f"there is no path '{path}'. Choose {' or '.join(PATHS)}.")
    check_range("--frames", frames, 2, MAX_FRAMES)
    check_range("--fps", fps, 1, MAX_FPS)
    subject = Subject(field, **options)
    subject.max_size = subject.max_size or LONGEST_SIDE
    points, order = np.unique(camera_path(path, frames, subject.grid), axis=0, return_inverse=True)
    views: Iterable[tuple[int, Pixels]]
    # A network for one fixed grid cannot render between its views, so its grid is filled and then moved through.
    if subject.is_dense or subject.engine.model.grid:
        rig = subject.dense()
        views = enumerate(views_between(rig, rough_disparity(rig), points))
    else:
        views = subject.render(points)
    screens = {index: cast(view, np.uint8) for index, view in views}
    loop = [screens[index] for index in order.ravel().tolist()]
    formats.save_file(file, encode_animation(loop, file.suffix.lower(), fps, field.profile), overwrite=overwrite)
