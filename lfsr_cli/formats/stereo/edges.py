"""The edges of frames that lie in a row: a seam where two meet, or the bars or the mount around them.

Pictures here are (H, W, C) floats from 0 to 1, with the frames from left to right.
"""

from functools import partial
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from lfsr_cli.formats.stereo.repeats import Repeats
from lfsr_cli.lightfield import Floats

SEAM, EVEN_SEAM = 0.35, 0.2  # share of a line along which the step across it stands out; in a photo about 0.07
STEEPEST = 4  # degrees by which a scan may be crooked
PLAIN = 0.35  # a mount's spread of levels, over a picture's
COVERED = 0.88  # share of a line that is mount
STRAIGHT, STRAIGHT_IN_DARK = 0.5, 0.25  # the fall in that share at a frame's edge
MATCHED = 0.7  # so much of the span of the matched points is surely picture
SAME_WIDTH = 1.12
FAINTEST = 0.02  # difference in level that tells picture from mount
BLACK, WHITE, THIN = 0.25, 0.9, 0.04  # bars with no margin beside the outer frames are one of these
ARCH, ROUNDING = 0.3, 0.04  # of a frame's height, at most


class Frame(NamedTuple):
    top: int
    bottom: int
    left: int
    right: int


class Mounted(NamedTuple):
    frames: list[Frame]
    has_margins: bool  # and not only bars between the frames
    is_sharp: bool  # straight edges show; a dark scene's merge with the bars


class Edge(NamedTuple):
    reach: int  # lines of picture, counted outwards from a frame's middle
    run: int = 0  # lines of mount after those
    straight: bool = False


def gaps(repeats: Repeats, width: int) -> list[slice]:
    """The columns in which one frame ends and the next begins."""
    slack = 0.15 * repeats.pitch
    ends = (sorted((before[1], after[0])) for before, after in pairwise(repeats.spans))
    return [slice(max(0, int(low - slack)), min(width, int(high + slack) + 1)) for low, high in ends]


def matched_rows(picture: Floats, repeats: Repeats) -> Floats:
    inset = 0.05 * np.ptp(repeats.rows)
    return picture[int(repeats.rows[0] + inset) : int(repeats.rows[1] - inset) + 1]


def standing_out(picture: Floats) -> Floats:
    """(H, W): 1 where the step across a column is far larger than those beside it."""
    padded = np.pad(picture, ((0, 0), (4, 4), (0, 0)), "edge")
    steps = np.abs(padded[:, 2:] - padded[:, :-2]).sum(2) / picture.shape[2]
    return (steps[:, 3:-3] > steps[:, :-6] + steps[:, 6:] + FAINTEST / 4).astype(np.float32)


def seams(picture: Floats, repeats: Repeats) -> list[int] | None:
    """The column at which each frame but the first begins, if every one shows."""
    picture = matched_rows(picture, repeats)
    shares, width, found = standing_out(picture).mean(0), picture.shape[1], []
    for number, gap in enumerate(gaps(repeats, width), 1):
        even = round(width * number / len(repeats.spans))
        best = gap.start + int(shares[gap].argmax())
        if shares[even - 1 : even + 1].max() > max(EVEN_SEAM, shares[best] / 3):
            found.append(even)
        elif shares[best] > SEAM:
            found.append(best)
        else:
            return None
    return found


def skew(picture: Floats, repeats: Repeats) -> float:
    """The degrees by which to turn the picture anticlockwise, for the lines between its frames to be upright."""
    marks = standing_out(matched_rows(picture, repeats))
    between = gaps(repeats, picture.shape[1])

    def sharpness(angle: float) -> float:
        slope = np.tan(np.radians(angle))
        shear = np.array([[1, slope, -slope * len(marks) / 2], [0, 1, 0]])
        shares = cv2.warpAffine(marks, shear, marks.shape[::-1]).mean(0)
        return sum(float((shares[gap] ** 4).sum()) for gap in between)

    coarse = max(np.arange(-STEEPEST, STEEPEST + 0.1, 0.4), key=sharpness)
    angle = max(coarse + np.arange(-0.3, 0.31, 0.1), key=sharpness)
    return float(angle) if sharpness(angle) > 1.1 * sharpness(0) else 0.0


