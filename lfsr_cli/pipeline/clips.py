"""Which frames of an animation or a video are views: each viewpoint once, or a few that are evenly spaced."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from lfsr_cli.errors import LfsrError, listing
from lfsr_cli.formats import Stored
from lfsr_cli.formats.limits import MAX_IMAGE_PIXELS, check_size
from lfsr_cli.formats.stereo.clips import Clip
from lfsr_cli.lightfield import FirstView, Floats, Grid, as_text, copies_from
from lfsr_cli.ops.scaling import shrunk
from lfsr_cli.ops.tracking import Tracker, grey_of, moves_with_neighbours, share_found
from lfsr_cli.rig.least_squares import regress, robust_weights

TRACKED_SIDE, MOST_TRACKED = 320, 40
MOST_KEPT, PICKED = 9, 7  # viewpoints: so many are all kept, and of more, so many are picked
MOST_UNTRACKED = 25
SAME_PLACE = 0.04  # of the whole way
FEWEST_POINTS, LEAST_FOUND = 16, 0.15
FARTHEST = 0.2  # of the picture's side, that the scene may slide from the middle frame; the views share the rest
RELIEF, STILL = 0.25, 0.15  # pixels


def row_of(stored: Stored, clip: Clip, grid: Grid | None) -> Stored:
    """A `grid` with as many views as the clip has frames takes them all, and a shorter line says how many to pick."""
    source, every = stored.field.source, list(range(clip.length))
    if grid and grid[0] * grid[1] == clip.length:
        return Stored.stack(with_frames(stored, clip, every).field, "frame")
    if grid and min(grid) > 1:
        raise LfsrError(f"{source} holds {clip.length} frames, not {as_text(grid)}. Correct --grid, or leave it out.")
    numbers, places = camera_path(clip)
    tracked = np.isfinite(places)
    distinct = viewpoints(numbers[tracked], places[tracked])
    if clip.length <= MOST_UNTRACKED and len(distinct) <= MOST_KEPT and not tracked.all():
        return Stored.stack(with_frames(stored, clip, every).field, "frame")  # to be judged as any photos are
    if len(distinct) < 2:
        raise LfsrError(
            f"{source} shows no scene from more than one place. Film a still subject while sliding the camera "
            "sideways, and trim the rest away."
        )
    if len(distinct) <= MOST_KEPT and (not grid or max(grid) == len(distinct)):
        picked, why = distinct, "one for each viewpoint"
    else:
        picked, why = evenly_spaced(numbers, places, max(grid) if grid else PICKED), "evenly spaced"
    row = with_frames(stored, clip, picked).field
    names = listing([str(number + 1) for number in picked], MOST_KEPT)
    notes = (f"Took frames {names} of the {clip.length} in {row.name}, {why}.",) * (picked != every)
    row = replace(row, notes=row.notes + notes, first=FirstView(picked.index(min(picked))))
    return Stored(row.regridded(grid) if grid and max(grid) == len(picked) else row)


def with_frames(stored: Stored, clip: Clip, numbers: list[int]) -> Stored:
    check_size(clip.size, f"each of {len(numbers)} frames of {stored.field.source}", MAX_IMAGE_PIXELS // len(numbers))
    frames = dict(zip(sorted(numbers), clip.frames(set(numbers), max(clip.size)), strict=True))
    views = np.stack([frames[number] for number in numbers])[None]
    return Stored(replace(stored.field, grid=(1, len(numbers)), view=copies_from(views)).without_false_alpha())


def camera_path(clip: Clip) -> tuple[Floats, Floats]:
    """The numbers of some frames, and how far along its way the camera is in each: NaN if out of the middle's reach."""
    frames = list(clip.frames(range(clip.length), TRACKED_SIDE))
    numbers = np.arange(len(frames))
    if len(frames) > MOST_TRACKED:  # most are taken where the picture changes
        thumbnails = (grey_of(shrunk(frame, 48), 48) for frame in frames)
        change = np.cumsum([0, *(np.abs(a - b).mean() for a, b in pairwise(thumbnails))])
        numbers = np.unique(np.searchsorted(change, np.linspace(0, change[-1], MOST_TRACKED)))
    tracker = Tracker(grey_of(frames[numbers[len(numbers) // 2]], TRACKED_SIDE))
    if len(tracker.points) < FEWEST_POINTS:
        return numbers, np.full(len(numbers), np.nan)
    moves = np.array([tracker.find(grey_of(frames[number], TRACKED_SIDE)) for number in numbers]) - tracker.points
    for move in moves:
        move[~moves_with_neighbours(tracker.points, move, 1)] = np.nan
    reach = FARTHEST * np.array(tracker.grey.shape[::-1])
    near = np.array(
        [
            share_found(each) > max(LEAST_FOUND, FEWEST_POINTS / len(each))
            and (np.abs(np.nanmedian(each, axis=0)) < reach).all()
            for each in moves
        ]
    )
    places = np.full(len(numbers), np.nan)
    if near.any():
        places[near] = places_from(tracker.points / max(tracker.grey.shape), moves[near])
    return numbers, places


def places_from(points: Floats, moves: Floats) -> Floats:
    """Moves (frames, N, 2) of points (N, 2) -> (frames,). Only parallax counts, as a shaking hand shifts all alike."""
    x, y = (points - points.mean(0)).T
    one, zero = np.ones_like(x), np.zeros_like(x)
    turns = np.array([[one, zero], [zero, one], [-y, x], [x, y], [x * x, x * y], [x * y, y * y]]).T  # (N, 2, 6)
    relief = np.array([move - turns @ fitted(turns, move) for move in moves])
    extents = np.array([extent(each) for each in relief])
    if extents.max() > RELIEF:
        # A point's parallax is its share of the camera's way, so all frames far from the middle vote on it.
        far = relief[extents > extents.max() / 2] / extents[extents > extents.max() / 2, None, None]
        sides = np.sign(np.nansum(far.clip(-1, 1) * far[0].clip(-1, 1), (1, 2)))
        parallax = np.ma.median(np.ma.masked_invalid(far * sides[:, None, None]), axis=0).filled(np.nan)
        parallax[np.linalg.norm(parallax, axis=1) > 3] = np.nan
        design = np.concatenate([turns, parallax[..., None]], 2)
        return np.array([fitted(design, move)[-1] for move in moves])
    shifts = np.nanmedian(moves, axis=1)  # the scene is flat, or far
    along = shifts[:, np.ptp(shifts, axis=0).argmax()]
    return along if np.ptp(along) > STILL else 0 * along


def extent(moves: Floats) -> float:
    return float(np.nanpercentile(np.linalg.norm(moves, axis=1), 80))


def fitted(design: Floats, move: Floats) -> Floats:
    known = np.isfinite(move[:, 0] + design.sum((1, 2)))
    if known.sum() < design.shape[2]:
        return np.full(design.shape[2], np.nan)
    design, move, weights = design[known], move[known], np.ones(known.sum())
    for _ in range(3):
        amounts = regress(design, move, weights)
        weights = robust_weights(np.linalg.norm(move - design @ amounts, axis=1), 0.05)
    return amounts


def viewpoints(numbers: Floats, places: Floats) -> list[int]:
    """The first frame from each place, in their order along the way."""
    kept: dict[int, float] = {}
    for number, place in zip(numbers.tolist(), places, strict=True):
        if all(abs(place - other) > SAME_PLACE * np.ptp(places) for other in kept.values()):
            kept[number] = place
    row = sorted(kept, key=kept.__getitem__)
    return row if row[:1] <= row[-1:] else row[::-1]


def evenly_spaced(numbers: Floats, places: Floats, count: int) -> list[int]:
    """From the one pass that goes farthest: a hand does not come back at the same height."""
    lost = np.flatnonzero(np.isnan(places))
    stretches = (each[np.isfinite(places[each])] for each in np.split(np.arange(len(places)), lost))
    stretch = max((each for each in stretches if len(each)), key=lambda each: np.ptp(places[each]))
    numbers, places = numbers[stretch], places[stretch]
    low, high = (
        np.flatnonzero(np.abs(places - end) <= SAME_PLACE / 4 * np.ptp(places)) for end in (min(places), max(places))
    )
    first, last = min(((min(a, b), max(a, b)) for a in low for b in high), key=np.ptp)
    frames = np.arange(numbers[first], numbers[last] + 1)
    between, wanted = np.interp(frames, numbers, places), np.linspace(places[first], places[last], count)
    return list(dict.fromkeys(frames[np.abs(between - wanted[:, None]).argmin(1)].tolist()))
