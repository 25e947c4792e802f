"""Bundle adjustment for cameras in one plane: it splits tracked motion into parallax and a homography for each view.

Points are (x, y). View v shows point i, once the view is warped, at  place[i] - depth[i] * positions[v].
Fitting both at once keeps a homography from flattening the scene's largest plane, as a plain one would.
"""

from typing import NamedTuple

import numpy as np

from lfsr_cli.lightfield import Floats
from lfsr_cli.rig.homography import GENERATORS, project, step_of, translation
from lfsr_cli.rig.least_squares import regress, robust_weights

SHIFT, SIMILARITY, HOMOGRAPHY = 2, 4, 8  # how many of the generators a view's warp may use
# A slant added to every depth looks just like stretch and shear, which cameras hardly do: hold those two back.
RELUCTANCE = np.array([0, 0, 1e-6, 1e-6, 1e-6, 1e-6, 3e-3, 3e-3])
RESECTION_STEPS, MOST_STEPS = 8, 40
SETTLED = 0.003  # pixels


class Bundle(NamedTuple):
    """In the tracks' units, with the origin at the picture's centre. Sign and scale of depth are arbitrary."""

    warps: Floats  # (V, 3, 3), from each view into the frame of the first
    positions: Floats  # (V, 2)
    places: Floats  # (N, 2)
    depths: Floats  # (N,)
    errors: Floats  # (N,), the root mean square over a point's free coordinates

    @property
    def error(self) -> float:
        return float(np.median(self.errors))


def motions_at(points: Floats, freedom: int) -> Floats:
    """Points (..., 2) -> (..., 2, freedom): how each generator moves them."""
    lifted = np.concatenate([points, np.ones_like(points[..., :1])], -1)
    moved = (lifted @ GENERATORS[:freedom].T.reshape(3, -1)).reshape(*points.shape[:-1], 3, freedom)
    return moved[..., :2, :] - points[..., None] * moved[..., 2:, :]


def resect(seen: Floats, places: Floats, depths: Floats, freedom: int, pixel: float) -> tuple[Floats, Floats]:
    """One view's warp and position, from its sight (N, 2) of points whose places and depths are known."""
    warp, weights = np.eye(3), np.ones(len(seen))
    for _ in range(RESECTION_STEPS):
        moved = project(warp, seen)
        design = np.concatenate([motions_at(moved, freedom), depths[:, None, None] * np.eye(2)], 2)
        amounts = regress(design, places - moved, weights)
        weights = robust_weights(np.linalg.norm(design @ amounts + moved - places, axis=1), 0.02 * pixel)
        warp = step_of(amounts[:freedom]) @ warp
    return warp / warp[2, 2], amounts[freedom:]


def adjust_bundle(tracks: Floats, freedom: int, pixel: float, start: Bundle | None = None) -> Bundle:
    """Tracks (V, N, 2) with no gaps, scaled to about ±1, of which one pixel is `pixel`."""
    views, count = tracks.shape[:2]
    if start is None:
        warps = np.tile(np.eye(3), (views, 1, 1))
        if freedom > SHIFT:
            warps[1:] = [resect(seen, tracks[0], np.zeros(count), freedom, pixel)[0] for seen in tracks[1:]]
        positions = commonest_direction(project(warps, tracks), pixel)
    else:
        warps, positions = start.warps, start.positions
    centring = np.kron(np.eye(views) - 1 / views, np.eye(2))
    change = np.inf
    for step in range(MOST_STEPS + 1):
        direction = centring @ positions.ravel()
        direction /= np.linalg.norm(direction) + 1e-12
        positions = direction.reshape(views, 2) - direction[:2]
        # With the median depth at 0, a change of position leaves the shifts alone.
        median = np.median(np.einsum("vnc,vc->n", project(warps, tracks), direction.reshape(views, 2)))
        warps = translation(-median * positions) @ warps
        moved = project(warps, tracks)
        unexplained = centring - np.outer(direction, direction)
        stacked = moved.transpose(1, 0, 2).reshape(count, -1)
        depths, residuals = -stacked @ direction, stacked @ unexplained
        common = np.median(residuals, 0) if step == 0 else 0  # the shifts, which are not fitted yet
        errors = np.linalg.norm(residuals - common, axis=1) / np.sqrt(2 * views - 3)
        if step == MOST_STEPS or change < SETTLED * pixel:
            break
        # Gauss-Newton on the other views' warps and positions, with each point's place and depth projected out.
        spread = depths.std() + 0.05 * pixel
        levers = np.broadcast_to((depths / spread)[:, None, None] * np.eye(2), (views, count, 2, 2))
        own = np.concatenate([motions_at(moved, freedom), levers], 3)
        design = np.concatenate([unexplained[:, 2 * v : 2 * v + 2] @ own[v] for v in range(1, views)], 2)
        reluctance = np.append(RELUCTANCE[:freedom], [0, 0]) * np.clip(np.median(errors) / pixel, 0.02, 0.1)
        so_far = np.pad((amounts_of(warps[1:]) * (RELUCTANCE > 0))[:, :freedom], ((0, 0), (0, 2))).ravel()
        damping = np.tile(reluctance, views - 1) + 1e-7
        total = regress(design, design @ so_far - residuals, robust_weights(errors, 0.02 * pixel), damping)
        amounts = (total - so_far).reshape(views - 1, -1)
        change = np.abs(amounts).max()
        warps[1:] = step_of(amounts[:, :freedom]) @ warps[1:]
        warps /= warps[:, 2:, 2:]
        positions[1:] += amounts[:, freedom:] / spread
    places = moved.mean(0) - depths[:, None] * direction[:2]
    return Bundle(warps, positions, places, depths, errors)


def amounts_of(warps: Floats) -> Floats:
    """(V, 8): the inverse of `step_of`, less the stretch that any pan or tilt brings with it."""
    changes = warps - np.eye(3)
    changes[:, :2, :2] -= warps[:, :2, 2:] @ warps[:, 2:, :2] / 2
    return np.tensordot(changes, GENERATORS, ((1, 2), (1, 2))) / (GENERATORS**2).sum((1, 2))


def commonest_direction(tracks: Floats, pixel: float) -> Floats:
    """Tracks (V, N, 2) -> (V, 2): the way of moving through the views that most points share, give or take a factor."""
    motions = (tracks - tracks.mean(0)).transpose(1, 0, 2).reshape(tracks.shape[1], -1)
    some = motions[:: max(1, len(motions) // 60)]
    crowding = np.sort(np.abs(some[:, None] - some).sum(2), 1)[:, len(some) // 6]
    motions = motions - some[crowding.argmin()]  # a point with close company is a sound one
    lengths = np.linalg.norm(motions, axis=1)
    longest = np.argsort(lengths)[len(lengths) // 2 :]
    candidates = (motions / (lengths[:, None] + 1e-12))[longest[:: max(1, len(longest) // 100)]]
    misses = lengths[:, None] ** 2 - (motions @ candidates.T) ** 2
    tolerance = 0.5 * pixel + 0.03 * lengths[:, None]
    return candidates[np.minimum(misses / tolerance**2, 1).sum(0).argmin()].reshape(-1, 2)
