"""Score `lfsr depth` against true disparity, as the HCI benchmark does.

    python benchmarks/depth.py [SCENE...] [--generated 4] [--rebuild MODEL]...

A scene is a folder of at least 7×7 views with the central one's disparity in gt_disp_lowres.pfm. The table has depth
from the four corners by `sweep` and by OpenCV's DIS flow, and depth from the real 7×7. Each `--rebuild` adds depth
from the 7×7 that a model makes of the corners, which is the Qeg paper's comparison.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

import lfsr_cli as lfsr
from lfsr_cli.commands.printing import print_table
from lfsr_cli.metrics import without_border
from lfsr_cli.scenes import generate_light_field

BAD_PIXEL = 0.07
BORDER = 15
GENERATED_SIZE = (256, 256)
GENERATED_SHIFT = 16


def scenes(folders: list[Path], generated: int) -> Iterator[tuple[str, lfsr.LightField, np.ndarray]]:
    for folder in folders:
        truth = cv2.imread(str(folder / "gt_disp_lowres.pfm"), cv2.IMREAD_UNCHANGED)
        if truth is None:
            raise SystemExit(f"error: {folder} has no gt_disp_lowres.pfm. Give scenes with true disparity.")
        yield folder.name, lfsr.read(folder).central((7, 7)), truth
    for seed in range(generated):
        field, disparity = generate_light_field((7, 7), GENERATED_SIZE, shift=GENERATED_SHIFT, seed=seed)
        yield f"generated ({generated})", field, disparity[3, 3] / 6


def estimates(field: lfsr.LightField, rebuilders: list[str]) -> Iterator[tuple[str, np.ndarray]]:
    corners = field.select([0, 6], [0, 6])
    yield "corners, sweep", lfsr.depth(corners)
    yield "corners, DIS flow", lfsr.depth(corners, model="flow")
    yield "real 7×7", lfsr.depth(field)
    for model in rebuilders:
        # A poor rebuild must not be judged by what it does to the search for the orientation.
        yield f"7×7 by {model}", lfsr.depth(lfsr.upscale(corners, model=model), orientation="upright")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="*", type=Path, metavar="SCENE")
    parser.add_argument("--generated", type=int, default=4, help="how many generated scenes to average over")
    parser.add_argument("--rebuild", action="append", default=[], metavar="MODEL")
    arguments = parser.parse_args()

    scores: dict[str, dict[str, list[tuple[float, float]]]] = defaultdict(lambda: defaultdict(list))
    for scene, field, truth in scenes(arguments.folders, arguments.generated):
        for method, disparity in estimates(field, arguments.rebuild):
            error = np.abs(without_border(disparity - truth, BORDER))
            scores[method][scene].append((100 * (error > BAD_PIXEL).mean(), 100 * np.square(error).mean()))
    rows = [
        [method, *("{:.1f} / {:.2f}".format(*np.mean(pairs, 0)) for pairs in by_scene.values())]
        for method, by_scene in scores.items()
    ]
    print_table([f"BadPix({BAD_PIXEL}) % / MSE × 100", *scores["real 7×7"]], rows)


if __name__ == "__main__":
    main()
