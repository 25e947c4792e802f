"""Another tool's results: finding them, and checking that they line up with the scene before they are scored."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, lru_cache
from itertools import compress, product
from math import log10
from operator import itemgetter
from pathlib import Path
from statistics import fmean

import cv2
import numpy as np

from lfsr_cli.errors import LfsrError
from lfsr_cli.evaluation.datasets import Scene
from lfsr_cli.evaluation.protocol import Protocol
from lfsr_cli.formats.storage import contents, is_folder
from lfsr_cli.lightfield import Grid, LightField, Pixels, as_text, dimensions, scene_name
from lfsr_cli.metrics import LUMA_BLACK, LUMA_RANGE, luma, psnr, scored_luma, to_unit, view_psnr
from lfsr_cli.ops.alpha import flattened
from lfsr_cli.pipeline.reading import read
from lfsr_cli.rig import ORIENTATIONS, Orientation

CLEARLY_BETTER = 2.0  # dB
MATCHING = 50.0  # dB, at which corners are copies of the inputs
REMADE = 35.0  # dB, which a network that makes its corners anew still reaches
UNLIKE = 22.0  # dB, under which no arrangement can be said to fit


def find_result(results: Path, scene: Scene, only_scene: bool) -> Path:
    """`results/DATASET/NAME` or `results/NAME`, with any suffix. For a lone scene, `results` may be the result."""
    name = Path(scene.name)
    for folder in (results / (scene.dataset or "") / name.parent, results / name.parent):
        entries = contents(folder) if is_folder(folder) else []
        if found := [entry for entry in entries if name.name in (entry.name, scene_name(entry))]:
            return found[0]
    if only_scene:
        return results
    raise LfsrError(f"{results} holds no result for {scene.name}. Name each result as its scene is named.")


def read_result(path: Path, scene: LightField, truth: LightField, protocol: Protocol) -> LightField:
    """Another tool's views, ready to be scored against `truth`, the scene's central block."""
    result = read(path, grid=truth.grid, order="stored")
    if result.size != truth.size:
        raise LfsrError(
            f"{path} has views of {dimensions(result.size)}, but {truth.name} has {dimensions(truth.size)}. "
            "Save them whole: scoring drops the border itself."
        )
    # Tools that know nothing of profiles pass the scene's numbers on, so numbers are compared.
    result = replace(result, view=cache(result.view), profile=truth.profile)
    return lined_up(with_luma_as_grey(result, truth), scene, truth, protocol)


def with_luma_as_grey(result: LightField, truth: LightField) -> LightField:
    """Research code saves limited-range Y itself, and other tools save grey. The most faithful view tells which."""
    if result.channels > 1:
        return result
    places = (0, 0), truth.centre
    pairs = [(result.view(*place), luma(truth.view(*place))) for place in places]
    if max(psnr(luma(view), real) for view, real in pairs) >= max(psnr(view[..., 0], real) for view, real in pairs):
        return result

    def as_grey(row: int, column: int) -> Pixels:
        return (to_unit(result.view(row, column)) - LUMA_BLACK) / LUMA_RANGE

    note = f"{result.source} holds limited-range Y, and is scored as that."
    return replace(result, dtype=np.dtype(np.float32), view=as_grey, notes=(*result.notes, note), profile=None)


def corner_places(grid: Grid) -> list[Grid]:
    return sorted({*product((0, grid[0] - 1), (0, grid[1] - 1))})


def likeness(result: LightField, truth: LightField, places: list[Grid]) -> float:
    """The Y PSNR of the summed error, so that one exact view cannot hide the others."""
    scores = (view_psnr(result.view(*place), truth.view(*place)) for place in places)
    return -10 * log10(fmean(10 ** (-score / 10) for score in scores))


def lined_up(result: LightField, scene: LightField, truth: LightField, protocol: Protocol) -> LightField:
    """A result whose views are numbered in another direction is turned. Any other misfit is an error."""
    corners = corner_places(truth.grid)
    inner = protocol.places[1 :: max(1, len(protocol.places) // 5)] or protocol.places
    turns = [turn for turn in ORIENTATIONS.values() if turn.turn_grid(truth.grid) == truth.grid]

    def best_turn(places: list[Grid]) -> tuple[float, Orientation]:
        return max(((likeness(turn.to_upright(result), truth, places), turn) for turn in turns), key=itemgetter(0))

    if (given := likeness(result, truth, corners)) < MATCHING:
        mismatch = f"the corners of {result.source} do not match the inputs of {truth.name} ({given:.1f} dB)"
        turned, turn = best_turn(corners)
        others = misfits(result, replace(scene, view=lru_cache(16)(scene.view)), truth, turns)
        other, cause = max((likeness(ours, real, corners), cause) for ours, real, cause in others)
        if other > max(turned + CLEARLY_BETTER, UNLIKE):
            raise LfsrError(f"{mismatch}, but {cause}")
        if turned > max(given + CLEARLY_BETTER, UNLIKE):
            note = f"As stored, {mismatch}. They do with {described(turn)}, so it is scored that way."
            result = replace(turn.to_upright(result), notes=(*result.notes, note))
        elif max(given, best_turn(inner)[0]) < UNLIKE:  # some tools leave the corners blank
            raise LfsrError(f"{mismatch} in any arrangement. Check that it is of this scene, with white at 1.")
        elif given < REMADE:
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
    result: LightField, scene: LightField, truth: LightField, turns: list[Orientation]
) -> Iterator[tuple[LightField, LightField, str]]:
    """Other ways to pair the result with the scene, each with what it would mean."""
    again = f"Make it again from the central {as_text(truth.grid)}."
    for block, name in other_blocks(result, scene):
        for turn in turns:
            way = f", with {described(turn)}" * (turn != Orientation())
            yield turn.to_upright(result), block, f"those of the {name} do{way}. {again}"
    window = cv2.createHanningWindow(truth.size[::-1], cv2.CV_32F)
    shift, _ = cv2.phaseCorrelate(luma(result.view(0, 0)), luma(truth.view(0, 0)), window)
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


def other_blocks(result: LightField, scene: LightField) -> Iterator[tuple[LightField, str]]:
    """The scene's evenly spaced blocks of the result's grid that have the result's first view as a corner."""
    first = scored_luma(result.view(0, 0))
    nearest = max(scene.places, key=lambda place: psnr(first, scored_luma(scene.view(*place))))
    for step in range(1, max(scene.grid)):
        spans = [step * (count - 1) for count in result.grid]
        for top, left in sorted({*product(*((at, at - span) for at, span in zip(nearest, spans, strict=True)))}):
            if min(top, left) >= 0 and top + spans[0] < scene.grid[0] and left + spans[1] < scene.grid[1]:
                rows, columns = range(top, top + spans[0] + 1, step), range(left, left + spans[1] + 1, step)
                name = f"top-left {as_text(result.grid)}" if (top, left, step) == (0, 0, 1) else "block"
                where = f"rows {rows[0]} to {rows[-1]}, columns {columns[0]} to {columns[-1]}"
                yield scene.select(rows, columns), f"{name} ({where})"
