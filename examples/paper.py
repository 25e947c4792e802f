"""From a plain network to a results section: python examples/paper.py OUT DATASET..."""

import sys
from pathlib import Path

import lfsr_cli as lfsr


def train_and_compare(out, datasets, label="Ours", changes=()):
    checkpoint = lfsr.train(Path(__file__).with_name("mosaic_net.toml"), out / "run", changes=changes, note=print)
    methods = {"sweep": "sweep", label: f"mosaic_net:Net@{checkpoint}"}
    return lfsr.evaluate(*datasets, models=methods, report=out / "report", note=print)


if __name__ == "__main__":
    print(train_and_compare(Path(sys.argv[1]), sys.argv[2:]).table.to_markdown())
