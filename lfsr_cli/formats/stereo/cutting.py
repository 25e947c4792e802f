"""Cuts one picture into its frames: a pair side by side or over and under, a stereo card, or a strip of film.

A photo of twins or of a row of windows repeats too. So the frames must also have edges, match all over, and differ as
viewpoints do.
"""

from math import inf
from typing import NamedTuple

import cv2
import numpy as np

from lfsr_cli.formats.stereo.edges import Frame, mounted, seams, skew
from lfsr_cli.formats.stereo.repeats import Repeats, find_repeats
from lfsr_cli.formats.stereo.trimming import FEWEST_POINTS, Matches, matches_between, of_one_size
from lfsr_cli.lightfield import FirstView, Floats, Pixels, cast
from lfsr_cli.ops.alpha import flattened, resampled
from lfsr_cli.ops.scaling import shrunk
from lfsr_cli.ops.tracking import grey_of, moves_with_neighbours

SEARCHED_PIXELS, MEASURED_PIXELS = 160_000, 1_000_000
SMALLEST_FRAME, LONGEST_SHAPE = 32, 3.2
FILLED = 0.65  # of the width, by the frames
LEAST_FOUND, LEAST_SPREAD = 0.2, 0.4  # of a frame's points; of the parts of it that have any
STILL, RELIEF, MOVED = 0.3, 0.15, 2  # pixels


class Cut(NamedTuple):
    views: list[Pixels]  # from the left or the top
    layout: str  # side-by-side, over-under, card or strip
    first: FirstView = FirstView()


def within_area(image: Pixels, pixels: int) -> Pixels:
    scale = min(1, (pixels / (image.shape[0] * image.shape[1])) ** 0.5)
    return shrunk(image, round(scale * max(image.shape[:2])))


def cut_frames(image: Pixels, stated: bool = False) -> Cut | None:
    """None for any other picture. If it is `stated` to hold frames, they need no seam and no parallax."""
    if min(image.shape[:2]) < SMALLEST_FRAME:
        return None
    step = max(1, int((image.shape[0] * image.shape[1] / SEARCHED_PIXELS) ** 0.5 / 3))
    searched = within_area(np.ascontiguousarray(image[::step, ::step]), SEARCHED_PIXELS)
    across, down = find_repeats(grey_of(searched, max(searched.shape)))
    if across and down and min(across.cover, down.cover) > 0.55 and 0.25 < across.share / down.share < 4:
        return None  # a mosaic, or tiles; sprocket holes repeat both ways too, but at the edges only
    stacked = bool(down and (not across or down.share > across.share))
    if (repeats := down if stacked else across) is None:
        return None
    row = np.ascontiguousarray(image.swapaxes(0, 1)) if stacked else image
    if (cut := cut_row(row, repeats.scaled(max(image.shape[:2]) / max(searched.shape[:2])), stated)) is None:
        return None
    if not stacked:
        return cut
    layout = "over-under" if cut.layout == "side-by-side" else cut.layout
    swapped = [1, 0, 2]
    return Cut([view.swapaxes(0, 1) for view in cut.views], layout, FirstView(0, cut.first.warp[swapped][:, swapped]))


def cut_row(image: Pixels, repeats: Repeats, stated: bool) -> Cut | None:
    small = cast(flattened(within_area(image, MEASURED_PIXELS)), np.float32).clip(0, 1)
    scale, count = image.shape[1] / small.shape[1], len(repeats.spans)
    repeats = repeats.scaled(1 / scale)
    angle, starts = skew(small, repeats), seams(small, repeats)
    even = starts == [round(small.shape[1] * number / count) for number in range(1, count)]
    mount = mounted(turned(small, angle), repeats)
    if mount and even and count == 2 and not is_symmetric(mount.frames[0], mount.frames[1], small.shape[1]):
        mount = None  # something plain at one side of each view
    first = FirstView()
    if mount:
        corner = (each.start for each in enlarged(mount.frames[0], scale, small.shape))
        first = FirstView(0, turn_of(image, angle)).cut_at(*corner)
        level = turned(image, angle)
        views = [level[enlarged(frame, scale, small.shape)] for frame in mount.frames]
        least_move = inf if mount.has_margins or not mount.is_sharp else MOVED
    elif starts:
        frames = (Frame(0, len(small), *sides) for sides in zip([0, *starts], [*starts, small.shape[1]], strict=True))
        views = equal_parts(image, count) if even else [image[enlarged(each, scale, small.shape)] for each in frames]
        least_move = STILL if even else inf
    else:
        return None
    sides = np.array([view.shape[:2] for view in views])
    if sides.min() < SMALLEST_FRAME or (sides.max(1) > LONGEST_SHAPE * sides.min(1)).any():
        return None
    if (
        count * sides[:, 1].mean() < FILLED * image.shape[1]
        or (sides.max(0) > (1.12 if not mount else 1.5) * sides.min(0)).any()
    ):
        return None
    if not (stated or are_viewpoints(list(matches_between(views)), least_move)):
        return None
    layout = "strip" if count > 2 else "card" if mount and mount.has_margins else "side-by-side"
    views, first = of_one_size(views, first)
    return Cut(views, layout, first)


