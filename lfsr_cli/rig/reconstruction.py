"""Structure from motion (SfM): each view's camera and homography against a reference, and some points' depths."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from lfsr_cli.cameras import lattice
from lfsr_cli.lightfield import Floats, Size
from lfsr_cli.ops.scaling import shrunk
from lfsr_cli.ops.tracking import Tracker
from lfsr_cli.rig.bundle_adjustment import HOMOGRAPHY, SHIFT, SIMILARITY, Bundle, adjust_bundle, resect
from lfsr_cli.rig.homography import to_xy, to_yx, translation
from lfsr_cli.rig.overlap import move_together
from lfsr_cli.rig.views import SMALLEST_SIDE, GivenViews

FEWEST_POINTS, FEWEST_FOR_TURNS = 12, 40
CLOSE, LEVEL = 0.25, 0.75  # pixels
LEVEL_FAVOUR = 1.6
MOST_KEY_VIEWS = 6
THREADS = 4
LARGEST_ERROR = 0.002  # of the longer side; past it, the views fit no rig
SMALLEST_TURN = 0.25  # pixels of error, at full size, that turned cameras must account for
SMALLEST_EFFECT = 0.05  # pixels
SMALLEST_RELIEF = 0.15  # pixels


@dataclass(frozen=True)
class Reconstruction:
    """In the pixels of the grey views. A view that could not be measured has NaN throughout.

    A view's warp brings the scene's median plane into line with the reference. What is left of a point's motion is
    -depth * position. Which sign of both means "nearer" is not known here.
    """

    reference: int
    size: Size  # of the grey views
    tracks: Floats  # (V, N, 2), as (x, y)
    depths: Floats  # (N,)
    positions: Floats  # (V, 2), as (y, x), the widest extent being 1
    warps: Floats  # (V, 3, 3), about the picture's centre
    error: float  # of a typical point
    support: int  # how many points fit closely
    turned: bool  # whether the warps are more than shifts

    @property
    def shifts(self) -> Floats:
        """(V, 2): how far down and right the median plane moves at the picture's centre."""
        return -to_yx(self.warps[:, :2, 2])

    @property
    def tolerance(self) -> float:
        """The pixels of misfit that say nothing about the rig: points err together, and more so when few."""
        return max(SMALLEST_EFFECT, self.error * (1 + 5 / len(self.depths) ** 0.5))

    @property
    def has_relief(self) -> bool:
        """Whether points differ in depth by more than noise. If not, `positions` means nothing."""
        apart = np.abs(self.depths) > max(SMALLEST_RELIEF, 4 * self.error)
        return bool(apart.sum() >= max(6, 0.03 * len(apart)))


def on_level_rig(tracks: Floats, places: Floats) -> Floats:
    """(N,) mask of the tracks (K, N, 2) that a rectangular rig could make, its views being at grid `places` (K, 2)."""
    motions, steps = tracks - tracks.mean(0), places - places.mean(0)

    def fits(axes: Floats) -> Floats:
        disparities = (motions * axes[:, None]).sum(0) / ((axes**2).sum(0) + 1e-9)
        return np.abs(motions - disparities * axes[:, None]).max((0, 2)) < LEVEL

    return max(fits(steps), fits(steps[:, ::-1]), key=np.sum)


def seen_by_all(tracks: Floats) -> Floats:
    return np.isfinite(tracks.sum((0, 2)))


def key_views(tracks: Floats, wanted: Sequence[int]) -> list[int]:
    """The wanted views, reference first, or else the best tracked: whichever share enough points for a joint fit."""
    related = [int(v) for v in np.argsort(np.isnan(tracks).sum((1, 2)), kind="stable") if v != wanted[0]]
    choices = [list(wanted), *([wanted[0], *related[:count]] for count in (3, 2, 1))]
    return next((keys for keys in choices if seen_by_all(tracks[keys]).sum() >= FEWEST_POINTS), [])


def simplest_fit(tracks: Floats, pixel: float, full_size_pixel: float) -> tuple[Bundle, int]:
    """The fit with shifts alone, unless turning the cameras explains much more; and its freedom."""
    shifted = adjust_bundle(tracks, SHIFT, pixel)
    if shifted.error < SMALLEST_TURN * full_size_pixel or tracks.shape[1] < FEWEST_FOR_TURNS:
        return shifted, SHIFT

    def best_of(freedom: int, simpler: Bundle) -> Bundle:
        return min((adjust_bundle(tracks, freedom, pixel, start) for start in (None, simpler)), key=lambda f: f.error)

    similar = best_of(SIMILARITY, shifted)
    projective = best_of(HOMOGRAPHY, similar)
    best, freedom = (projective, HOMOGRAPHY) if projective.error < 0.75 * similar.error else (similar, SIMILARITY)
    return (best, freedom) if best.error < 0.5 * shifted.error else (shifted, SHIFT)


