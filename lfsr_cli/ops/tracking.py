"""Follows corner points from one view into another, to a fraction of a pixel. Points here are (x, y), as in OpenCV."""

import cv2
import numpy as np
from numpy.typing import NDArray

from lfsr_cli.lightfield import Floats, Pixels
from lfsr_cli.ops.alpha import flattened
from lfsr_cli.ops.optical_flow import SMALLEST_SIDE, optical_flow
from lfsr_cli.ops.remap import sample_at
from lfsr_cli.ops.scaling import shrunk

POINTS = 900
WINDOW = 11
FLOW_SIDE = 192  # a dense flow at this size gives each point its first guess
FEATURE_SIDE = 400
LEAST_LIKENESS = 0.7  # correlation of a point's two patches
TWIN_LIKENESS = 0.88
LEAST_ROUNDNESS = 0.2
ROUND_TRIP = 0.5  # pixels by which the way back may miss
NEIGHBOURS, AGREEING = 8, 2
FEWEST_FEATURES = 6
CLEAR_LEAD = 0.6  # the best match's distance over the next one's
EASY_SHARE, HARD_SHARE = 0.6, 0.25  # of the points; with fewer found, costlier means are tried


def grey_of(view: Pixels, side: int) -> Floats:
    """A view (H, W, C) -> a small grey copy of zero mean and unit variance, so that exposure does not matter."""
    small = flattened(shrunk(view, side)).astype(np.float32)
    grey = cv2.cvtColor(small, cv2.COLOR_RGB2GRAY) if small.shape[2] == 3 else small[..., 0]
    grey = np.nan_to_num(grey) if view.dtype.kind == "f" else grey
    mean, deviation = (value.item() for value in cv2.meanStdDev(grey))
    return (grey - mean) / (deviation + 1e-6)


def detail_of(grey: Floats) -> Floats:
    """Local contrast alone, within about ±2: it survives vignetting and a change of tone curve."""
    smooth = cv2.GaussianBlur(grey, (0, 0), 0.7)
    detail = smooth - cv2.blur(smooth, (9, 9))
    return detail / np.sqrt(cv2.blur(detail * detail, (9, 9)) + 0.02**2)


def as_bytes(image: Floats) -> NDArray[np.uint8]:
    return np.asarray(cv2.addWeighted(image, 45, image, 0, 128, dtype=cv2.CV_8U), np.uint8)


def coarse_flow(first: Floats, second: Floats) -> Floats:
    """(H, W, 2): where each pixel of the first image went."""
    # DIS's pyramid is deeper on a square.
    side = max(SMALLEST_SIDE, min(FLOW_SIDE, max(first.shape)))
    pair = [as_bytes(cv2.resize(image, (side, side), interpolation=cv2.INTER_AREA)) for image in (first, second)]
    flow = optical_flow(*pair, rough=True)
    return cv2.resize(flow * np.array(first.shape[::-1], np.float32) / side, first.shape[::-1])


def values_at(image: Floats, points: Floats) -> Floats:
    """The image at points (N, ..., 2), bilinearly."""
    if not len(points):
        return np.zeros((*points.shape[:-1], *image.shape[2:]), image.dtype)
    places = points.reshape(len(points), -1, 2)
    return sample_at(image, places[..., 1], places[..., 0]).reshape(*points.shape[:-1], *image.shape[2:])


def patches_at(image: Floats, points: Floats, side: int = WINDOW) -> Floats:
    """(N, side²): the pixels around each point."""
    around = np.indices((side, side), np.float32).reshape(2, -1).T - side // 2
    return values_at(image, points[:, None].astype(np.float32) + around)


def unit(vectors: Floats) -> Floats:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)


