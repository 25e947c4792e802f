"""The named arrays in NumPy's .npy and .npz, MATLAB's .mat, and HDF5. Their shapes are known before they are loaded."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.lib import format as npy

from lfsr_cli.formats.limits import check_packing
from lfsr_cli.formats.storage import archive_of, open_file, reading
from lfsr_cli.lightfield import Pixels

ARRAY_SUFFIXES = {".npy", ".npz", ".mat", ".h5", ".hdf5"}
HCI_ATTRIBUTES = {"dH", "focalLength", "shift"}
WHOLE = slice(None)

Shape = tuple[int, ...]
Variables = dict[str, "Variable"]


class Variable(NamedTuple):
    shape: Shape
    load: Callable[[slice], Pixels]  # a part of its first axis
    in_parts: bool = False  # whether the rest then stays on disk
    backwards: bool = False  # its columns of views
    fields: Callable[[], Variables] | None = None  # of a struct or a group


@contextmanager
def variables_of(path: Path) -> Iterator[Variables]:
    """The file's arrays by name, none of them loaded yet."""
    suffix = path.suffix.lower()
    with reading(path), open_file(path) as file:
        if suffix == ".npy":
            load = partial(np.load, path, mmap_mode="r") if archive_of(path) is None else partial(np.load, file)
            yield {path.stem: loaded_whole(npy_shape(file), load)}
        elif suffix == ".npz":
            with np.load(file) as archive:
                for member in archive.zip.infolist():
                    check_packing(member, path)
                shapes = {name: npy_shape(archive.zip.open(f"{name}.npy")) for name in archive.files}
                yield {name: loaded_whole(shape, partial(archive.get, name)) for name, shape in shapes.items()}
        elif suffix == ".mat" and b"\x89HDF" not in file.read(516):
            from scipy.io import whosmat

            yield {name: mat_variable(file, name, shape, kind) for name, shape, kind in whosmat(file)}
        else:
            import h5py

            with h5py.File(file, "r") as root:
                yield hdf5_variables(root, suffix == ".mat")


def loaded_whole(shape: Shape, load: Callable[[], Pixels]) -> Variable:
    return Variable(shape, lambda part: load()[part])


def npy_shape(file: BinaryIO) -> Shape:
    shape = (npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0)(file)[0]
    file.seek(0)
    return shape


def mat_variable(file: BinaryIO, name: str, shape: Shape, kind: str) -> Variable:
    from scipy.io import loadmat

    def load() -> Pixels:
        return loadmat(file, variable_names=[name])[name]

    def fields() -> Variables:
        struct = load()[0, 0]
        return {field: Variable(struct[field].shape, struct[field].__getitem__) for field in struct.dtype.names or ()}

    return loaded_whole(shape, load)._replace(fields=fields if (kind, shape) == ("struct", (1, 1)) else None)


def hdf5_variables(group: Any, from_matlab: bool) -> Variables:
    import h5py

    variables = {}
    for name, item in group.items():
        if isinstance(item, h5py.Dataset):
            variables[name] = hdf5_variable(item, from_matlab)
        elif isinstance(item, h5py.Group) and name[0] != "#":  # under which MATLAB keeps the contents of cells
            variables[name] = Variable((), item.__getitem__, fields=partial(hdf5_variables, item, from_matlab))
    return variables


def hdf5_variable(dataset: Any, from_matlab: bool) -> Variable:
    """MATLAB stores the axes in reverse. The old HCI archive alone numbers its columns of views from the right."""
    if from_matlab:
        return Variable(dataset.shape[::-1], lambda part: dataset[..., part].T, in_parts=True)
    backwards = {*dataset.attrs, *dataset.file.attrs} >= HCI_ATTRIBUTES
    return Variable(dataset.shape, dataset.__getitem__, in_parts=True, backwards=backwards)
