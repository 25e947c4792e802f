"""Score lfsr on rigs that are not the ideal one, in dB of Y PSNR on a few target views.

    python benchmarks/rigs.py [SCENE...] [--gantry FOLDER] [--only CHECK]... [--model sweep] [--all-views]

A scene is an upright light field of at least 7×7 views. The checks are:
  orientation  each scene's corners in all 8 orientations, with no flags
  crops        how often the orientation of seeded crops of 128 to 256 px is missed, and at what cost
  wide         generated scenes with 80 px and a quarter of the width of parallax, and unequal baselines, beside `flow`
  gantry       the whole of the --gantry grid from its corners, beside `flow`
  handheld     one corner off by 1 px; three corners turned, zoomed and a third of a stop apart
  grids        3×3 inputs beside 2×2, and a stereo pair beside `flow`
"""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean

import cv2
import numpy as np

import lfsr_cli as lfsr
from lfsr_cli.commands.printing import print_table
from lfsr_cli.lightfield import Grid, LightField, Pixels, cast
from lfsr_cli.metrics import to_unit, view_psnr
from lfsr_cli.rig import ORIENTATIONS, Rig, calibrate
from lfsr_cli.scenes import generate_light_field
from lfsr_cli.synthesis import Engine, render_views

CHECKS = ("orientation", "crops", "wide", "gantry", "handheld", "grids")
FEW_TARGETS = [(0, 2), (1, 5), (2, 3), (4, 1), (5, 4)]  # of a 7×7; none is in its 3×3
CROPS = 6
KNOCKS = [((0, 1), (1, 0)), ((1, 0), (0, -1))]  # corner; pixels right and down
SHAKES = {(0, 1): (2.0, 1.02, 1 / 3), (1, 0): (-1.5, 0.98, -1 / 3), (1, 1): (1.0, 1.02, -1 / 3)}  # degrees, zoom, stops
Row = list[str]


