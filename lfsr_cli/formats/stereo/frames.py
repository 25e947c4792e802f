"""One picture that holds a row of frames -> that row."""

import re
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from lfsr_cli.formats.codecs.header import Header
from lfsr_cli.formats.limits import check_size
from lfsr_cli.formats.stereo.cutting import Cut, cut_frames, equal_parts
from lfsr_cli.lightfield import FirstView, Grid, LightField, Pixels, dimensions
from lfsr_cli.ops.scaling import resized

CROSSED_SUFFIXES = {".jps", ".pns"}
SQUEEZED = re.compile(r"(?<![a-z])(h|half)[ ._-]?(sbs|ou|tab)(?![a-z])", re.IGNORECASE)  # as made for 3D televisions


def read_frames(path: Path, header: Header, image: Pixels, grid: Grid | None) -> LightField | None:
    """None if it shows no frames, or not as many as the `grid`."""
    crossed = path.suffix.lower() in CROSSED_SUFFIXES
    cut = cut_frames(image, stated=crossed or grid is not None)
    if cut is None and crossed:
        cut = Cut(equal_parts(image, 2), "side-by-side")
    if cut is None or (grid and sorted(grid) != [1, len(cut.views)]):
        return None
    views, warp = cut.views[::-1] if crossed else cut.views, cut.first.warp
    if SQUEEZED.search(path.stem) and len(views) == 2:
        down, across = (2, 1) if cut.layout == "over-under" else (1, 2)
        size, warp = np.multiply(views[0].shape[:2], (down, across)).tolist(), np.diag([across, down, 1]) @ warp
        views = [resized(np.ascontiguousarray(view), tuple(size), cv2.INTER_CUBIC) for view in views]
    check_size(views[0].shape[:2], f"each view of {path}")
    grid = grid or (1, len(views))
    field = LightField.of_every_channel(np.stack(views), path, grid)
    note = f"Cut {path.name} into {len(views)} views of {dimensions(field.size)}."
    # Nothing but the pictures tells a parallel pair from a crossed one.
    ordered = crossed or len(views) > 2
    first = FirstView(len(views) - 1 if crossed else 0, warp)
    return replace(
        field, layout=cut.layout, ordered=ordered, notes=(note,), profile=header.profile, first=first
    ).without_false_alpha()
