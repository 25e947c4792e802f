"""Finds how the views were shot: their order, the cameras' places, and any alignment that they need."""

from lfsr_cli.rig.calibration import Cell, Rig, calibrate
from lfsr_cli.rig.orientation import ORIENTATIONS, Orientation

__all__ = ["ORIENTATIONS", "Cell", "Orientation", "Rig", "calibrate"]
