"""Weighs the evidence on which way round depth is. Reversing both axes of a grid changes nothing but that."""

from collections.abc import Sequence

import cv2
import numpy as np

from lfsr_cli.rig.collisions import collision_votes
from lfsr_cli.rig.layout import Order
from lfsr_cli.rig.outlines import outline_votes
from lfsr_cli.rig.resampling import in_pixels, warp_view
from lfsr_cli.rig.survey import Survey
from lfsr_cli.rig.tracking import Floats
from lfsr_cli.rig.views import Views
from lfsr_cli.scaling import shrunk

MOST_PLANES = 44
MOST_CELLS = 1.8e6  # planes × pixels; views are scaled down to fit
SHALLOW_SPAN, UNTRACKED = 6, 0.65  # pixels of parallax, and the share of any more that is added to the margin
BLOCK = 16  # votes in a square of this side count as one witness
DECISIVE = 4.0
CLEAR_SPAN = 2.5  # pixels of parallax; with less nothing is hidden, and a sensor's fixed noise can pass for a surface


def significance(votes: Floats) -> float:
    """Votes (M, 3) -> their majority, in standard deviations of what chance would give."""
    _, blocks = np.unique(votes[:, :2] // BLOCK @ [1, 4096], return_inverse=True)
    sums = np.bincount(blocks, votes[:, 2])
    witnesses = np.sign(sums) * np.sqrt(np.abs(sums))
    return float(witnesses.sum() / np.sqrt((witnesses**2).sum() + 8))


def composition(points: Floats, disparities: Floats) -> float:
    """About -1 to 1: in most photos, what is nearer is lower in the picture, or closer to its middle."""
    inwards = -np.linalg.norm(points - points.mean(0), axis=1)
    ranks = np.array([disparities, points[:, 1], inwards]).argsort(1).argsort(1)
    return 0.8 * float(np.asarray(np.corrcoef(ranks))[0, 1:].sum())


def cues(ring: Sequence[Floats], positions: Floats, disparities: Floats) -> list[float]:
    """Aligned grey views whose positions (V, 2) span 1, and some points' disparities -> each cue's significance."""
    lowest, highest = np.percentile(disparities, [0.5, 99.5])
    span = highest - lowest
    # The tracker can miss a whole layer of a deep scene. Outside the planes, that would match falsely and vote.
    margin = 0.25 * span + 2 + UNTRACKED * max(0, span - SHALLOW_SPAN)
    lowest, highest = lowest - margin, highest + margin
    scale = min(1, MOST_PLANES / (highest - lowest), (MOST_CELLS / ring[0].size / (highest - lowest)) ** (1 / 3))
    views = [cv2.GaussianBlur(shrunk(view, round(scale * max(view.shape))), (0, 0), 0.55) for view in ring]
    planes = np.arange(np.floor(lowest * scale), np.ceil(highest * scale) + 1)
    found = [significance(collision_votes(views, positions, planes))] if len(ring) > 2 and span > CLEAR_SPAN else []
    if not found or abs(found[0]) < DECISIVE:
        found.append(significance(outline_votes(views, positions, planes)) * min(1, span / CLEAR_SPAN))
    return found


def ring_of(order: Order, measured: Floats) -> list[int]:
    """Far-flung measured views, each a neighbour of the next: a grid's corners, or a rail's ends and middle."""
    while not measured[order].all() and max(order.shape) > 2:
        order = order[1:-1] if len(order) > 3 else order[:2]
        order = order[:, 1:-1] if order.shape[1] > 3 else order[:, :2]
    line = order.ravel()
    ring = [0, len(line) // 2, -1] if min(order.shape) == 1 else [0, order.shape[1] - 1, -1, -order.shape[1]]
    return [int(view) for view in dict.fromkeys(line[ring]) if measured[view]]


def larger_is_nearer(views: Views, survey: Survey, order: Order) -> float:
    """Of the survey's depths: positive if so, negative if not, in about standard deviations."""
    ring = ring_of(order, np.isfinite(survey.positions[:, 0]))
    if not survey.has_relief or len(ring) < 2:
        return 0.0
    warps, box = in_pixels(survey.warps[ring], survey.size), (0, 0, *survey.size)
    greys = [shrunk(views.grey(view), max(survey.size)) for view in ring]
    aligned = [warp_view(grey, warp, box, cv2.INTER_CUBIC) for grey, warp in zip(greys, warps, strict=True)]
    extent = np.ptp(survey.positions[ring], axis=0).max() + 1e-9
    found = cues(aligned, survey.positions[ring] / extent, survey.depths * extent)
    return sum(found) / len(found) ** 0.5 + composition(survey.tracks[survey.reference], survey.depths)
