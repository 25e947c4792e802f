"""The two halves of iteratively reweighted least squares."""

import numpy as np

from lfsr_cli.lightfield import Floats


def robust_weights(errors: Floats, floor: float) -> Floats:
    """Weights that fade for errors far over the typical one."""
    typical = np.sort(errors)[len(errors) * 3 // 10]  # half of the tracks may be false
    return 1 / (1 + (errors / (3 * typical + floor)) ** 2) ** 2


def regress(design: Floats, wanted: Floats, weights: Floats, damping: Floats | float = 0.0) -> Floats:
    """Weighted least squares over points: design (N, E, K) and wanted (N, E) -> (K,)."""
    weighted = (design * (weights / weights.sum())[:, None, None]).reshape(-1, design.shape[-1])
    normal = weighted.T @ design.reshape(weighted.shape)
    return np.linalg.solve(normal + np.eye(len(normal)) * (damping + 1e-10), weighted.T @ wanted.ravel())