def spaced(field: LightField, count: int = 2) -> LightField:
    """So many views along each axis that has more than one, the outermost included."""
    return field.select(*(range(0, side, max(1, (side - 1) // (count - 1))) for side in field.grid))


def score(rig: Rig, truth: LightField, places: Sequence[Grid], engine: Engine, area: Rig | None = None) -> float:
    """Of the views at `places` in the user's order, over what the rig, or the rig `area`, kept of them."""
    upright = np.maximum(np.array(rig.orientation.turn_grid(truth.grid)) - 1, 1)
    viewpoints = np.array([rig.orientation.upright_place(*place, truth.grid) for place in places]) / upright
    top, left, height, width = (area or rig).crop or (0, 0, *truth.size)

    def shared(view: Pixels) -> Pixels:
        return view[top : top + height, left : left + width] if view.shape[:2] == truth.size else view

    made = render_views(rig, viewpoints, engine, exact=True)
    return fmean(view_psnr(shared(view), shared(truth.view(*places[index]))) for index, view in made)


def knocked(view: Pixels, shift: tuple[int, int]) -> Pixels:
    move = np.float32([[1, 0, shift[0]], [0, 1, shift[1]]])
    return cv2.warpAffine(view, move, view.shape[1::-1], borderMode=cv2.BORDER_REPLICATE).reshape(view.shape)


def shaken(view: Pixels, degrees: float, zoom: float, stops: float) -> Pixels:
    height, width = view.shape[:2]
    move = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), degrees, zoom)
    moved = cv2.warpAffine(
        to_unit(view), move, (width, height), flags=cv2.INTER_LANCZOS4, borderMode=cv2.BORDER_REFLECT
    )
    return cast((moved * 2 ** (stops / 2.2)).clip(0, 1), view.dtype).reshape(view.shape)


class Bench:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self.arguments = arguments
        self.engine, self.flow = Engine.load(arguments.model), Engine.load("flow")
        self.scenes = {path.name: lfsr.read(path).central((7, 7)) for path in arguments.scenes}

    def targets(self, grid: Grid) -> list[Grid]:
        if self.arguments.all_views or grid[0] == 1:
            return [(r, c) for r, c in np.ndindex(grid) if r not in (0, grid[0] - 1) or c not in (0, grid[1] - 1)]
        return [(round(r * (grid[0] - 1) / 6), round(c * (grid[1] - 1) / 6)) for r, c in FEW_TARGETS]

    def beside_flow(self, truths: Sequence[LightField]) -> Row:
        rigs = [(calibrate(spaced(truth)), truth, self.targets(truth.grid)) for truth in truths]
        ours, flow = (fmean(score(*each, engine) for each in rigs) for engine in (self.engine, self.flow))
        return [f"{ours:.2f}", f"{flow:.2f}", f"{ours - flow:+.2f}"]

    def orientation(self) -> Iterator[Row]:
        yield ["scene", "found", "missed", "upright", "worst other"]
        for name, truth in self.scenes.items():
            scores, missed, known = [], [], {}
            for label, turn in ORIENTATIONS.items():
                given = turn.to_given(truth)
                rig = calibrate(spaced(given))
                missed += [label] * (rig.orientation != turn)
                # The same views and cameras make the same pictures, which need scoring only once.
                same = rig.field.array().tobytes(), np.round(rig.cameras[:2], 3).tobytes()
                if same not in known:
                    places = [turn.given_place(*place, truth.grid) for place in self.targets(truth.grid)]
                    known[same] = score(rig, given, places, self.engine)
                scores.append(known[same])
            worst = min(scores[1:]) - scores[0]
            yield [name, f"{8 - len(missed)} of 8", " ".join(missed), f"{scores[0]:.2f}", f"{worst:+.2f}"]

    def crops(self) -> Iterator[Row]:
        yield ["scene", "found", "worst loss"]
        for name, scene in self.scenes.items():
            rng, views, losses = np.random.default_rng(0), scene.array(), []
            for side in rng.integers(128, 257, CROPS):
                top, left = (rng.integers(length - side) for length in scene.size)
                truth = LightField.from_array(views[:, :, top : top + side, left : left + side])
                for label, turn in ORIENTATIONS.items():
                    given = turn.to_given(truth)
                    if (rig := calibrate(spaced(given))).orientation != turn:
                        stated, places = calibrate(spaced(given), orientation=label), self.targets(truth.grid)
                        losses.append(
                            score(stated, given, places, self.engine) - score(rig, given, places, self.engine)
                        )
            yield [name, f"{8 * CROPS - len(losses)} of {8 * CROPS}", f"{max(losses, default=0):.2f}"]

    def wide(self) -> Iterator[Row]:
        yield ["scenes", self.engine.name, "flow", "gain"]
        size, seeds = self.arguments.size, range(self.arguments.seeds)
        for shift in sorted({80, size // 4}):
            for aspect in (0.85, 0.33):
                # A 4×4 has targets on the edges and inside, at a third of the cost of a 7×7.
                grid = (7, 7) if self.arguments.all_views else (4, 4)
                truths = [
                    generate_light_field(grid, (size, size), shift=shift, seed=s, aspect=aspect)[0] for s in seeds
                ]
                yield [f"{shift} px, baselines {aspect} : 1", *self.beside_flow(truths)]

    def gantry(self) -> Iterator[Row]:
        yield ["scene", self.engine.name, "flow", "gain"]
        if self.arguments.gantry:
            yield [self.arguments.gantry.name, *self.beside_flow([lfsr.read(self.arguments.gantry)])]

    def handheld(self) -> Iterator[Row]:
        yield ["scene", "clean", "1 px across", "1 px down", "turned"]
        for name, truth in self.scenes.items():
            corners, places = spaced(truth).array(), self.targets(truth.grid)
            clean = calibrate(LightField.from_array(corners))
            whole = score(clean, truth, places, self.engine)
            row = [name, f"{whole:.2f}"]
            for corner, shift in KNOCKS:
                views = corners.copy()
                views[corner] = knocked(views[corner], shift)
                row.append(f"{score(calibrate(LightField.from_array(views)), truth, places, self.engine) - whole:+.2f}")
            views = corners.copy()
            for corner, shake in SHAKES.items():
                views[corner] = shaken(views[corner], *shake)
            rig = calibrate(LightField.from_array(views))
            loss = score(rig, truth, places, self.engine) - score(clean, truth, places, self.engine, area=rig)
            yield [*row, f"{loss:+.2f}"]

    def grids(self) -> Iterator[Row]:
        yield ["scene", "2×2", "3×3", "pair", "pair, flow", "gain"]
        for name, truth in self.scenes.items():
            places = [(row, column) for row, column in self.targets(truth.grid) if row % 3 or column % 3]
            scores = (score(calibrate(spaced(truth, count)), truth, places, self.engine) for count in (2, 3))
            yield [name, *(f"{each:.2f}" for each in scores), *self.beside_flow([truth.select([3], range(7))])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("scenes", nargs="*", type=Path, metavar="SCENE")
    parser.add_argument("--gantry", type=Path, metavar="FOLDER", help="a dense grid with wide parallax, in any order")
    parser.add_argument("--only", action="append", choices=CHECKS)
    parser.add_argument("--model", default="sweep")
    parser.add_argument("--all-views", action="store_true", help="score every new view, not five")
    parser.add_argument("--seeds", type=int, default=2, help="generated scenes for each row")
    parser.add_argument("--size", type=int, default=384, help="their side")
    arguments = parser.parse_args()

    bench = Bench(arguments)
    for check in arguments.only or CHECKS:
        headers, *rows = getattr(bench, check)()
        if rows:
            print_table([f"{check}: {headers[0]}", *headers[1:]], rows)


if __name__ == "__main__":
    main()
