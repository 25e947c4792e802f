"""Finds how the views were shot: their order, the cameras' places, and any alignment that they need.

ops.tracking -> bundle_adjustment -> reconstruction -> estimation -> verification -> depth_order -> alignment
"""

from lfsr_cli.rig.calibration import calibrate
from lfsr_cli.rig.orientation import ORIENTATIONS, Orientation
from lfsr_cli.rig.reuse import for_frame
from lfsr_cli.rig.rig import Cell, Rig

__all__ = ["ORIENTATIONS", "Cell", "Orientation", "Rig", "calibrate", "for_frame"]
