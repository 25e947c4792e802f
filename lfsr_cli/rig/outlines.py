"""Tells near from far by outlines: an edge between two surfaces moves with the nearer one.

The cue is noisy, but works at full size on jumps in depth of under a pixel, such as a plenoptic camera's.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from lfsr_cli.lightfield import Floats
from lfsr_cli.ops.remap import sample_at

Strip = tuple[Sequence[float], Sequence[float]]  # where samples lie, in pixels across and along an edge

EDGES = 1200
SURROUNDINGS = 25
DOMINANCE = 0.45  # of the strongest edge around; texture beside an outline would vote the wrong way
EDGE_STRIP = ([-1.5, -0.5, 0.5, 1.5], [-3, -1, 1, 3])
SIDE_STRIPS = (
    ([2.5, 4, 5.5], [-4.5, -3, -1.5, 0, 1.5, 3, 4.5]),
    ([3, 5.5, 8], [-6, -3.5, -1, 1, 3.5, 6]),
    ([4, 6, 8, 10, 12], [-8, -6, -4, -2, 0, 2, 4, 6, 8]),
)
EDGE_MATCH, SIDE_MATCH = 0.15, 0.35  # 0 for equal strips, 1 for unrelated ones
SMALLEST_JUMP = 0.6  # pixels


def salient_edges(grey: Floats) -> tuple[Floats, Floats]:
    """Points (E, 2) on the edges that stand out most from their surroundings, and their unit normals."""
    gradient = np.dstack([cv2.Sobel(grey, cv2.CV_32F, 1, 0), cv2.Sobel(grey, cv2.CV_32F, 0, 1)])
    strength = cv2.GaussianBlur(cv2.magnitude(gradient[..., 0], gradient[..., 1]), (0, 0), 0.7)
    peak, strongest = (cv2.dilate(strength, np.ones((side, side), np.uint8)) for side in (3, SURROUNDINGS))
    y, x = np.nonzero(((strength >= peak) & (strength > DOMINANCE * strongest))[8:-8, 8:-8])
    y, x = y + 8, x + 8
    salience = strength[y, x] / (cv2.blur(strength, (SURROUNDINGS,) * 2)[y, x] + 0.3 * strength.mean() + 1e-9)
    chosen = np.argsort(-salience)[:EDGES]
    normals = cv2.blur(gradient, (3, 3))[y[chosen], x[chosen]]
    points = np.column_stack([x, y])[chosen].astype(np.float32)
    return points, normals / (np.linalg.norm(normals, axis=1, keepdims=True) + 1e-9)


def strip_costs(views: Sequence[Floats], centres: Floats, normals: Floats, strip: Strip) -> Floats:
    """Centres (V, E, 2) -> (E,): the share of the strips' variance in which the views disagree."""
    across, along = (steps.reshape(-1, 1).astype(np.float32) for steps in np.meshgrid(*strip))
    x, y = across * normals[:, 0] + along * normals[:, 1], across * normals[:, 1] - along * normals[:, 0]
    samples = np.array(
        [
            sample_at(view, y + centre[:, 1], x + centre[:, 0])
            for view, centre in zip(views, centres.astype(np.float32), strict=True)
        ]
    )
    samples -= samples.mean(1, keepdims=True)
    total, shared = np.einsum("vpe,vpe->e", samples, samples), (samples.sum(0) ** 2).sum(0) / len(views)
    return (total - shared + 1e-5) / (total * (1 - 1 / len(views)) + 1e-5)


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
    second_best = np.where(np.abs(disparities[:, None] - edge) > 2.5, costs, 1).min(0)
    sure = (edge_cost < EDGE_MATCH) & (second_best > 2 * edge_cost)
    if not sure.any():
        return np.zeros((0, 3))
    points, normals, edge = points[sure], normals[sure], edge[sure]

    def side(outward: Floats, strip: Strip) -> tuple[Floats, Floats]:
        def cost(plane: float) -> Floats:
            slide = (edge - plane)[:, None] * steps
            clearance = -(slide * outward).sum(2).min(0)  # keeps the strip on its side of the edge in every view
            return strip_costs(views, points - plane * steps + clearance[:, None] * outward, outward, strip)

        disparity, lowest = minimum_of(np.array([cost(plane) for plane in disparities]), disparities)
        return edge - disparity, lowest

    votes = []
    for strip in SIDE_STRIPS:
        (one, one_cost), (other, other_cost) = side(normals, strip), side(-normals, strip)
        jump, owner = np.where(np.abs(one) > np.abs(other), [one, other], [other, one])
        outline = (np.abs(jump) > SMALLEST_JUMP) & (np.abs(owner) < 0.4 * np.abs(jump))
        votes.append(
            np.column_stack([points, np.sign(jump)])[outline & (np.maximum(one_cost, other_cost) < SIDE_MATCH)]
        )
    return np.concatenate(votes)
