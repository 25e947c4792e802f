"""Tells near from far by outlines: an edge between two surfaces moves with the nearer one.

The cue is noisier than `collisions`, but works on a stereo pair and on jumps in depth of under a pixel.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from lfsr_cli.rig.tracking import Floats

EDGES = 1200
# Strips of samples, in pixels across and along an edge.
EDGE_STRIP = ([-1.5, -0.5, 0.5, 1.5], [-4, -2, 0, 2, 4])
SIDE_STRIP = ([2.5, 4, 5.5], [-4.5, -3, -1.5, 0, 1.5, 3, 4.5])
EDGE_MATCH, SIDE_MATCH = 0.3, 0.45  # 0 for equal strips, 1 for unrelated ones
SMALLEST_JUMP = 0.5  # pixels


def salient_edges(grey: Floats) -> tuple[Floats, Floats]:
    """Points (E, 2) on the edges that stand out most from their surroundings, and their unit normals."""
    gradient = np.dstack([cv2.Sobel(grey, cv2.CV_32F, 1, 0), cv2.Sobel(grey, cv2.CV_32F, 0, 1)])
    strength = cv2.GaussianBlur(cv2.magnitude(gradient[..., 0], gradient[..., 1]), (0, 0), 0.7)
    y, x = np.nonzero((strength >= cv2.dilate(strength, np.ones((3, 3), np.uint8)))[8:-8, 8:-8])
    y, x = y + 8, x + 8
    salience = strength[y, x] / (cv2.blur(strength, (21, 21))[y, x] + 0.3 * strength.mean() + 1e-9)
    chosen = np.argsort(-salience)[:EDGES]
    normals = cv2.blur(gradient, (3, 3))[y[chosen], x[chosen]]
    points = np.column_stack([x, y])[chosen].astype(np.float32)
    return points, normals / (np.linalg.norm(normals, axis=1, keepdims=True) + 1e-9)


def strip_costs(
    views: Sequence[Floats], centres: Floats, normals: Floats, strip: tuple[Sequence[float], ...]
) -> Floats:
    """Centres (V, E, 2) -> (E,): the share of the strips' variance in which the views disagree."""
    across, along = (steps.reshape(-1, 1).astype(np.float32) for steps in np.meshgrid(*strip))
    x, y = across * normals[:, 0] + along * normals[:, 1], across * normals[:, 1] - along * normals[:, 0]
    samples = np.array(
        [
            cv2.remap(view, x + centre[:, 0], y + centre[:, 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
            for view, centre in zip(views, centres.astype(np.float32), strict=True)
        ]
    )
    samples -= samples.mean(1, keepdims=True)
    return (samples.var(0, ddof=1).mean(0) + 1e-7) / ((samples**2).mean((0, 1)) + 1e-7)


def minimum_of(costs: Floats, disparities: Floats) -> tuple[Floats, Floats]:
    """Costs (K, E) -> the disparity at the lowest point of each curve, between planes, and its cost."""
    best = costs.argmin(0).clip(1, len(costs) - 2)
    before, at, after = (costs[best + step, np.arange(len(best))] for step in (-1, 0, 1))
    fraction = ((before - after) / (2 * np.maximum(before + after - 2 * at, 1e-6))).clip(-1, 1)
    return disparities[best] + fraction * (disparities[1] - disparities[0]), costs.min(0)


def outline_votes(views: Sequence[Floats], positions: Floats, disparities: Floats) -> Floats:
    """Views at `positions` (V, 2) -> votes (M, 3) as x, y, and +1 if larger is nearer."""
    points, normals = salient_edges(views[0])
    if not len(points):
        return np.zeros((0, 3))
    steps = (positions - positions[0])[:, None]
    costs = np.array([strip_costs(views, points - plane * steps, normals, EDGE_STRIP) for plane in disparities])
    edge, edge_cost = minimum_of(costs, disparities)
    rival = np.where(np.abs(disparities[:, None] - edge) > 2.5, costs, 1).min(0)

    def side(outward: Floats) -> tuple[Floats, Floats]:
        def cost(plane: float) -> Floats:
            slide = (edge - plane)[:, None] * steps
            clearance = -(slide * outward).sum(2).min(0)  # keeps the strip on its side of the edge in every view
            return strip_costs(views, points - plane * steps + clearance[:, None] * outward, outward, SIDE_STRIP)

        disparity, lowest = minimum_of(np.array([cost(plane) for plane in disparities]), disparities)
        return edge - disparity, lowest

    (one, one_cost), (other, other_cost) = side(normals), side(-normals)
    jump, owner = np.where(np.abs(one) > np.abs(other), [one, other], [other, one])
    matched = (edge_cost < EDGE_MATCH) & (rival > 2 * edge_cost) & (np.maximum(one_cost, other_cost) < SIDE_MATCH)
    outline = (np.abs(jump) > SMALLEST_JUMP) & (np.abs(owner) < 0.4 * np.abs(jump))
    return np.column_stack([points, np.sign(jump)])[matched & outline]