class Tracker:
    """The points of one grey view, and the means to find them in others."""

    def __init__(self, grey: Floats) -> None:
        self.grey, self.detail = grey, detail_of(grey)
        corners = corners_of(grey, POINTS)
        patches = unit(patches_at(self.detail, corners))
        usable = (roundness(patches) > LEAST_ROUNDNESS) & ~repeated(corners, patches, max(grey.shape) / 4)
        self.points, self.patches = corners[usable][:POINTS], patches[usable][:POINTS]

    def find(self, grey: Floats) -> Floats:
        """(N, 2): each point's place in another view, or NaN."""
        found = self._find_level(grey)
        if len(found) and share_found(found) < HARD_SHARE and (turn := turn_between(self.grey, grey)) is not None:
            flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
            level = cv2.warpAffine(grey, turn, grey.shape[::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE)
            return max(found, self._find_level(level) @ turn[:, :2].T + turn[:, 2], key=share_found)
        return found

    def _find_level(self, grey: Floats) -> Floats:
        """In a view turned by a few degrees at most."""
        found = np.full_like(self.points, np.nan)
        if not len(found):
            return found
        detail = detail_of(grey)
        self._try(detail, self.points + values_at(coarse_flow(self.grey, grey), self.points), found, levels=1)
        if share_found(found) < EASY_SHARE:
            # Wide parallax defeats a smooth flow: let each point choose among all corners, then ask its neighbours.
            candidates = corners_of(grey, 6 * POINTS)
            if len(candidates) > 1:
                distances = 1 - self.patches @ unit(patches_at(detail, candidates)).T
                best, second = np.partition(distances, 1, axis=1)[:, :2].T
                clear = (best < CLEAR_LEAD * second)[:, None]
                self._try(detail, np.where(clear, candidates[distances.argmin(1)], np.nan), found, levels=0)
            self._spread(detail, found)
        return found

    def _spread(self, detail: Floats, found: Floats) -> None:
        known = np.flatnonzero(np.isfinite(found[:, 0]))
        if len(known):
            nearest = cv2.BFMatcher().knnMatch(self.points, self.points[known], 3)
            for neighbours in known[[[match.trainIdx for match in near] for near in nearest]].T:
                self._try(detail, self.points + (found - self.points)[neighbours], found, levels=0)

    def _try(self, detail: Floats, guesses: Floats, found: Floats, levels: int) -> None:
        """Fill the gaps in `found` wherever a guess leads to a sound match."""
        missing = np.flatnonzero(np.isnan(found[:, 0]) & np.isfinite(guesses[:, 0]))
        if not len(missing):
            return
        here, there, points = as_bytes(self.detail), as_bytes(detail), self.points[missing]
        places = lucas_kanade(here, there, points, guesses[missing], levels)
        back = lucas_kanade(there, here, places, points, levels=0)
        inside = ((places >= WINDOW // 2) & (places < np.array(detail.shape[::-1]) - WINDOW // 2)).all(1)
        alike = (self.patches[missing] * unit(patches_at(detail, places))).sum(1) > LEAST_LIKENESS
        sound = inside & alike & (np.linalg.norm(back - points, axis=1) < ROUND_TRIP)
        found[missing[sound]] = places[sound]


def share_found(places: Floats) -> float:
    return float(np.isfinite(places[:, 0]).sum() / max(1, len(places)))


def moves_with_neighbours(points: Floats, moves: Floats, tolerance: float) -> Floats:
    """(N,) mask of the points that move as some near them do. Chance matches go anywhere; a move may be NaN."""
    known, sound = np.flatnonzero(np.isfinite(moves[:, 0])), np.zeros(len(points), bool)
    if len(known) > NEIGHBOURS:
        matches = cv2.BFMatcher().knnMatch(points[known], points[known], NEIGHBOURS + 1)
        nearest = known[[[match.trainIdx for match in near[1:]] for near in matches]]
        sound[known] = (np.abs(moves[nearest] - moves[known, None]).max(2) < tolerance).sum(1) >= AGREEING
    return sound


def lucas_kanade(first: Pixels, second: Pixels, points: Floats, guesses: Floats, levels: int) -> Floats:
    found, _, _ = cv2.calcOpticalFlowPyrLK(
        first,
        second,
        points.astype(np.float32),
        guesses.astype(np.float32),
        winSize=(WINDOW, WINDOW),
        maxLevel=levels,
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
    )
    return found


def corners_of(grey: Floats, count: int) -> Floats:
    """(N, 2): roughly `count` corners, strongest first, and spread over the whole view."""
    inside = np.zeros(grey.shape, np.uint8)
    inside[WINDOW // 2 : -WINDOW // 2, WINDOW // 2 : -WINDOW // 2] = 1
    spacing = max(2.0, 0.65 * (grey.size / count) ** 0.5)
    corners = cv2.goodFeaturesToTrack(cv2.GaussianBlur(grey, (0, 0), 1), 0, 1e-4, spacing, mask=inside, blockSize=5)
    return np.zeros((0, 2), np.float32) if corners is None else corners.reshape(-1, 2)


def repeated(points: Floats, patches: Floats, reach: float) -> Floats:
    """(N,) mask of the points with a twin within reach. On a repeated pattern, a match can be a whole period off."""
    one, other = np.divmod(np.flatnonzero(patches @ patches.T > TWIN_LIKENESS), max(1, len(points)))
    near = (one != other) & (np.abs(points[one] - points[other]).max(1, initial=0) < reach)
    return np.bincount(one[near], minlength=len(points)) > 0


def roundness(patches: Floats) -> Floats:
    """(N,): 1 where a patch varies alike in all directions, 0 for a straight edge, along which a match can slide."""
    squares = patches.reshape(-1, WINDOW, WINDOW)
    dy, dx = squares[:, 2:, 1:-1] - squares[:, :-2, 1:-1], squares[:, 1:-1, 2:] - squares[:, 1:-1, :-2]
    xx, xy, yy = ((a * b).sum((1, 2)) for a, b in ((dx, dx), (dx, dy), (dy, dy)))
    return 4 * (xx * yy - xy * xy) / ((xx + yy) ** 2 + 1e-9)


def turn_between(first: Floats, second: Floats) -> Floats | None:
    """(2, 3): the roll, zoom and shift from one view to the other, by SIFT features, if the roll or zoom is large."""
    sift = cv2.SIFT.create(1000, contrastThreshold=0.02)
    small = [as_bytes(shrunk(grey, FEATURE_SIDE)) for grey in (first, second)]
    (here, looks), (there, their_looks) = (sift.detectAndCompute(image, None) for image in small)
    candidates = cv2.BFMatcher().knnMatch(looks, their_looks, k=2) if min(len(here), len(there)) > 1 else []
    pairs = np.array(
        [(here[a.queryIdx].pt, there[a.trainIdx].pt) for a, b in candidates if a.distance < 0.7 * b.distance]
    )
    if len(pairs) < FEWEST_FEATURES:
        return None
    turn, _ = cv2.estimateAffinePartial2D(pairs[:, 0].copy(), pairs[:, 1].copy())
    if turn is None or not 0.25 < np.linalg.det(turn[:, :2]) < 4 or np.abs(turn[:, :2] - np.eye(2)).max() < 0.05:
        return None
    return turn * [1, 1, max(first.shape) / max(small[0].shape)]
