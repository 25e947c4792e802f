"""Tells near from far by occlusion: where two surfaces lie on one ray of a view, the one it shows is the nearer.

A pixel hidden from one neighbour usually shows in the other, which gives its disparity, and so the place where it
should have appeared. This needs three views or more, and jumps in depth of a few pixels.
"""

import cv2
import numpy as np

from lfsr_cli.lightfield import Floats
from lfsr_cli.ops.remap import warp_by_disparity
from lfsr_cli.rig.rectification import Neighbours

MATCH, MISMATCH = 0.1, 0.5
SMALLEST_JUMP = 3  # pixels; the matcher smooths over smaller ones


def occlusion_votes(neighbours: Neighbours) -> Floats:
    """Votes (M, 3) as x, y, and +1 if larger disparities are nearer."""
    votes = [np.zeros((0, 3))]
    for view in neighbours.pose.ring:
        around = neighbours.around(view)
        for seeing, blind in (around, around[::-1]) if len(around) == 2 else ():
            disparity, returns = neighbours.sight(view, seeing)
            hidden = returns & (neighbours.own_mismatch(view, seeing) < MATCH)
            hidden &= neighbours.mismatch(view, blind, disparity) > MISMATCH
            step, theirs = neighbours.step(view, blind), neighbours.sight(blind, view)
            covering = np.where(
                theirs.returns & (neighbours.own_mismatch(blind, view) < MATCH), theirs.disparity, np.nan
            )
            jump = warp_by_disparity(covering, disparity, step, cv2.INTER_NEAREST) - disparity
            y, x = np.nonzero(hidden & (np.abs(jump) * np.abs(step).max() > SMALLEST_JUMP))
            to = np.column_stack([y, x]) - disparity[y, x, None] * step
            inside = ((to > 2) & (to < np.array(disparity.shape) - 3)).all(1)
            votes.append(np.column_stack([x, y, np.sign(jump[y, x])])[inside])
    return np.concatenate(votes)
