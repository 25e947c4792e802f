"""Weighs the evidence on which way round depth is. Reversing both axes of a grid changes nothing but that.

Evidence is about the log odds that the pose is right as it stands. The cheap cues come first, and often settle it.
"""

from collections.abc import Iterator

import cv2
import numpy as np

from lfsr_cli.lightfield import Floats
from lfsr_cli.rig.figure_ground import figure_votes
from lfsr_cli.rig.homography import to_xy
from lfsr_cli.rig.occlusion import occlusion_votes
from lfsr_cli.rig.outlines import outline_votes
from lfsr_cli.rig.pose import Pose
from lfsr_cli.rig.reconstruction import Reconstruction
from lfsr_cli.rig.rectification import Neighbours, links_of, longest_step

SETTLED, SETTLED_AGAINST = 3.0, -3.5  # no more is sought
KNOWN = 2.25  # with less either way, it is a tie
OCCLUSION_WEIGHT, FIGURE_WEIGHT, OUTLINE_WEIGHT = 0.9, 0.75, 0.65  # fitted on the validation scenes
FIGURE_SCALES = (1, 0.7, 1.4, 0.5)  # a sensor's flaws mislead at some scales, and an outline shows at all
OUTLINE_SIDE = 640
LOUDEST_OUTLINES = 4  # a bold pattern behind faint outlines makes that cue sure and wrong
BLOCK = 16  # votes in a square of this side count as one witness
# Pixels of parallax, from which a cue counts in part and in full. With less, a sensor's noise passes for a surface.
OCCLUDING, CLEAR = (3, 8), (0, 2.5)


def significance(votes: Floats) -> float:
    """Votes (M, 3) -> their majority, in standard deviations of what chance would give."""
    _, blocks = np.unique(votes[:, :2] // BLOCK @ [1, 4096], return_inverse=True)
    witnesses = root(np.bincount(blocks, votes[:, 2]))
    return float(witnesses.sum() / np.sqrt((witnesses**2).sum() + 8))


def root(values: Floats) -> Floats:
    """Many votes from one picture are far from independent."""
    return np.sign(values) * np.sqrt(np.abs(values))


def composition(points: Floats, disparities: Floats) -> float:
    """About -1 to 1: in most photos, what is nearer is lower in the picture, or closer to its middle."""
    inwards = -np.linalg.norm(points - points.mean(0), axis=1)
    ranks = np.array([disparities, points[:, 1], inwards]).argsort(1).argsort(1)
    return 0.8 * float(np.asarray(np.corrcoef(ranks))[0, 1:].sum())


def by_figures(neighbours: Neighbours) -> Iterator[float]:
    """The evidence so far, after each pair of views at each scale."""
    odds: list[float] = []
    scaled = {(each := neighbours.at(round(scale * neighbours.side))).side: each for scale in FIGURE_SCALES}
    for each in scaled.values():
        for link in links_of(each.pose.ring):
            for view, other in (link, link[::-1]):
                match, rightwards = each.match(view, other)
                odds += (np.sign(rightwards) * figure_votes(match)).tolist()
            yield float(root(np.sum(odds) / np.sqrt(len(odds) + 1)))


def by_outlines(neighbours: Neighbours) -> float:
    fine, ring = neighbours.at(OUTLINE_SIDE), neighbours.pose.ring
    views, step = [cv2.GaussianBlur(fine.grey(view), (0, 0), 0.55) for view in ring], longest_step(fine.pose)
    lowest, highest = np.multiply(fine.span, fine.scale * step)
    positions, planes = to_xy(fine.positions[ring]) / step, np.arange(np.floor(lowest), np.ceil(highest) + 1)
    votes = [outline_votes(views[k:] + views[:k], np.roll(positions, -k, 0), planes) for k in range(len(ring))]
    return float(np.clip(significance(np.concatenate(votes)), -LOUDEST_OUTLINES, LOUDEST_OUTLINES))


def evidence(neighbours: Neighbours, sfm: Reconstruction | None) -> Iterator[float]:
    """Ever better estimates."""
    pose = neighbours.pose
    disparity, returns = neighbours.sight(*links_of(pose.ring)[0])
    parallax = np.ptp(np.percentile(disparity[returns].tolist() or 0, [2, 98])) * longest_step(pose)
    found = OCCLUSION_WEIGHT * np.interp(parallax, OCCLUDING, (0, 1)) * significance(occlusion_votes(neighbours))
    parallax /= neighbours.scale
    if sfm and sfm.has_relief:
        disparities = pose.disparities(sfm)
        found += composition(sfm.tracks[sfm.reference], disparities)
        parallax = np.ptp(np.nanpercentile(disparities, [1, 99])) * longest_step(pose)
    yield found
    clarity, figures = np.interp(parallax, CLEAR, (0, 1)), 0.0
    for figures in by_figures(neighbours):
        yield found + clarity * FIGURE_WEIGHT * figures
    yield found + clarity * (FIGURE_WEIGHT * figures + OUTLINE_WEIGHT * by_outlines(neighbours))


def evidence_to_reverse(pose: Pose, ordered: bool) -> float:
    """An order that is right in every other way deserves the most trust."""
    if not all((np.diff(pose.order, axis=axis) > 0).all() for axis in (0, 1)):
        return 0.0
    return KNOWN if ordered else KNOWN / 2


def depth_order(neighbours: Neighbours, sfm: Reconstruction | None) -> tuple[bool, bool]:
    """Whether the pose has near and far exchanged, and whether the pictures settle that."""
    for found in evidence(neighbours, sfm):
        if not SETTLED_AGAINST < found < SETTLED:
            break
    return bool(found < -evidence_to_reverse(neighbours.pose, neighbours.views.field.ordered)), abs(found) > KNOWN
