"""Finds subjects that moved between the shots.

A patch that no depth explains is only a suspect: occlusion, gloss and the frame's edge make those too. It has moved if
the other view shows it off its epipolar line, or if both views have such a patch, wider than parallax can hide.
"""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from lfsr_cli.lightfield import Floats, Size
from lfsr_cli.ops.tracking import detail_of, values_at
from lfsr_cli.rig.homography import Box, to_xy
from lfsr_cli.rig.rectification import Neighbours

# Pixels are those of the matched views, which are at most 256 long.
MISMATCH, DENSITY = 0.3, 0.5
SMALLEST_RADIUS, CHANGED_RADIUS = 4, 9  # of a suspect, and of one that is found nowhere else
LARGEST_PATCH = 9  # the radius of what is searched for; more would take in a small subject's background
MOST_SUSPECTS = 3  # in a view, for each neighbour
ON_LINE = 1.5  # pixels
FINE_SIDE, SMALLEST_FINE = 640, 9  # the views in which a find is confirmed, and the least radius in their pixels
LIKENESS, FINE_LIKENESS, CLEAR_LEAD, UNLIKE = 0.75, 0.65, 0.2, 0.35  # correlations
MARGIN, FEATHER = 7, 5


class Moved(NamedTuple):
    """Small maps (h, w) of an input view of a scene in which something moved."""

    mask: Floats  # 1 on what is out of place in this view, fading to 0 around it
    disparity: Floats  # per step, as a share of the view's width; smooth, and level across each subject

    def reversed(self) -> "Moved":
        """With near and far exchanged."""
        return Moved(self.mask, -self.disparity)

    def within(self, box: Box, size: Size) -> "Moved":
        """Once a view of this size is cropped."""
        top, left, height, width = np.array(box) * max(self.mask.shape) / max(size)
        crop = np.s_[round(top) : round(top + height), round(left) : round(left + width)]
        return Moved(self.mask[crop], self.disparity[crop] * (size[1] / box[3]))


class Suspects:
    """The patches of a view that a neighbour does not explain."""

    def __init__(self, neighbours: Neighbours, view: int, other: int) -> None:
        self.disparity, returns = neighbours.sight(view, other)
        self.step, self.grey = to_xy(neighbours.step(view, other)), neighbours.grey(view)
        self.detail = cache(lambda: detail_of(neighbours.grey(view, min(FINE_SIDE, max(neighbours.pose.size)))))
        self.disparities = np.percentile(self.disparity[::4, ::4][returns[::4, ::4]].tolist() or 0, [3, 50, 97])
        lost = neighbours.own_mismatch(view, other) > np.where(returns, MISMATCH, MISMATCH / 3)
        self.lost = (cv2.blur(lost.astype(np.float32), (7, 7)) > DENSITY).astype(np.uint8)
        x, y = np.abs(self.disparities).max() * np.abs(self.step)  # what may lie outside the neighbour's frame
        inner = np.zeros_like(self.lost)
        inner[1 + int(y) : -1 - int(y), 1 + int(x) : -1 - int(x)] = 1
        self.radii = cv2.distanceTransform(self.lost & inner, cv2.DIST_C, 3)

    def centres(self) -> Iterator[tuple[Floats, int]]:
        """The middles (x, y) and radii of the thickest."""
        radii = self.radii.copy()
        for _ in range(MOST_SUSPECTS):
            _, radius, _, centre = cv2.minMaxLoc(radii)
            if radius < SMALLEST_RADIUS:
                return
            if not self.is_occlusion(np.array(centre), radius):
                yield np.array(centre), int(radius)
            cv2.circle(radii, centre, int(2 * radius), 0, -1)

    def is_occlusion(self, centre: Floats, radius: float) -> bool:
        """Whether the surfaces on its two sides close over it in the neighbour, as they do over what is hidden."""
        reach = (radius + 3) * self.step / (np.abs(self.step).max() + 1e-9)
        before, after = values_at(self.disparity, np.array([centre - reach, centre + reach]))
        return bool((after - before) * np.abs(self.step).max() > 1.2 * radius)

    def radius_at(self, place: Floats) -> float:
        """That of the thickest patch around a place."""
        return float(cv2.getRectSubPix(self.radii, (LARGEST_PATCH,) * 2, place.astype(float).tolist()).max())

    def is_enclosed(self, place: Floats) -> bool:
        """Whether the patch at a place stops short of the sides at which parallax takes things out of sight."""
        ends = self.outline_at(place)[:, 0, (axis := int(np.abs(self.step).argmax()))]
        return bool(ends.min() > 0 and ends.max() < self.lost.shape[1 - axis] - 1)

    def outline_at(self, place: Floats) -> Floats:
        """The convex outline of the patch nearest a place. Plain parts of a subject match anything, and leave holes."""
        _, labels = cv2.connectedComponents(cv2.morphologyEx(self.lost, cv2.MORPH_CLOSE, np.ones((7, 7), np.uint8)))
        points = cv2.findNonZero(self.lost).reshape(-1, 2)
        x, y = points[np.abs(points - place).sum(1).argmin()]
        return cv2.convexHull(cv2.findNonZero((labels == labels[y, x]).astype(np.uint8)))


class Found(NamedTuple):
    """Where a patch correlates best, and how well."""

    place: Floats
    best: float
    on_line: float  # the best near its epipolar line
    elsewhere: float  # the best away from `place`; high on a repeated pattern


