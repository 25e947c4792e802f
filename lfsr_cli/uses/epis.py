"""A figure of epipolar-plane images."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from lfsr_cli import formats
from lfsr_cli.arrangement import placed
from lfsr_cli.files import Source, as_field
from lfsr_cli.lightfield import Grid, LightField
from lfsr_cli.synthesis.plan import usable_block
from lfsr_cli.uses.checks import check_range, destination, matching_views
from lfsr_cli.visuals.figures import epi_figure
from lfsr_cli.visuals.pixels import for_screen
from lfsr_cli.visuals.sheet import FIGURE_SUFFIXES

MAX_LINES = 16


def epi(
    field: Source,
    out: Path | str,
    *,
    reference: Source | None = None,
    y: Sequence[int] = (),
    x: Sequence[int] = (),
    crop: Grid | None = None,
    overwrite: bool = False,
) -> None:
    """Write the central view and its EPIs at lines `y` and `x`, or at the middle ones, with views in the given order.

    With a `reference`, the true EPIs and the difference stand beside each.
    """
    field, reference = as_field(field), None if reference is None else as_field(reference)
    path = destination(out, FIGURE_SUFFIXES, overwrite, field, reference)
    check_range("the number of lines", len(y) + len(x), 0, MAX_LINES)
    field = usable_block(placed(field), crop)
    if not (y or x):
        y = [field.size[0] // 2] if field.grid[1] > 1 else []
        x = [field.size[1] // 2] if field.grid[0] > 1 else []
    reference = reference and _decoded_once(matching_views(reference, field, field.grid))
    formats.save_file(path, epi_figure(_decoded_once(field), reference, y, x).encode(path.suffix), overwrite=overwrite)


def _decoded_once(field: LightField) -> LightField:
    return replace(shown := for_screen(field), view=cache(shown.view))
