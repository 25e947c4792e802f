"""Light fields as arrays: NumPy's .npy and .npz, MATLAB's .mat, and HDF5."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from math import prod
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.lib import format as npy

from lfsr_cli.errors import LfsrError, listing
from lfsr_cli.formats.limits import MAX_ARRAY_SAMPLES, check_grid, check_packing, check_size
from lfsr_cli.formats.names import is_by_product
from lfsr_cli.formats.storage import archive_of, open_file, reading
from lfsr_cli.formats.stored import Stored
from lfsr_cli.lightfield import Grid, LightField, Pixels, ViewStream, cast, is_stack, views_shape
from lfsr_cli.metrics import LUMA_BLACK, LUMA_RANGE, LUMA_SHARES

ARRAY_SUFFIXES = {".npy", ".npz", ".mat", ".h5", ".hdf5"}
VARIABLE = "LF"
ALPHA_MARK = "has_alpha"  # without it, a .mat's fourth channel may be LFToolbox's weight
HCI_ATTRIBUTES = {"dH", "focalLength", "shift"}
MAT_BYTES = 2**31 - 1024  # MATLAB loads no larger variable from a version 5 file
CHROMA_RANGE = 224 / 255

Shape = tuple[int, ...]


class Variable(NamedTuple):
    shape: Shape
    load: Callable[[], Pixels]
    backwards: bool = False  # its columns of views


@contextmanager
def variables_of(path: Path) -> Iterator[dict[str, Variable]]:
    """The file's arrays by name, none of them loaded yet."""
    suffix = path.suffix.lower()
    with reading(path), open_file(path) as file:
        if suffix == ".npy":
            load = partial(np.load, path, mmap_mode="r") if archive_of(path) is None else partial(np.load, file)
            yield {path.stem: Variable(npy_shape(file), load)}
        elif suffix == ".npz":
            with np.load(file) as archive:
                for member in archive.zip.infolist():
                    check_packing(member, path)
                shapes = {name: npy_shape(archive.zip.open(f"{name}.npy")) for name in archive.files}
                yield {name: Variable(shape, partial(archive.get, name)) for name, shape in shapes.items()}
        elif suffix == ".mat" and b"\x89HDF" not in file.read(516):
            from scipy.io import loadmat, whosmat

            def load_mat(name: str) -> Pixels:
                return loadmat(file, variable_names=[name])[name]

            yield {name: Variable(shape, partial(load_mat, name)) for name, shape, _ in whosmat(file)}
        else:
            import h5py

            with h5py.File(file, "r") as root:
                datasets = {name: item for name, item in root.items() if isinstance(item, h5py.Dataset)}
                yield {name: hdf5_variable(item, suffix == ".mat") for name, item in datasets.items()}


def npy_shape(file: BinaryIO) -> Shape:
    shape = (npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0)(file)[0]
    file.seek(0)
    return shape


def hdf5_variable(dataset: Any, from_matlab: bool) -> Variable:
    """MATLAB stores the axes in reverse. The old HCI archive alone numbers its columns of views from the right."""
    if from_matlab:
        return Variable(dataset.shape[::-1], lambda: dataset[()].T)
    return Variable(dataset.shape, lambda: dataset[()], {*dataset.attrs, *dataset.file.attrs} >= HCI_ATTRIBUTES)


def may_hold_views(path: Path) -> bool:
    """False of camera poses or a depth map. Under a name such as `mask`, only views in colour count."""
    with suppress(LfsrError), variables_of(path) as variables:
        shapes = [variable.shape for variable in variables.values()]
        if is_by_product(path):
            return any(len(shape) > 3 and shape[-1] in (3, 4) for shape in shapes)
        return VARIABLE in variables or any(len(shape) > 3 or is_stack(shape) for shape in shapes)
    return True


def choose_variable(variables: dict[str, Variable], path: Path) -> str:
    grids = [name for name, variable in variables.items() if len(variable.shape) > 3]
    for names in (
        list(variables) if path.suffix.lower() == ".npy" else [VARIABLE] * (VARIABLE in variables),
        grids or [name for name, variable in variables.items() if is_stack(variable.shape)],
        [name for name in grids if name.upper() == VARIABLE],
        [name for name in grids if not is_by_product(Path(name))],
    ):
        if len(names) == 1:
            return names[0]
    held = listing(list(variables)) or "nothing"
    raise LfsrError(f"{path} has no variable {VARIABLE}; it holds {held}. Save the views under that name.")


def read_array(path: Path, grid: Grid | None) -> Stored:
    layout = path.suffix.lower()[1:]
    with variables_of(path) as variables:
        variable = variables[name := choose_variable(variables, path)]
        stack = grid is None and is_stack(variable.shape)
        grid = (1, variable.shape[0]) if stack else grid
        shape = views_shape(variable.shape, grid, path)
        check_grid((shape[0], shape[1]), path)
        check_size((shape[2], shape[3]), f"each view of {path}")
        if layout != "npy" and prod(shape) > MAX_ARRAY_SAMPLES:
            raise LfsrError(f"{path} is past the limit of {MAX_ARRAY_SAMPLES:,} samples. Save it as .npy or as views.")
        views = variable.load().reshape(shape)[:, :: -1 if variable.backwards else 1]
    if not grid and len(variable.shape) == 4 and shape[0] > 1 and shape[1] == 3 and are_colour_planes(views):
        views, stack = views.transpose(4, 0, 2, 3, 1), True
    field = replace(LightField.of_every_channel(views, path, views.shape[:2]), layout=layout)
    field = field if ALPHA_MARK in variables else field.without_false_alpha(plenoptic=layout == "mat")
    field = from_ycbcr(field) if "ycbcr" in name.lower() and field.channels == 3 else field
    return Stored.stack(field, "picture") if stack else Stored(field)


def are_colour_planes(views: Pixels) -> bool:
    """Whether grey (rows, 3, H, W, 1) are PyTorch's (views, 3, H, W). Views share a histogram, and colours do not."""
    levels = np.percentile(views[:, :, ::2, ::2, 0].astype(np.float32), np.arange(5, 100, 5), axis=(2, 3))
    down, across = (np.abs(np.diff(levels, axis=axis)).mean(0) for axis in (1, 2))
    return bool(across.max(1).min() > max(4 * down.mean(), 0.03 * levels.mean()))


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


def stored_shape(stream: ViewStream) -> Shape:
    return (*stream.grid, *stream.size, stream.channels)


def write_npy(stream: ViewStream, file: BinaryIO) -> None:
    """Each view goes to its place in the file as it arrives, so memory does not grow with the grid."""
    header = {"descr": stream.dtype.str, "fortran_order": False, "shape": stored_shape(stream)}
    npy.write_array_header_1_0(file, header)
    start = file.tell()
    for row, column, pixels in stream.views:
        file.seek(start + (row * stream.grid[1] + column) * pixels.nbytes)
        file.write(pixels.tobytes())


def write_mat(stream: ViewStream, file: BinaryIO) -> None:
    from scipy.io import savemat

    savemat(file, {VARIABLE: stream.array()} | ({ALPHA_MARK: np.True_} if stream.channels in (2, 4) else {}))
