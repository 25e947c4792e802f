"""Tells near from far by occlusion: where two surfaces lie on one ray of a view, the one it shows is the nearer.

A pixel hidden from one neighbour usually shows in the other, which gives its disparity, and so the place where it
should have appeared. This needs three views or more, and jumps in depth of a few pixels.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from lfsr_cli.rig.tracking import Floats

WINDOW = (5, 5)
# Costs are bytes: 0 for equal patches, 200 for unrelated ones.
MATCH, MISMATCH, CLEAR_LEAD, HIDDEN_COST = 45, 100, 24, 120
SMALLEST_JUMP = 1.6  # pixels, between the closest two views


def moved(image: Floats, shift: Floats, fill: float) -> Floats:
    """The image moved by whole pixels (x, y)."""
    (height, width), (x, y) = image.shape, shift
    result = np.full_like(image, fill)
    if abs(x) < width and abs(y) < height:
        source = image[max(-y, 0) : height - max(y, 0), max(-x, 0) : width - max(x, 0)]
        result[max(y, 0) : height + min(y, 0), max(x, 0) : width + min(x, 0)] = source
    return result


def pair_costs(first: Floats, second: Floats, shifts: Floats) -> tuple[Floats, Floats]:
    """Each view's costs (K, H, W) of lying on the planes that move the first by `shifts` (K, 2) into the second."""
    variances = [cv2.blur(view * view, WINDOW) - cv2.blur(view, WINDOW) ** 2 for view in (first, second)]
    floor = 0.02 * float(np.median(variances[0][::4, ::4])) + 1e-5
    costs = np.empty((2, len(shifts), *first.shape), np.uint8)
    for plane, shift in enumerate(shifts):
        difference = first - moved(second, -shift, 99)
        mean = cv2.blur(difference, WINDOW)
        residual = cv2.blur(difference * difference, WINDOW) - 0.9 * mean * mean + floor
        costs[0, plane] = cv2.convertScaleAbs(
            residual / (variances[0] + moved(variances[1], -shift, 0) + floor), alpha=200
        )
        costs[1, plane] = moved(costs[0, plane], shift, 255)
    return costs[0], costs[1]


def best_planes(one: Floats, other: Floats, smallest_jump: int) -> tuple[Floats, Floats]:
    """A view's costs (K, H, W) against its two neighbours -> each pixel's plane, and whether that is beyond doubt."""
    keys = np.empty(one.shape, np.uint16)
    for plane, (a, b) in enumerate(zip(one, other, strict=True)):
        cost = cv2.addWeighted(cv2.min(a, b), 0.75, np.minimum(cv2.max(a, b), HIDDEN_COST), 0.25, 0)
        keys[plane] = cv2.blur(cost, (3, 3)).astype(np.uint16) << 8 | plane
    best = keys.min(0)
    planes = (best & 255).astype(np.int16)
    rival = np.full_like(best, 65535)
    for plane, key in enumerate(keys):
        np.minimum(rival, key | (np.abs(planes - plane) < smallest_jump) * np.uint16(65535), out=rival)
    return planes, ((rival - best) >> 8 > CLEAR_LEAD) & (planes > 0) & (planes < len(keys) - 1)


def collision_votes(ring: Sequence[Floats], positions: Floats, disparities: Floats) -> Floats:
    """Views in a ring of neighbours, at `positions` (V, 2) -> votes (M, 3) as x, y, and +1 if larger is nearer."""
    count, costs, shifts = len(ring), {}, {}
    for a in range(count):
        b = (a + 1) % count
        shifts[a, b] = np.rint(disparities[:, None] * (positions[a] - positions[b])).astype(int)
        shifts[b, a] = -shifts[a, b]
        costs[a, b], costs[b, a] = pair_costs(ring[a], ring[b], shifts[a, b])
    closest = np.abs(positions - np.roll(positions, 1, 0)).max(1).min()
    smallest_jump = int(np.ceil(SMALLEST_JUMP / max(closest, 0.2)))
    maps = [best_planes(costs[a, (a - 1) % count], costs[a, (a + 1) % count], smallest_jump) for a in range(count)]
    height, width = ring[0].shape
    votes = []
    for a, b in costs:
        (planes, sure), (their_planes, their_sure) = maps[a], maps[b]
        y, x = np.nonzero(sure)
        mine = planes[y, x]
        hidden = (costs[a, b][mine, y, x] > MISMATCH) & (costs[a, (2 * a - b) % count][mine, y, x] < MATCH)
        y, x, mine = y[hidden], x[hidden], mine[hidden]
        to_x, to_y = x + shifts[a, b][mine, 0], y + shifts[a, b][mine, 1]
        inside = (to_x > 2) & (to_x < width - 3) & (to_y > 2) & (to_y < height - 3)
        there = to_y.clip(0, height - 1), to_x.clip(0, width - 1)
        jump = their_planes[there] - mine
        covered = their_sure[there] & (costs[b, a][their_planes[there], *there] < MATCH)
        votes.append(np.column_stack([x, y, np.sign(jump)])[inside & covered & (np.abs(jump) >= smallest_jump)])
    return np.concatenate(votes)
