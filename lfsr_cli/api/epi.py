"""A figure of epipolar-plane images."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Unpack

from lfsr_cli import formats
from lfsr_cli.api.checks import as_reference, check_range, destination, matching_views
from lfsr_cli.lightfield import LightField
from lfsr_cli.pipeline.arrangement import placed
from lfsr_cli.pipeline.options import Keywords, Options
from lfsr_cli.pipeline.reading import Source, as_field
from lfsr_cli.pipeline.selection import usable_block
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
    **keywords: Unpack[Keywords],
) -> None:
    """Write the central view and its EPIs at lines `y` and `x`, or at the middle ones, with views in the given order.

    With a `reference`, the true EPIs and the difference stand beside each.
    """
    options = Options.of(keywords)
    field, reference = as_field(field, options), as_reference(reference, options)
    path = destination(out, FIGURE_SUFFIXES, options.overwrite, field, reference)
    check_range("the number of lines", len(y) + len(x), 0, MAX_LINES)
    field = usable_block(placed(field), options.crop)
    if not (y or x):
        y = [field.size[0] // 2] if field.grid[1] > 1 else []
        x = [field.size[1] // 2] if field.grid[0] > 1 else []
    reference = reference and _decoded_once(matching_views(reference, field, field.grid))
    figure = epi_figure(_decoded_once(field), reference, y, x)
    formats.save_file(path, figure.encode(path.suffix), overwrite=options.overwrite)


def _decoded_once(field: LightField) -> LightField:
    return replace(shown := for_screen(field), view=cache(shown.view))