def search(view: Floats, other: Floats, centre: Floats, half: float, step: Floats, zoom: float = 1) -> Found:
    """In views `zoom` times the matched ones' size, for a patch that is given in the matched ones' pixels."""
    centre, half = (centre + 0.5) * zoom - 0.5, round(half * zoom)
    patch = cv2.getRectSubPix(view, (2 * half + 1,) * 2, centre.tolist())
    framed = cv2.copyMakeBorder(other, half, half, half, half, cv2.BORDER_REPLICATE)
    likeness = cv2.matchTemplate(framed, patch, cv2.TM_CCOEFF_NORMED)
    y, x = np.ogrid[: other.shape[0], : other.shape[1]]
    off_line = np.abs((x - centre[0]) * step[1] - (y - centre[1]) * step[0])
    on_line = float(likeness[off_line <= ON_LINE * zoom * np.linalg.norm(step)].max())
    _, best, _, place = cv2.minMaxLoc(likeness)
    elsewhere = float(cv2.circle(likeness, place, round(3 * zoom), 0, -1).max())
    return Found(np.floor((np.array(place) + 0.5) / zoom).astype(int), best, on_line, elsewhere)


def new_place(here: Suspects, there: Suspects, centre: Floats, radius: int) -> Floats | None:
    """Where the other view shows a suspect that moved, or else what stands in its stead. None if it stood still."""
    half, (far, median, near) = min(radius + 1, LARGEST_PATCH), here.disparities
    rough = search(here.grey, there.grey, centre, half, here.step)
    displaced = rough.best > max(LIKENESS, rough.on_line + CLEAR_LEAD / 4) and there.radius_at(rough.place) > 1
    stead = centre - median * here.step
    changed = radius >= max(CHANGED_RADIUS, 0.5 * (near - far) * np.abs(here.step).max())
    changed = changed and rough.on_line < LIKENESS and there.radius_at(stead) >= radius / 2 and here.is_enclosed(centre)
    if not (displaced or changed):
        return None
    # Coarse shapes are alike by chance, and fine detail is not.
    zoom = len(here.detail()) / len(here.grey)
    fine = search(here.detail(), there.detail(), centre, max(half, SMALLEST_FINE / zoom), here.step, zoom)
    clear = fine.best > max(FINE_LIKENESS, max(fine.on_line, fine.elsewhere) + CLEAR_LEAD)
    if clear and there.radius_at(fine.place) > 1:
        return fine.place
    return stead if changed and fine.on_line < UNLIKE and fine.best < UNLIKE + CLEAR_LEAD else None


def still_disparity(neighbours: Neighbours, view: int, others: list[int], subjects: Floats) -> Floats:
    """A view's disparity from whichever neighbour matches best, and across each subject that of its surroundings."""
    sights = [neighbours.sight(view, other) for other in others]
    costs = np.array([neighbours.own_mismatch(view, other) for other in others]) + [~each.returns for each in sights]
    disparity = np.choose(costs.argmin(0), [each.disparity for each in sights])
    known = ((costs.min(0) < MISMATCH / 3) & (subjects == 0)).astype(np.float32)
    near, far = (cv2.GaussianBlur(np.dstack([disparity * known, known]), (0, 0), sigma) for sigma in (2, 12))
    total, weight = cv2.split(near + 0.01 * far)
    disparity = (total + 1e-8 * np.median(disparity)) / (weight + 1e-8)
    count, labels = cv2.connectedComponents(subjects)
    for label in range(1, count):
        disparity[labels == label] = np.median(disparity[labels == label])
    return cv2.blur(disparity, (FEATHER, FEATHER))


def moved_subjects(neighbours: Neighbours) -> dict[int, Moved]:
    """Every view's maps by its number, or none if the scene stood still."""
    order = neighbours.pose.order
    links = [link for line in (*order.tolist(), *order.T.tolist()) for link in pairwise(line)]
    outlines: list[tuple[int, Floats]] = []
    for link in links:
        suspects = {view: Suspects(neighbours, view, other) for view, other in (link, link[::-1])}
        for view, other in (link, link[::-1]):
            for centre, radius in suspects[view].centres():
                if (place := new_place(suspects[view], suspects[other], centre, radius)) is not None:
                    outlines += [(view, suspects[view].outline_at(centre)), (other, suspects[other].outline_at(place))]
    median = neighbours.pose.median_disparity * neighbours.scale

    def drawn(shapes: Iterable[Floats]) -> Floats:
        mask = np.zeros(neighbours.grey(0).shape, np.uint8)
        for shape in shapes:
            cv2.fillConvexPoly(mask, shape.astype(np.int32), [1])
        return cv2.dilate(mask, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * MARGIN + 1,) * 2))

    def moved(view: int) -> Moved:
        others = [sum(link) - view for link in links if view in link]
        own = drawn(outline for owner, outline in outlines if owner == view).astype(np.float32)
        seen = (
            outline - median * to_xy(neighbours.step(owner, view))
            for owner, outline in outlines
            if owner in (view, *others)
        )
        disparity = still_disparity(neighbours, view, others, drawn(seen))
        return Moved(cv2.blur(own, (FEATHER, FEATHER)), disparity / own.shape[1])

    return {view: moved(view) for view in range(order.size)} if outlines else {}
