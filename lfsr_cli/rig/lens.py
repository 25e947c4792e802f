"""A Lytro Illum's spherical aberration. Four corner views cannot show it, but they show the coma that comes with it."""

import numpy as np

from lfsr_cli.lightfield import LightField
from lfsr_cli.rig.layout import Order
from lfsr_cli.rig.least_squares import regress, robust_weights
from lfsr_cli.rig.reconstruction import Reconstruction

# Shorter and longer sides from the Light Field Toolbox and from Lytro Power Tools, less the rim that some trim.
ILLUM_SIZES = ((range(424, 436), range(616, 627)), (range(368, 378), range(532, 543)))
# The corners of the central 3×3 show up to 0.17 px of coma and no aberration; those of the 7×7 show 0.2 to 0.8.
COMA = (0.15, 0.28)  # pixels, from which the aberration is allowed for in part and in full
ILLUM_ABERRATION = 0.1  # as `Cameras` has it


def coma_of(sfm: Reconstruction, order: Order) -> float:
    """In pixels at the picture's edge. It grows with the square of the views' distance from the lens's axis.

    Parallax leaves a point's four places a parallelogram. Coma twists that by (-y, -x) at the picture's (x, y).
    """
    (top_left, top_right), (bottom_left, bottom_right) = sfm.tracks[order]
    twists = top_left - top_right - bottom_left + bottom_right
    places = sfm.tracks.mean(0) / (max(sfm.size) / 2)
    design = np.concatenate([-places[:, ::-1, None], np.broadcast_to(np.eye(2), (len(places), 2, 2))], 2)
    weights = np.ones(len(places))
    for _ in range(4):
        amounts = regress(design, twists, weights)
        weights = robust_weights(np.linalg.norm(design @ amounts - twists, axis=1), 0.05)
    return float(amounts[0])


def aberration_of(field: LightField, sfm: Reconstruction, order: Order) -> float:
    """0 unless four views are of an Illum's size, and far enough apart to show its lens."""
    shorter, longer = sorted(field.size)
    if order.shape != (2, 2) or not any(shorter in shorts and longer in longs for shorts, longs in ILLUM_SIZES):
        return 0.0
    return round(float(np.interp(coma_of(sfm, order), COMA, (0, ILLUM_ABERRATION))), 3)
