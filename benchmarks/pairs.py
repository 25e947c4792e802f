"""Score real stereo pairs: views 2, 3 and 4 of Middlebury's scenes, made from views 1 and 5.

    python benchmarks/pairs.py SCENE... [--model sweep --model flow] [--quality fast]

The table has the mean Y PSNR of the three views: without the 22 px border, and over the whole frame.
"""

import argparse
from pathlib import Path

import imageio.v3 as iio
import numpy as np

import lfsr_cli as lfsr
from lfsr_cli.commands.printing import print_table
from lfsr_cli.metrics import luma, psnr, without_border

BORDER = 22


def scores(scene: Path, engine: lfsr.Engine) -> np.ndarray:
    truth = np.stack([iio.imread(scene / f"view{index}.png") for index in range(1, 6)])
    made = lfsr.upscale(lfsr.LightField.from_array(truth[None, ::4]), (1, 5), model=engine).array()[0]
    pairs = [(luma(ours), luma(real)) for ours, real in zip(made[1:4], truth[1:4], strict=True)]
    return np.mean([[psnr(*(without_border(view, BORDER) for view in pair)), psnr(*pair)] for pair in pairs], 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("scenes", nargs="+", type=Path, metavar="SCENE")
    parser.add_argument("--model", action="append", dest="models", metavar="NAME|FILE")
    parser.add_argument("--quality")
    arguments = parser.parse_args()
    engines = [lfsr.Engine.load(model, quality=arguments.quality) for model in arguments.models or ["sweep"]]
    table = {scene.name: [scores(scene, engine) for engine in engines] for scene in arguments.scenes}
    table["mean"] = np.mean(list(table.values()), 0)
    rows = [[name, *("{:.2f} / {:.2f}".format(*pair) for pair in pairs)] for name, pairs in table.items()]
    print_table(["scene", *(engine.name for engine in engines)], rows)


if __name__ == "__main__":
    main()
