"""The table of scores: a row for each scene and model, and their means."""

from collections import defaultdict
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from lfsr_cli.errors import listing
from lfsr_cli.visuals.paper_table import PaperTable
from lfsr_cli.visuals.tables import COLUMNS

Row = dict[str, Any]  # scene, dataset, model and each of COLUMNS


@dataclass(frozen=True)
class Scores:
    protocol: str
    results: list[Row]
    failed: list[str]  # the scenes that could not be scored
    ignored: list[str]  # what lay among the scenes, and was none
    ssim_range: int
    description: str  # of the task and the measures

    @property
    def means(self) -> list[Row]:
        """One row for each dataset and model. Scenes that were named one by one form a dataset of their own."""
        groups = defaultdict(list)
        for row in self.results:
            groups[row["dataset"], row["model"]].append(row)

        def mean(rows: list[Row], key: str) -> float | None:
            return None if any(row[key] is None for row in rows) else fmean(row[key] for row in rows)

        return [
            {"dataset": dataset, "model": model, "scenes": len(rows), **{key: mean(rows, key) for key in COLUMNS}}
            for (dataset, model), rows in groups.items()
        ]

    @property
    def table(self) -> PaperTable:
        """The means, as methods × datasets."""
        loose = list(dict.fromkeys(row["scene"] for row in self.results if row["dataset"] is None))
        name = loose[0] if len(loose) == 1 else f"{len(loose)} scenes"
        taken = {row["dataset"] for row in self.results}
        means = [row | {"dataset": row["dataset"] or name + " (alone)" * (name in taken)} for row in self.means]
        counts = dict.fromkeys(f"{row['scenes']} in {row['dataset']}" for row in self.means if row["dataset"])
        caption = self.description + f" Scenes: {', '.join(counts)}." * bool(counts)
        caption += f" Left out, as not scored: {listing(self.failed)}." * bool(self.failed)
        return PaperTable(means, caption, self.ssim_range)

    def labelled(self) -> tuple[list[Row], list[Row]]:
        """The results, and the means of several scenes, each with its dataset in its scene's name."""
        several = [row for row in self.means if row["scenes"] > 1]
        results = [row | {"scene": label(row["dataset"], row["scene"])} for row in self.results]
        return results, [row | {"scene": label(row["dataset"], f"mean of {row['scenes']}")} for row in several]


def label(dataset: str | None, scene: str) -> str:
    return f"{dataset}/{scene}" if dataset else scene