def is_symmetric(first: Frame, second: Frame, width: int) -> bool:
    bar = second.left - first.right
    centred = abs(first.right + second.left - width) <= 1 + max(bar / 2, first.left / 8)
    return centred and abs(first.left + second.right - width) < width / 100


def equal_parts(image: Pixels, count: int) -> list[Pixels]:
    """From the left. Of an odd width, a column between them is dropped."""
    width = image.shape[1] // count
    return [image[:, start : start + width] for start in np.linspace(0, image.shape[1] - width, count).astype(int)]


def turn_of(image: Pixels, angle: float) -> Floats:
    """(3, 3), about the picture's centre."""
    return np.vstack(
        [cv2.getRotationMatrix2D(((image.shape[1] - 1) / 2, (image.shape[0] - 1) / 2), angle, 1), (0, 0, 1)]
    )


def turned(image: Pixels, angle: float) -> Pixels:
    if not angle:
        return image
    size = image.shape[1], image.shape[0]
    turn = turn_of(image, angle)[:2]
    flags, border = cv2.INTER_CUBIC, cv2.BORDER_REPLICATE
    level = resampled(image, lambda pixels: cv2.warpAffine(pixels, turn, size, flags=flags, borderMode=border))
    return level.reshape(image.shape).clip(0, None)


def enlarged(frame: Frame, scale: float, shape: tuple[int, ...]) -> tuple[slice, slice]:
    """A frame of the small picture in the whole one, less the pixel by which its inner edges are then unsure."""
    unsure = np.array([1, -1, 1, -1]) * (np.array(frame) != (0, shape[0], 0, shape[1])) * (scale > 1)
    top, bottom, left, right = np.rint((frame + unsure) * scale).astype(int)
    return slice(top, bottom), slice(left, right)


def are_viewpoints(matches: list[Matches], least_move: float) -> bool:
    """Whether frames match all over, and either show depth or move by more than their edges are unsure."""
    tracks = []
    for points, found, _ in matches:
        strong = max(4 * FEWEST_POINTS, len(points) // 3)  # they come first; grain matches by chance
        points, moves = points[:strong], (found - points)[:strong]
        known = np.flatnonzero(moves_with_neighbours(points, moves, 2))
        if len(known) < max(FEWEST_POINTS, LEAST_FOUND * len(points)):
            return False
        parts = (4 * points // (points.max(0) + 1)) @ [1, 4]
        if len(set(parts[known])) < LEAST_SPREAD * len(set(parts)):
            return False
        tracks.append((points[known], moves[known]))
    return any(slides(moves, least_move) or has_relief(points, moves) for points, moves in tracks)


def slides(moves: Floats, least_move: float) -> bool:
    least, most = sorted(np.median(np.abs(moves), axis=0))
    return bool(most > max(least_move, 3 * least))


def has_relief(points: Floats, moves: Floats) -> bool:
    """A flat thing moves as a smooth function of place. Parallax leaves more along one axis, and noise along both."""
    x, y = (points / points.max()).T
    terms = np.column_stack([x**0, x, y, x * x, x * y, y * y])
    rest = np.abs(moves - np.median(moves, axis=0))
    for _ in range(3):
        kept = (rest <= np.percentile(rest, 80, axis=0)).all(1)
        rest = np.abs(moves - terms @ np.linalg.lstsq(terms[kept], moves[kept])[0])
    least, most = sorted(np.percentile(rest, 75, axis=0))
    return bool(most > max(RELIEF, 2 * least))
