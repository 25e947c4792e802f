"""Reading and writing light fields, for every command and for Python alike."""

from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lfsr_cli import formats
from lfsr_cli.arrangement import arranged, placed
from lfsr_cli.errors import LfsrError
from lfsr_cli.lightfield import Grid, LightField, ViewStream, is_stack, to_grid

Source = LightField | str | PathLike[str] | ArrayLike


def read(
    path: str | PathLike[str],
    *,
    layout: str | None = None,
    grid: Grid | None = None,
    order: str | None = None,
    allow_unrelated: bool = False,
) -> LightField:
    """Open a folder or a zip of views, a MacPI, a mosaic, a quilt, a TIFF stack, or a .npy, .npz, .mat or .h5 file.

    `layout`, `grid` and `order` are found from names and pixels unless given. Pictures whose names give no places are
    refused if they seem to show different scenes, unless `grid` or `allow_unrelated` is given.
    """
    path = Path(path).expanduser()
    for name, value, choices in (("layout", layout, formats.LAYOUTS), ("order", order, formats.ORDERS)):
        if value not in (None, *choices):
            raise LfsrError(f"there is no {name} '{value}'. Choose from {', '.join(choices)}.")
    if grid:
        grid = to_grid(grid)
        formats.check_grid(grid, path)
    return arranged(formats.read_stored(path, layout, grid), grid, order, allow_unrelated)


def as_field(source: Source, allow_unrelated: bool = False) -> LightField:
    """A light field, or the one at a path or in an array."""
    if isinstance(source, LightField):
        return source
    if isinstance(source, str | PathLike):
        return read(source, allow_unrelated=allow_unrelated)
    if is_stack((array := np.asarray(source)).shape):
        row = LightField.from_array(array, grid=(1, len(array)))
        return arranged(formats.Stored.stack(row, "picture"), allow_unrelated=allow_unrelated)
    return LightField.from_array(array)


def write(field: Source | ViewStream, out: str | PathLike[str], **options: Any) -> formats.Written:
    """Write a light field, or a stream of views. The options are those of `formats.write`, such as `to`."""
    return formats.write(field if isinstance(field, ViewStream) else placed(as_field(field)), out, **options)
