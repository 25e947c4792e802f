"""Checking that another tool's result lines up with the scene before it is scored."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import compress, product
from math import log10
from operator import itemgetter
from statistics import fmean

import cv2
import numpy as np

from lfsr_cli.errors import LfsrError
from lfsr_cli.evaluation.protocol import Protocol
from lfsr_cli.evaluation.result_files import Result, nearest_of
from lfsr_cli.formats.ycbcr import as_grey, from_luma
from lfsr_cli.lightfield import Grid, LightField, Pixels, as_text, cast
from lfsr_cli.metrics import luma, psnr, scored_luma, to_unit, view_psnr, without_border
from lfsr_cli.ops.alpha import flattened, with_channels
from lfsr_cli.pipeline import grids
from lfsr_cli.rig import ORIENTATIONS, Orientation

PATCH = (8, 8)
CLEARLY_BETTER = 2.0  # dB
MATCHING = 50.0  # dB, at which corners are copies of the inputs
COPIES_AHEAD = 10.0  # dB by which copies lead a result's other views
REMADE = 35.0  # dB, which a network that makes its corners anew still reaches
UNLIKE = 22.0  # dB, under which no arrangement can be said to fit


def checked(result: Result, scene: LightField, truth: LightField, protocol: Protocol) -> LightField:
    """Another tool's views, ready to be scored against `truth`, the scene's central block."""
    # Tools that know nothing of profiles pass the scene's numbers on.
    field = replace(result.field, profile=result.field.profile or truth.profile)
    blank = all(np.ptp(field.view(*place)) == 0 < np.ptp(truth.view(*place)) for place in protocol.input_places)
    has_inputs = result.has_inputs and not blank
    anchors = anchors_of(protocol, has_inputs)
    field = with_luma_as_grey(field, truth, anchors[0])
    check_margin(field, truth, anchors, protocol)
    field = lined_up(field, anchors, scene, truth, protocol)
    return field if has_inputs else with_inputs(field, truth, protocol)


def check_margin(result: LightField, truth: LightField, anchors: list[Grid], protocol: Protocol) -> None:
    """The inputs of another task would be scored as perfect new views."""
    if (own := likeness(result, truth, anchors)) >= MATCHING:
        return
    for margin in set(range(max(protocol.views) // 2)) - {protocol.margin}:
        if grids.holds(protocol.views, corners := grids.corner_grid(protocol.views), margin):
            places = grids.input_places(corners, protocol.views, margin)
            if likeness(result, truth, places) > max(MATCHING, own + COPIES_AHEAD):
                raise LfsrError(
                    f"{result.source} holds copies of the real views that go in with a margin of {margin}, "
                    f"not {protocol.margin}. Score it with --margin {margin}."
                )


def anchors_of(protocol: Protocol, has_inputs: bool) -> list[Grid]:
    """The views that must fit best: the outermost inputs or, where a result lacks them, the new views beside them."""
    (top, left), *_, (bottom, right) = protocol.input_places
    corners = sorted({*product((top, bottom), (left, right))})
    return corners if has_inputs else [nearest_of(protocol.places, corner) for corner in corners]


def with_inputs(result: LightField, truth: LightField, protocol: Protocol) -> LightField:
    """The scene's own inputs among the new views, so that EPIs and pages show a whole light field."""
    given = set(protocol.input_places)

    def view(row: int, column: int) -> Pixels:
        if (row, column) not in given:
            return result.view(row, column)
        real = truth.view(row, column)
        real = as_grey(luma(real)[..., None]) if result.channels < 3 else real
        return cast(with_channels(real, result.channels), result.dtype)

    return replace(result, view=view)


def with_luma_as_grey(result: LightField, truth: LightField, anchor: Grid) -> LightField:
    """Research code saves limited-range Y itself, and other tools save grey. The most faithful view tells which."""
    if result.channels > 1:
        return result
    # Taken for grey, Y's errors would shrink with its contrast, so they are averaged away first.
    pairs = [
        (
            cv2.blur(to_unit(without_border(result.view(*place))), PATCH),
            cv2.blur(scored_luma(truth.view(*place)), PATCH),
        )
        for place in (anchor, truth.centre)
    ]
    if max(psnr(luma(view[..., None]), real) for view, real in pairs) >= max(psnr(*pair) for pair in pairs):
        return result
    note = f"{result.source} holds limited-range Y, and is scored as that."
    return replace(from_luma(result), notes=(*result.notes, note))


def likeness(result: LightField, truth: LightField, places: list[Grid]) -> float:
    """The Y PSNR of the summed error, so that one exact view cannot hide the others."""
    scores = (view_psnr(result.view(*place), truth.view(*place)) for place in places)
    return -10 * log10(fmean(10 ** (-score / 10) for score in scores))


