"""From a path or an array to a light field, for every command and for Python alike."""

from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from lfsr_cli import formats
from lfsr_cli.errors import LfsrError
from lfsr_cli.lightfield import GridLike, LightField, is_stack, to_grid
from lfsr_cli.pipeline.arrangement import arranged
from lfsr_cli.pipeline.options import Options
from lfsr_cli.pipeline.tensors import is_tensor, to_array

Source = LightField | str | PathLike[str] | ArrayLike


def read(
    path: str | PathLike[str],
    *,
    layout: str | None = None,
    grid: GridLike | None = None,
    order: str | None = None,
    allow_unrelated: bool = False,
) -> LightField:
    """Open a folder or a zip of views, a MacPI, a mosaic, a quilt, a TIFF stack, or a .npy, .npz, .mat or .h5 file.

    Or, as one row: an MPO, a spatial HEIC, a stereo pair, card or film strip, an animation, or a short video.

    `layout`, `grid` and `order` are found from names and pixels unless given. Pictures whose names give no places are
    refused if they seem to show different scenes, unless `grid` or `allow_unrelated` is given.
    """
    path = Path(path).expanduser()
    for name, value, choices in (("layout", layout, formats.LAYOUTS), ("order", order, formats.ORDERS)):
        if value not in (None, *choices):
            raise LfsrError(f"there is no {name} '{value}'. Choose from {', '.join(choices)}.")
    if stated := to_grid(grid) if grid else None:
        formats.check_grid(stated, path)
    return arranged(formats.read_stored(path, layout, stated), stated, order, allow_unrelated)


def source_path(source: Source) -> Path | None:
    """Where a source lies on disk, without reading it."""
    if isinstance(source, LightField):
        return source.source
    return Path(source).expanduser() if isinstance(source, str | PathLike) else None


def as_field(source: Source, options: Options) -> LightField:
    """A light field, or the one at a path or in an array. What was found in reading it is noted."""
    if isinstance(source, LightField):
        return source
    grid, order, lenient = options.grid, options.order, options.allow_unrelated
    source = to_array(source, grid) if is_tensor(source) else source
    if isinstance(source, str | PathLike):
        field = read(source, layout=options.layout, grid=grid, order=order, allow_unrelated=lenient)
    elif is_stack((array := np.asarray(source)).shape):
        row = LightField.from_array(array, grid=(1, len(array)))
        field = arranged(formats.Stored.stack(row, "picture"), grid, order, lenient)
    else:
        field = LightField.from_array(array, grid=None if options.rig and array.ndim == 5 else grid)
    for text in field.notes:
        options.note(text)
    return field
