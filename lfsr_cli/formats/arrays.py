"""Light fields as arrays: which variable of a file holds the views, and what its axes and its name mean.

A variable may hold several scenes. `test.h5/scene_0` is then the path of the first.
"""

import re
from contextlib import suppress
from dataclasses import replace
from math import prod
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.lib import format as npy

from lfsr_cli.errors import LfsrError, listing
from lfsr_cli.formats.limits import MAX_ARRAY_SAMPLES, check_grid, check_size
from lfsr_cli.formats.mosaic_pairs import mosaic_pair, read_mosaic_pair
from lfsr_cli.formats.names import is_by_product
from lfsr_cli.formats.storage import is_file
from lfsr_cli.formats.stored import Stored
from lfsr_cli.formats.variables import ARRAY_SUFFIXES, WHOLE, Shape, Variable, Variables, variables_of
from lfsr_cli.formats.ycbcr import from_luma, from_ycbcr
from lfsr_cli.lightfield import Grid, LightField, Pixels, ViewStream, is_stack, views_shape

VARIABLE = "LF"
ALPHA_MARK = "has_alpha"  # without it, a .mat's fourth channel may be LFToolbox's weight
MAT_BYTES = 2**31 - 1024  # MATLAB loads no larger variable from a version 5 file
SCENE = re.compile(r"scene_([0-9]{1,9})")
LUMA_SCENES = "LFI", "LFI_ycbcr", "GT_Y"  # (scenes, rows, columns, H, W), in FS-GAF and its relatives
MOST_SCENES = 100_000


def file_of(path: Path) -> Path:
    """The file that holds this scene among others. Any other path is its own."""
    inside = SCENE.fullmatch(path.name) and path.parent.suffix.lower() in ARRAY_SUFFIXES and is_file(path.parent)
    return path.parent if inside else path


def scenes_of(path: Path) -> list[Path]:
    """Those in a file of several. Any other path stands for itself, and reading it says what is wrong with it."""
    if path.suffix.lower() in ARRAY_SUFFIXES and is_file(path):
        with suppress(LfsrError), variables_of(path) as variables:
            name = choose_variable(variables, path)
            if 1 < (count := scene_count(name, variables[name].shape)) <= MOST_SCENES:
                return [path / f"scene_{number}" for number in range(count)]
    return [path]


def may_hold_views(path: Path) -> bool:
    """False of camera poses or a depth map. Under a name such as `mask`, only views in colour count."""
    with suppress(LfsrError), variables_of(path) as variables:
        shapes = [variable.shape for variable in variables.values()]
        if mosaic_pair(variables) or (VARIABLE in variables and variables[VARIABLE].fields):
            return True
        if is_by_product(path):
            return any(len(shape) > 3 and shape[-1] in (3, 4) for shape in shapes)
        return VARIABLE in variables or any(len(shape) > 3 or is_stack(shape) for shape in shapes)
    return True


def choose_variable(variables: Variables, path: Path) -> str:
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


def holds_luma(name: str, shape: Shape) -> bool:
    return name in LUMA_SCENES and len(shape) == 5 and shape[-1] > 4


def scene_count(name: str, shape: Shape) -> int:
    """The length of a leading axis of scenes, or 0 without one."""
    return shape[0] if (len(shape) == 6 and shape[-1] <= 4) or holds_luma(name, shape) else 0


def read_array(path: Path, grid: Grid | None) -> Stored:
    file = file_of(path)
    layout = file.suffix.lower()[1:]
    with variables_of(file) as variables:
        if VARIABLE in variables and (fields := variables[VARIABLE].fields):  # as in the HCI benchmark's LF.mat
            variables = fields()
        if file == path and (pair := mosaic_pair(variables)):
            field, notes = read_mosaic_pair(pair, path, grid)
            return Stored(replace(from_luma(field), layout=layout, notes=notes))
        name = choose_variable(variables, file)
        variable = with_channels_last(one_scene(name, variables[name], path))
        stack = grid is None and is_stack(variable.shape)
        grid = (1, variable.shape[0]) if stack else grid
        shape = views_shape(variable.shape, grid, path)
        check_grid((shape[0], shape[1]), path)
        check_size((shape[2], shape[3]), f"each view of {path}")
        if layout != "npy" and prod(shape if variable.in_parts else variables[name].shape) > MAX_ARRAY_SAMPLES:
            raise LfsrError(f"{path} is past the limit of {MAX_ARRAY_SAMPLES:,} samples. Save it as .npy or as views.")
        views = variable.load(WHOLE).reshape(shape)[:, :: -1 if variable.backwards else 1]
    if not grid and len(variable.shape) == 4 and shape[0] > 1 and shape[1] == 3 and are_colour_planes(views):
        views, stack = views.transpose(4, 0, 2, 3, 1), True
    field = replace(LightField.of_every_channel(views, path, views.shape[:2]), layout=layout)
    field = field if ALPHA_MARK in variables else field.without_false_alpha(plenoptic=layout == "mat")
    if holds_luma(name, variables[name].shape):
        field = from_luma(field)
    elif "ycbcr" in name.lower() and field.channels == 3:
        field = from_ycbcr(field)
    return Stored.stack(field, "picture") if stack else Stored(field)


def one_scene(name: str, variable: Variable, path: Path) -> Variable:
    """The scene that the path names, or the only one."""
    count, file = scene_count(name, variable.shape), file_of(path)
    number = 0 if file == path else int(path.name.removeprefix("scene_"))
    if file == path and count > 1:
        raise LfsrError(f"{path} holds {count} light fields. Name one, such as {path / 'scene_0'}.")
    if file != path and number >= count:
        remedy = f"Name one from scene_0 to scene_{count - 1}" if count else "Name the file alone"
        raise LfsrError(f"{file} has no {path.name}. {remedy}.")
    if not count:
        return variable
    return variable._replace(shape=variable.shape[1:], load=lambda _: variable.load(slice(number, number + 1))[0])


def with_channels_last(variable: Variable) -> Variable:
    """BasicLFSR-plus keeps (3, rows, columns, H, W)."""
    shape = variable.shape
    if len(shape) != 5 or shape[0] != 3 or shape[1] != shape[2] or min(shape[3:]) <= max(shape[1], 4):
        return variable
    return variable._replace(shape=(*shape[1:], 3), load=lambda _: np.moveaxis(variable.load(WHOLE), 0, -1))


def are_colour_planes(views: Pixels) -> bool:
    """Whether grey (rows, 3, H, W, 1) are PyTorch's (views, 3, H, W). Views share a histogram, and colours do not."""
    levels = np.percentile(views[:, :, ::2, ::2, 0].astype(np.float32), np.arange(5, 100, 5), axis=(2, 3))
    down, across = (np.abs(np.diff(levels, axis=axis)).mean(0) for axis in (1, 2))
    return bool(across.max(1).min() > max(4 * down.mean(), 0.03 * levels.mean()))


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
