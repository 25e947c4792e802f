"""Score the views that `--margin` puts outside the inputs.

    python benchmarks/extrapolation.py DATASET... [--model sweep --model flow] [--margin 1] [--side 7]

A dataset is a folder of scenes, each a grid or a row of at least `--side` views. Its central block is rebuilt from the
corners inside the margin. The table has the Y PSNR of the outermost ring, or of a row's two ends: without the 22 px
border, and over the whole frame. Its last column is the first model's lead over the last.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import lfsr_cli as lfsr
from lfsr_cli.commands.printing import print_table
from lfsr_cli.formats import find_batch
from lfsr_cli.metrics import luma, psnr, view_psnr
from lfsr_cli.pipeline.grids import thinned


def outer_scores(field: lfsr.LightField, engine: lfsr.Engine, side: int, margin: int) -> Iterator[tuple[float, float]]:
    rows, columns = (side if count > 1 else 1 for count in field.grid)
    truth = field.central((rows, columns))
    inputs = thinned(truth, truth.corners().grid, margin)
    for row, column, ours in lfsr.stream(inputs, truth.grid, margin=margin, model=engine, align=False).views:
        if (rows > 1 and row in (0, side - 1)) or (columns > 1 and column in (0, side - 1)):
            real = truth.view(row, column)
            yield view_psnr(ours, real), psnr(luma(ours), luma(real))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("datasets", nargs="+", type=Path, metavar="DATASET")
    parser.add_argument("--model", action="append", dest="models", metavar="NAME|FILE")
    parser.add_argument("--margin", type=int, default=1)
    parser.add_argument("--side", type=int, default=7)
    arguments = parser.parse_args()
    engines = [lfsr.Engine.load(model) for model in arguments.models or ("sweep", "flow")]

    for dataset in arguments.datasets:
        scores = {}
        for name, path in (find_batch(dataset).scenes or {dataset.name: dataset}).items():
            field = lfsr.read(path)
            by_view = [list(outer_scores(field, engine, arguments.side, arguments.margin)) for engine in engines]
            scores[name] = np.mean(by_view, 1)
        scores["mean"] = np.mean(list(scores.values()), 0)
        rows = [
            [
                name,
                *("{:.2f} / {:.2f}".format(*pair) for pair in pairs),
                "{:+.2f} / {:+.2f}".format(*pairs[0] - pairs[-1]),
            ]
            for name, pairs in scores.items()
        ]
        print_table([dataset.name, *(engine.name for engine in engines), "lead"], rows)


if __name__ == "__main__":
    main()