def lined_up(
    result: LightField, corners: list[Grid], scene: LightField, truth: LightField, protocol: Protocol
) -> LightField:
    """A result whose views are numbered in another direction is turned. Any other misfit is an error."""
    has_inputs = corners[0] in protocol.input_places
    inner = protocol.places[1 :: max(1, len(protocol.places) // 5)] or protocol.places
    turns = [turn for turn in ORIENTATIONS.values() if turn.turn_grid(truth.grid) == truth.grid]

    def best_turn(places: list[Grid]) -> tuple[float, Orientation]:
        return max(((likeness(turn.to_upright(result), truth, places), turn) for turn in turns), key=itemgetter(0))

    if (given := likeness(result, truth, corners)) < MATCHING:
        ours, real = ("corners", "inputs") if has_inputs else ("outer views", "views")
        mismatch = f"the {ours} of {result.source} do not match the {real} of {truth.name} ({given:.1f} dB)"
        turned, turn = best_turn(corners)
        others = misfits(result, corners[0], replace(scene, view=lru_cache(16)(scene.view)), truth, turns)
        other, cause = max((likeness(one, another, corners), cause) for one, another, cause in others)
        if other > max(turned + CLEARLY_BETTER, UNLIKE):
            raise LfsrError(f"{mismatch}, but {cause}")
        if turned > max(given + CLEARLY_BETTER, UNLIKE):
            note = f"As stored, {mismatch}. They do with {described(turn)}, so it is scored that way."
            result = replace(turn.to_upright(result), notes=(*result.notes, note))
        elif max(given, best_turn(inner)[0]) < UNLIKE:
            raise LfsrError(f"{mismatch} in any arrangement. Check that it is of this scene, with white at 1.")
        elif given < REMADE and has_inputs:
            result = replace(result, notes=(*result.notes, f"Only its new views are scored, but {mismatch}."))
    turned, turn = best_turn(inner)
    if turned > likeness(result, truth, inner) + CLEARLY_BETTER:
        raise LfsrError(
            f"the new views of {result.source} fit {truth.name} with {described(turn)}, but its corners do not. "
            "Number all its views as the scene's are numbered."
        )
    return result


def described(turn: Orientation) -> str:
    words = ("the rows mirrored", "the columns mirrored", "rows and columns swapped")
    return " and ".join(compress(words, (turn.mirrored_rows, turn.mirrored_columns, turn.swapped)))


def misfits(
    result: LightField, anchor: Grid, scene: LightField, truth: LightField, turns: list[Orientation]
) -> Iterator[tuple[LightField, LightField, str]]:
    """Other ways to pair the result with the scene, each with what it would mean."""
    again = f"Make it again from the central {as_text(truth.grid)}."
    for block, name in other_blocks(result, anchor, scene):
        for turn in turns:
            way = f", with {described(turn)}" * (turn != Orientation())
            yield turn.to_upright(result), block, f"those of the {name} do{way}. {again}"
    window = cv2.createHanningWindow(truth.size[::-1], cv2.CV_32F)
    shift, _ = cv2.phaseCorrelate(luma(result.view(*anchor)), luma(truth.view(*anchor)), window)
    right, down = map(round, shift)
    changes: dict[str, Callable[[Pixels], Pixels]] = {
        "flipped top to bottom": lambda view: view[::-1],
        "flipped left to right": lambda view: view[:, ::-1],
        "turned by 180°": lambda view: view[::-1, ::-1],
        "read as BGR": lambda view: flattened(view)[..., ::-1],
        f"moved by {right} px in x and {down} px in y": lambda view: np.roll(view, (down, right), (0, 1)),
    }
    if result.size[0] == result.size[1]:
        changes["transposed"] = lambda view: view.swapaxes(0, 1)
    for words, change in changes.items():
        changed = replace(result, view=lambda r, c, change=change: change(result.view(r, c)))  # type: ignore[misc]
        for turn in turns if words == "transposed" else turns[:1]:
            yield turn.to_upright(changed), truth, f"they do with each picture {words}. Save it as the scene is saved."


def other_blocks(result: LightField, anchor: Grid, scene: LightField) -> Iterator[tuple[LightField, str]]:
    """The scene's evenly spaced blocks of the result's grid in which, turned some way, its anchor fits best."""
    first = scored_luma(result.view(*anchor))
    nearest = max(scene.places, key=lambda place: psnr(first, scored_luma(scene.view(*place))))
    for step in range(1, max(scene.grid)):
        spans = [step * (count - 1) for count in result.grid]
        starts = [
            {start for inset in anchor for start in (at - step * inset, at - span + step * inset)}
            for at, span in zip(nearest, spans, strict=True)
        ]
        for top, left in sorted(product(*starts)):
            if min(top, left) >= 0 and top + spans[0] < scene.grid[0] and left + spans[1] < scene.grid[1]:
                rows, columns = range(top, top + spans[0] + 1, step), range(left, left + spans[1] + 1, step)
                name = f"top-left {as_text(result.grid)}" if (top, left, step) == (0, 0, 1) else "block"
                where = f"rows {rows[0]} to {rows[-1]}, columns {columns[0]} to {columns[-1]}"
                yield scene.select(rows, columns), f"{name} ({where})"
