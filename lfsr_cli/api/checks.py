"""What is refused before any work is done."""

from collections.abc import Sequence
from pathlib import Path

from lfsr_cli import formats
from lfsr_cli.errors import LfsrError
from lfsr_cli.lightfield import Grid, LightField, as_flag, as_text, dimensions
from lfsr_cli.pipeline.grids import default_grid
from lfsr_cli.pipeline.options import Options
from lfsr_cli.pipeline.reading import Source, as_field


def destination(out: Path | str, suffixes: Sequence[str], overwrite: bool, *inputs: LightField | None) -> Path:
    """A file of a kind that can be written, which is no part of any input."""
    path = Path(out).expanduser()
    if path.suffix.lower() not in suffixes:
        raise LfsrError(f"cannot tell what to write to {path}. End its name in {' or '.join(suffixes)}.")
    for field in filter(None, inputs):
        formats.check_file_destination(path, overwrite=True, source=field.source)
    formats.check_file_destination(path, overwrite=overwrite)
    return path


def check_range(name: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise LfsrError(f"{name} {value} is out of range. Choose a value from {low} to {high}.")


def as_reference(reference: Source | None, options: Options) -> LightField | None:
    """The true light field. What the user states of the input's layout does not hold for it."""
    return None if reference is None else as_field(reference, Options(note=options.note))


def matching_views(reference: LightField, field: LightField, grid: Grid) -> LightField:
    """The reference's central block, which stands for the same cameras as a `grid` made of the field."""
    where = reference.source or "the reference"
    if reference.size != field.size:
        sizes = [dimensions(each.size) for each in (reference, field)]
        raise LfsrError(f"{where} has views of {sizes[0]}, but {field.name} of {sizes[1]}. Give the same scene.")
    if reference.grid != grid and (
        default_grid(grid) != grid or min(reference.grid[0] - grid[0], reference.grid[1] - grid[1]) < 0
    ):
        raise LfsrError(
            f"{where} has {as_text(reference.grid)} views, which do not pair up with {field.name}'s {as_text(grid)}. "
            f"Compare with the result of lfsr upscale --views {as_flag(reference.grid)}."
        )
    return reference.central(grid)
