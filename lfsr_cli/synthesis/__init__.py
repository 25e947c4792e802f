"""Runs a model over a light field: cells, colour, tiles and the device.

`grids` and `plan` import no torch, so that a command can decode views while torch loads.
"""

from typing import TYPE_CHECKING

from lfsr_cli.lazy import lazy_exports

if TYPE_CHECKING:
    from lfsr_cli.synthesis.engine import Engine
    from lfsr_cli.synthesis.pipeline import stream, upscale
    from lfsr_cli.synthesis.viewpoints import disparity_map, render_views

__all__ = ["Engine", "disparity_map", "render_views", "stream", "upscale"]
__getattr__ = lazy_exports(
    __name__, {"engine": ["Engine"], "pipeline": ["stream", "upscale"], "viewpoints": ["disparity_map", "render_views"]}
)
