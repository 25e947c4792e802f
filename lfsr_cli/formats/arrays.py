"""Light fields as arrays: NumPy's .npy, MATLAB's .mat, and the .h5 of the old HCI archive."""

from dataclasses import replace
from math import prod
from pathlib import Path
from typing import BinaryIO

import numpy as np

from lfsr_cli.errors import LfsrError
from lfsr_cli.formats.images import reading
from lfsr_cli.formats.limits import MAX_ARRAY_SAMPLES, check_grid, check_size
from lfsr_cli.lightfield import Grid, LightField, Pixels, ViewStream, views_shape

ARRAY_SUFFIXES = {".npy", ".mat", ".h5", ".hdf5"}
VARIABLE = "LF"
MAT_BYTES = 2**31 - 1024  # MATLAB loads no larger variable from a version 5 file

Shape = tuple[int, ...]


def read_array(path: Path, grid: Grid | None) -> LightField:
    suffix = path.suffix.lower()
    with reading(path):
        stored = np.load(path, mmap_mode="r") if suffix == ".npy" else load_variable(path, grid)
        check_shape(stored.shape, grid, path)
    field = LightField.from_array(stored, path, grid)
    return replace(field, view=lambda r, c: np.array(field.view(r, c), order="C"), layout=suffix[1:])


def load_variable(path: Path, grid: Grid | None) -> Pixels:
    import h5py

    def choose(shapes: dict[str, Shape]) -> str:
        names = [VARIABLE] if VARIABLE in shapes else [name for name, shape in shapes.items() if len(shape) > 3]
        if len(names) != 1:
            held = ", ".join(shapes) or "nothing"
            raise LfsrError(f"{path} has no variable {VARIABLE}; it holds {held}. Save the views under that name.")
        check_shape(shapes[names[0]], grid, path)
        if prod(shapes[names[0]]) > MAX_ARRAY_SAMPLES:
            raise LfsrError(f"{path} is past the limit of {MAX_ARRAY_SAMPLES:,} samples. Save it as .npy or as views.")
        return names[0]

    if not h5py.is_hdf5(path):
        from scipy.io import loadmat, whosmat

        name = choose({name: shape for name, shape, _ in whosmat(path)})
        return loadmat(path, variable_names=[name])[name]
    with h5py.File(path, "r") as file:
        datasets = {name: item for name, item in file.items() if isinstance(item, h5py.Dataset)}
        if path.suffix.lower() == ".mat":  # version 7.3 stores the axes in reverse
            return datasets[choose({name: item.shape[::-1] for name, item in datasets.items()})][()].T
        views = datasets[choose({name: item.shape for name, item in datasets.items()})][()]
        return views.reshape(views_shape(views.shape, grid, path))[:, ::-1]  # HCI's columns run backwards


def check_shape(shape: Shape, grid: Grid | None, path: Path) -> None:
    full = views_shape(shape, grid, path)
    check_grid((full[0], full[1]), path)
    check_size((full[2], full[3]), f"each view of {path}")


def stored_shape(stream: ViewStream) -> Shape:
    return (*stream.grid, *stream.size, stream.channels)


def write_npy(stream: ViewStream, file: BinaryIO) -> None:
    """Each view goes to its place in the file as it arrives, so memory does not grow with the grid."""
    header = {"descr": stream.dtype.str, "fortran_order": False, "shape": stored_shape(stream)}
    np.lib.format.write_array_header_1_0(file, header)
    start = file.tell()
    for row, column, pixels in stream.views:
        file.seek(start + (row * stream.grid[1] + column) * pixels.nbytes)
        file.write(pixels.tobytes())


def write_mat(stream: ViewStream, file: BinaryIO) -> None:
    from scipy.io import savemat

    views = np.empty(stored_shape(stream), stream.dtype)
    for row, column, pixels in stream.views:
        views[row, column] = pixels
    savemat(file, {VARIABLE: views})
