"""What was found in an input, as plain data."""

from typing import Any

from lfsr_cli.formats.lit import lit_block
from lfsr_cli.lightfield import LightField


def describe(field: LightField) -> dict[str, Any]:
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
