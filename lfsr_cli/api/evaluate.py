"""Rebuild real light fields from a few of their views, and score the rest."""

import gc
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from lfsr_cli.errors import LfsrError, UsageError
from lfsr_cli.evaluation.datasets import Scene, find_scenes
from lfsr_cli.evaluation.labels import labelled_paths
from lfsr_cli.evaluation.methods import Methods
from lfsr_cli.evaluation.protocol import Protocol, ssim_range
from lfsr_cli.evaluation.scores import Row, Scores, label
from lfsr_cli.lightfield import GridLike, to_grid
from lfsr_cli.pipeline.grids import PAPERS_GRID, corner_grid
from lfsr_cli.pipeline.options import Keywords, Options
from lfsr_cli.pipeline.reading import as_field
from lfsr_cli.progress import Progress, part_of
from lfsr_cli.visuals.details import Choices, Scored
from lfsr_cli.visuals.report import Report
from lfsr_cli.visuals.tables import COLUMNS

PROTOCOLS = {"standard": "standard", "published": "distgasr"}  # each with its SSIM


def evaluate(
    *paths: Path | str | Mapping[str, Path | str],
    models: Sequence[Any] | Mapping[str, Any] = (),
    results: Sequence[Path | str] | Mapping[str, Path | str] = (),
    protocol: str = "standard",
    views: GridLike | None = None,
    inputs: GridLike | None = None,
    ssim: str | None = None,
    report: Path | str | None = None,
    zoom: Sequence[str] = (),
    epi: Sequence[str] = (),
    show_view: str | None = None,
    error_limit: float | None = None,
    **keywords: Unpack[Keywords],
) -> Scores:
    """Score `models` and other tools' `results` on scenes, or on folders of them. With neither, `model` is scored.

    A mapping gives labels, as `LABEL=` does. A scene that cannot be scored is noted, and listed as failed.
    """
    options = Options.of(keywords, views)
    rules = _rules(protocol, inputs, ssim, options)
    options = replace(options, published_recipe=options.published_recipe or rules.published)
    choices = Choices.parse(zoom, epi, show_view, error_limit)
    if not report and (zoom or epi or show_view or error_limit):
        raise UsageError("--zoom, --epi, --show-view and --error-limit are for the figures. Add --report DIR.")
    sources = labelled_paths(paths)
    scenes, ignored = _scenes(sources, options.layout)
    if ignored:
        options.note(f"Ignored: {', '.join(ignored)}.")
    choices.check([label(scene.dataset, scene.name) for _, scene in scenes], rules.places)
    methods, figures = Methods.load(models, results, rules, options), None
    if report:
        spared = [*(path for _, path in sources), *(folder.path for folder in methods.results.values())]
        figures = Report(report, spared, overwrite=options.overwrite, choices=choices, note=options.note)

    def score(dataset: str | None, scene: Scene, progress: Progress) -> list[Row]:
        field = as_field(scene.path, options)
        truth, rows, drawn = rules.truth(field), [], {}
        for name, made, seconds in methods.candidates(scene, field, truth, len(scenes) == 1, progress, options.note):
            scored = rules.score(made, truth)
            columns = {key: seconds if key == "seconds" else getattr(scored, key) for key in COLUMNS}
            rows.append({"scene": scene.name, "dataset": dataset, "model": name, **columns})
            if figures:
                drawn[name] = Scored(made, scored.psnr_by_view.astype("float32"), scored.ssim)
        if figures:
            figures.add_scene(label(scene.dataset, scene.name), truth, drawn)
        return rows

    rows, failed = [], []
    for index, (dataset, scene) in enumerate(scenes):
        try:
            rows += score(dataset, scene, part_of(options.progress, index, len(scenes)))
        except LfsrError as error:
            options.note(f"error: {error}")
            failed.append(scene.name)
        gc.collect()  # figures, and the caches of the rig, are cycles that hold the scene's pixels
    scores = Scores(protocol, rows, failed, ignored, rules.ssim_range, rules.description)
    if figures and rows:
        figures.add_tables(*scores.labelled())
        figures.add_paper_table(scores.table)
        options.note(f"Wrote the report to {report}.")
    return scores


def _rules(protocol: str, inputs: GridLike | None, ssim: str | None, options: Options) -> Protocol:
    if protocol not in PROTOCOLS:
        raise UsageError(f"there is no protocol '{protocol}'. Choose {' or '.join(PROTOCOLS)}.")
    if (published := protocol == "published") and options.orientation != "auto":
        raise UsageError("the published protocol takes the views as stored, so leave out --orientation.")
    views = options.views or PAPERS_GRID
    given = to_grid(inputs or corner_grid(views))
    return Protocol(views, given, published, options.margin, ssim_range(ssim or PROTOCOLS[protocol]))


def _scenes(
    sources: list[tuple[str | None, Path]], layout: str | None
) -> tuple[list[tuple[str | None, Scene]], list[str]]:
    """Each scene with its dataset's label, and what was ignored. Paths that share a label form one dataset."""
    scenes, ignored = [], []
    for given in dict.fromkeys(given for given, _ in sources):
        found, others = find_scenes([path for own, path in sources if own == given], layout)
        scenes += [(given or scene.dataset, scene) for scene in found]
        ignored += others
    return scenes, ignored
