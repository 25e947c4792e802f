"""The files of DistgASR and BasicLFSR: a mosaic of the inputs' Y beside one of the true views' Y."""

from pathlib import Path

import numpy as np

from lfsr_cli.errors import LfsrError
from lfsr_cli.formats.detect import LARGEST_SIDE, Packing, detect_packing
from lfsr_cli.formats.limits import MAX_IMAGE_PIXELS, check_grid, check_size
from lfsr_cli.formats.packed import as_views
from lfsr_cli.formats.variables import WHOLE, Variable, Variables
from lfsr_cli.lightfield import Grid, LightField, Pixels, as_text, cast, dimensions, pixel_type

NAMES = ("data", "label"), ("Lr_SAI_y", "Hr_SAI_y")
USUAL_TASK = "--views 7x7 --inputs 2x2"


def mosaic_pair(variables: Variables) -> list[Variable]:
    """The inputs and the truth, or nothing."""
    pairs = ([variables[name] for name in names] for names in NAMES if variables.keys() >= {*names})
    return next((pair for pair in pairs if all(len(each.shape) == 2 and min(each.shape) > 4 for each in pair)), [])


def read_mosaic_pair(pair: list[Variable], path: Path, grid: Grid | None) -> tuple[LightField, tuple[str, ...]]:
    """The true views, still as Y, and a note if the file was made for another task than the usual one."""
    for variable in pair:
        check_size((variable.shape[0], variable.shape[1]), path, MAX_IMAGE_PIXELS)
    inputs, truth = (variable.load(WHOLE) for variable in pair)
    if path.suffix.lower() in (".h5", ".hdf5"):  # as MATLAB writes them, which the Python scripts imitate
        inputs, truth = inputs.T, truth.T
    found, task = grid_of_task(inputs, truth) or (None, USUAL_TASK)
    grid = grid or found or grid_of_pixels(truth, path)
    check_grid(grid, path)
    if truth.shape[0] % grid[0] or truth.shape[1] % grid[1]:
        raise LfsrError(
            f"{path} has a mosaic of {dimensions(truth.shape)}, which does not divide into {as_text(grid)} views. "
            "Check --grid."
        )
    field = LightField.of_every_channel(as_views(truth, Packing("mosaic", grid)), path, grid)
    return field, (f"{path} was made for the task {task}.",) * (task != USUAL_TASK)


def grid_of_task(inputs: Pixels, truth: Pixels) -> tuple[Grid, str] | None:
    """The grid under which the first input is one of the true views. Sizes alone cannot tell 2 to 6 from 3 to 9."""
    for side in range(3, LARGEST_SIDE + 1):
        given, (height, width) = side * len(inputs) // len(truth), (length // side for length in truth.shape)
        if 1 < given < side and [inputs.shape, truth.shape] == [(n * height, n * width) for n in (given, side)]:
            views = as_views(truth, Packing("mosaic", (side, side)))[..., 0]
            for margin in range(side // 2):
                if np.array_equal(views[margin, margin], inputs[:height, :width]):
                    flags = f"--views {side}x{side} --inputs {given}x{given}" + f" --margin {margin}" * bool(margin)
                    return (side, side), flags
    return None


def grid_of_pixels(truth: Pixels, path: Path) -> Grid:
    """For inputs that are no copies of true views, as in spatial super-resolution."""
    packing = detect_packing(cast(truth.astype(pixel_type(truth, path)), np.float32)[..., None], lossy=False)
    if packing is None or packing.layout != "mosaic" or min(packing.grid) == 1:
        raise LfsrError(f"{path} holds a mosaic of Y that shows no grid of views. Give --grid ROWSxCOLUMNS.")
    return packing.grid