def mounted(picture: Floats, repeats: Repeats) -> Mounted | None:
    """The frames within bars or a mount. The colour of every plain column is tried as the mount's."""
    rows = matched_rows(picture, repeats)
    rows = rows[:: max(1, len(rows) // 100)]
    colours = np.median(rows, axis=0)
    spreads = np.percentile(np.abs(rows - colours).max(2), 100 * COVERED, axis=0)
    plain, found = spreads < PLAIN * np.percentile(spreads, 80), []
    for _ in range(6):
        if not plain.any():
            break
        plainest = np.flatnonzero(plain)[spreads[plain].argmin()]
        apart = np.abs(colours - colours[plainest]).max(1)
        like = plain & (apart < FAINTEST + 0.1 * colours[plainest].max()) & (spreads < 2 * spreads[plainest] + FAINTEST)
        colour = np.median(colours[like], axis=0)
        tolerance = FAINTEST + np.percentile(np.abs(rows[:, like] - colour).max(2), 90)
        found.append(within_mount(np.abs(picture - colour).max(2), tolerance, colour, repeats))
        plain &= ~like
    # The scanner's lid is plain too, but lies further out.
    return min(filter(None, found), key=lambda each: (not each.is_sharp, area(each.frames)), default=None)


def area(frames: list[Frame]) -> int:
    return sum((frame.bottom - frame.top) * (frame.right - frame.left) for frame in frames)


def within_mount(distance: Floats, tolerance: float, colour: Floats, repeats: Repeats) -> Mounted | None:
    """`distance` (H, W) is each pixel's from the mount's colour."""
    rows, middles, is_dark = matched_rows(distance, repeats), repeats.spans.mean(1).astype(int), colour.max() < BLACK
    edge = partial(edge_of, tolerance=tolerance, fall=STRAIGHT_IN_DARK if is_dark else STRAIGHT)
    limits, least = [0, *middles, distance.shape[1]], MATCHED * np.diff(repeats.spans).min() / 2
    lefts = [edge(rows[:, limit:x][:, ::-1].T, least) for limit, x in zip(limits, middles, strict=False)]
    rights = [edge(rows[:, x:limit].T, least) for x, limit in zip(middles, limits[2:], strict=True)]
    inner, count = lefts[1:] + rights[:-1], len(middles)
    has_margins = bool(lefts[0].run and rights[-1].run)
    has_bars = all(
        before.run and after.run and before.reach + before.run + after.reach >= step  # they end at one bar
        for before, after, step in zip(rights, lefts[1:], np.diff(middles), strict=False)
    )
    is_line = all(each.straight and 1 < each.run < THIN * repeats.pitch for each in inner)
    if not (has_margins or (has_bars and (is_dark or colour.min() > WHITE or is_line))):
        return None
    found = [each.straight for each in lefts + rights if each.run]
    is_sharp, is_card = sum(found) >= 0.75 * len(found), has_margins and count == 2
    if not (is_sharp or (is_dark and count > 2)):
        return None

    def reach(end: Edge, room: int) -> int:
        """Where no edge shows, the scene may merely be as dark as the bars."""
        if end.straight or is_card:
            return end.reach
        return room if end.reach + end.run == room else end.reach + end.run // 2

    def rows_of(lines: Floats) -> int:
        end = edge(lines, MATCHED * np.ptp(repeats.rows) / 2)
        rows = reach(end, len(lines))
        return square_cornered(lines[:rows] < tolerance, is_card) if end.straight or is_card else rows

    sides = [
        [x - reach(left, x), x + reach(right, distance.shape[1] - x)]
        for x, left, right in zip(middles, lefts, rights, strict=True)
    ]
    if is_card and not has_bars:  # the prints touch, half way between the margins
        start = seam_near(rows[..., None], (sides[0][0] + sides[1][1]) // 2, 2 + round(0.04 * repeats.pitch))
        overlap = 1 + round(0.005 * repeats.pitch)
        sides[0][1], sides[1][0] = start - overlap, start + overlap
    elif not all(each.run for each in inner):
        return None
    widths = np.diff(sides)
    if widths.min() < repeats.pitch / 2 or widths.max() > SAME_WIDTH ** (1 if is_sharp else 3) * widths.min():
        return None
    frames, y = [], int(repeats.rows.mean())
    for left, right in sides:  # prints are mounted one by one, but film runs level
        columns = distance[:, left:right] if is_card else np.hstack([distance[:, slice(*each)] for each in sides])
        frames.append(Frame(y - rows_of(columns[:y][::-1]), y + rows_of(columns[y:]), left, right))
    return Mounted(frames, has_margins, is_sharp)


def seam_near(picture: Floats, column: int, reach: int) -> int:
    shares = standing_out(picture).mean(0)[column - reach : column + reach + 1]
    return column - reach + int(shares.argmax()) if shares.max() > EVEN_SEAM else column


def edge_of(lines: Floats, least: float, tolerance: float, fall: float) -> Edge:
    """Lines (N, length) of distances from the mount's colour, from a frame's middle outwards -> where it ends."""
    shares = (lines < tolerance).mean(1)
    changes = np.flatnonzero(np.diff(shares > COVERED, prepend=False, append=False))
    blur = 2 + round(least / 40)
    edges = [
        Edge(start, stop - start, bool(shares[start - blur] < shares[start:stop].max() - fall))
        for start, stop in changes.reshape(-1, 2).tolist()
        if start > max(least, 2 * blur)
    ]
    if not edges:
        return Edge(len(lines))
    edge = next((edge for edge in edges if edge.straight), max(edges, key=lambda edge: edge.run))
    # A lens's or a scanner's blur mixes some mount into the picture's last lines.
    levels, reach = lines.mean(1), edge.reach
    while edge.straight and reach > edge.reach - blur and levels[reach - 1] < 0.8 * levels[reach - 3]:
        reach -= 1
    return Edge(reach, edge.run + edge.reach - reach, edge.straight)


def square_cornered(is_mount: Floats, is_card: bool) -> int:
    """How many of a frame's rows (N, W), from its middle outwards, lie before an arch or rounded corners."""
    inset = 1 + is_mount.shape[1] // 200
    ends = np.asarray(is_mount[:, [inset, inset + 1, -inset - 2, -inset - 1]].any(1))
    curved = int(ends[::-1].argmin()) if not ends.all() else len(ends)
    return len(ends) - curved * (curved <= 2 * (ARCH if is_card else ROUNDING) * len(ends))
