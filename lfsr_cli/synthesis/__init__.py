"""Runs a model over a rig's views: cells, colour, tiles and the device."""

from lfsr_cli.synthesis.engine import Engine
from lfsr_cli.synthesis.viewpoints import disparity_map, render_views

__all__ = ["Engine", "disparity_map", "render_views"]
