"""What was found in an input, as plain data."""

from typing import Any, Unpack

from lfsr_cli.formats import lit_block
from lfsr_cli.pipeline.options import Keywords, Options
from lfsr_cli.pipeline.reading import Source, as_field


def info(field: Source, **keywords: Unpack[Keywords]) -> dict[str, Any]:
    """A light field's layout, grid, size, depth and lit views."""
    field = as_field(field, Options.of(keywords))
    return {
        "scene": field.name,
        "source": str(field.source),
        "layout": field.layout,
        "grid": field.grid,
        "ordered": field.ordered,
        "height": field.size[0],
        "width": field.size[1],
        "channels": field.channels,
        "depth": 8 * field.dtype.itemsize,
        "profile": field.profile is not None,
        "lit": lit_block(field).grid,
        "ignored": field.ignored,
    }