def fit_tracks(tracks: Floats, keys: list[int], size: Size, scale: float) -> Reconstruction | None:
    """Tracks (V, N, 2) in grey views of this size, which are `scale` times the full size. None if no rig fits them."""
    if tracks.shape[1] < FEWEST_POINTS:
        return None
    radius = max(size) / 2
    centred = (tracks - (np.array(size[::-1]) - 1) / 2) / radius
    fit, freedom = simplest_fit(centred[keys], 1 / radius, scale / radius)
    if not fit.error * radius < max(0.5, LARGEST_ERROR * max(size)):
        return None
    sound = fit.errors < 3 * fit.error + 0.1 / radius
    median = np.median(fit.depths[sound])
    depths = fit.depths - median
    warps, positions = np.full((len(tracks), 3, 3), np.nan), np.full((len(tracks), 2), np.nan)
    warps[keys], positions[keys] = translation(median * fit.positions) @ fit.warps, fit.positions
    for view in set(range(len(tracks))) - set(keys):
        known = sound & np.isfinite(centred[view, :, 0])
        if known.sum() >= FEWEST_POINTS:
            sight = centred[view, known], fit.places[known], depths[known]
            warps[view], positions[view] = resect(*sight, freedom, 1 / radius)
    extent = float((np.nanmax(positions, 0) - np.nanmin(positions, 0)).max()) + 1e-12
    to_pixels = np.diag([radius, radius, 1])
    return Reconstruction(
        keys[0],
        size,
        tracks[:, sound],
        depths[sound] * radius * extent,
        to_yx(positions) / extent,
        to_pixels @ warps @ np.linalg.inv(to_pixels),
        fit.error * radius,
        int((fit.errors * radius < CLOSE).sum()),
        freedom != SHIFT,
    )


def best_reconstruction(
    tracks: Floats, keys: list[int], places: Floats, size: Size, scale: float
) -> Reconstruction | None:
    """False matches can outnumber true ones. On a fixed rig most give themselves away, so try without those too."""
    tracks = tracks[:, seen_by_all(tracks[keys])]
    level = on_level_rig(tracks[keys], places[keys])
    fixed = fit_tracks(tracks[:, level], keys, size, scale) if level.mean() > 0.2 else None
    free = fit_tracks(tracks, keys, size, scale) if level.mean() < 0.8 or not fixed else None
    return free if free and (not fixed or free.support > LEVEL_FAVOUR * fixed.support) else fixed


def track_views(views: GivenViews, reference: int, side: int) -> tuple[Tracker, Floats]:
    """The reference's points, and their places (V, N, 2) in every view, all shrunk to `side`."""
    tracker = Tracker(shrunk(views.grey(reference), side))

    def find(view: int) -> Floats:
        return tracker.points if view == reference else tracker.find(shrunk(views.grey(view), side))

    with ThreadPoolExecutor(THREADS) as pool:
        return tracker, np.array(list(pool.map(find, range(views.count))))


def reconstruct(views: GivenViews) -> tuple[Reconstruction | None, set[int]]:
    """The reconstruction, if the pictures allow one, and the views that were seen to show the reference's scene."""
    rows, columns = views.field.grid
    reference = (rows - 1) // 2 * columns + (columns - 1) // 2 if views.field.ordered else 0
    corners = [0, columns - 1, views.count - columns, views.count - 1]
    wanted = list(dict.fromkeys([reference, *(range(views.count) if views.count <= MOST_KEY_VIEWS else corners)]))
    places = to_xy(lattice(views.field.grid)).reshape(-1, 2)
    with ThreadPoolExecutor(THREADS) as pool:
        list(pool.map(views.grey, wanted))  # decodes them side by side
    related, longest = {reference}, max(views.grey(reference).shape)
    for side in (longest, longest // 3):  # noise or blur can leave nothing to track at first
        if side < SMALLEST_SIDE:
            break
        tracker, tracks = track_views(views, reference, side)
        related |= {view for view, found in enumerate(tracks) if move_together(tracker.points, found)}
        if keys := key_views(tracks, wanted):
            found = best_reconstruction(tracks, keys, places, tracker.grey.shape, side / max(views.given.size))
            if found and (views.count > 4 or np.isfinite(found.positions).all()):
                return found, related
    return None, related
