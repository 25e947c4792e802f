"""Rebuild real light fields from a few of their views, and score the rest."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, Unpack

from lfsr_cli.errors import LfsrError, UsageError
from lfsr_cli.evaluation.datasets import Scene, find_scenes
from lfsr_cli.evaluation.meters import Stopwatch
from lfsr_cli.evaluation.protocol import Protocol
from lfsr_cli.evaluation.rebuilding import rebuild
from lfsr_cli.evaluation.results import find_result, read_result
from lfsr_cli.evaluation.scores import Row, Scores, label
from lfsr_cli.lightfield import GridLike, LightField, to_grid
from lfsr_cli.pipeline.engines import for_each_model, load_engine, with_engine
from lfsr_cli.pipeline.grids import PAPERS_GRID
from lfsr_cli.pipeline.options import Keywords, Options
from lfsr_cli.pipeline.reading import as_field
from lfsr_cli.progress import part_of
from lfsr_cli.visuals.report import Report, Scored
from lfsr_cli.visuals.tables import COLUMNS

PROTOCOLS = ("standard", "published")


class Candidate(NamedTuple):
    """One method's views of a scene."""

    name: str
    views: LightField
    seconds: float | None = None


def evaluate(
    *paths: Path | str,
    models: Sequence[str | Path] = (),
    results: Sequence[Path | str] = (),
    protocol: str = "standard",
    views: GridLike | None = None,
    inputs: GridLike = (2, 2),
    report: Path | str | None = None,
    **keywords: Unpack[Keywords],
) -> Scores:
    """Score `models` and other tools' `results` on scenes, or on folders of them. With neither, `model` is scored.

    A scene that cannot be scored is noted, and listed as failed.
    """
    options = Options.of(keywords, views)
    if protocol not in PROTOCOLS:
        raise UsageError(f"there is no protocol '{protocol}'. Choose {' or '.join(PROTOCOLS)}.")
    rules = Protocol(options.views or PAPERS_GRID, to_grid(inputs), protocol == "published", options.margin)
    if rules.published and options.orientation != "auto":
        raise UsageError("the published protocol takes the views as stored, so leave out --orientation.")
    sources, folders = ([Path(path).expanduser() for path in each] for each in (paths, results))
    scenes, ignored = find_scenes(sources, options.layout)
    if ignored:
        options.note(f"Ignored: {', '.join(ignored)}.")
    options = replace(options, published_recipe=options.published_recipe or rules.published)
    methods = for_each_model(models, options) if models or results else [with_engine(options)]
    for method in methods:
        load_engine(method).check_fills(rules.inputs, rules.views, rules.margin)
    figures = Report(report, inputs=[*sources, *folders], overwrite=options.overwrite) if report else None

    def candidates(scene: Scene, field: LightField, truth: LightField) -> Iterator[Candidate]:
        for index, method in enumerate(methods, scenes.index(scene) * len(methods)):
            progress = part_of(options.progress, index, len(scenes) * len(methods))
            yield _timed(truth, rules, replace(method, progress=progress))
        for folder in folders:
            made = read_result(find_result(folder, scene, len(scenes) == 1), field, truth, rules)
            for text in made.notes:
                options.note(text)
            yield Candidate(folder.as_posix() + "/" * (folder.as_posix() in map(str, models)), made)

    def score(scene: Scene) -> list[Row]:
        field = as_field(scene.path, options)
        truth, rows, drawn = rules.truth(field), [], {}
        for name, made, seconds in candidates(scene, field, truth):
            scored = rules.score(made, truth)
            columns = {key: seconds if key == "seconds" else getattr(scored, key) for key in COLUMNS}
            rows.append({"scene": scene.name, "dataset": scene.dataset, "model": name, **columns})
            if figures:
                drawn[name] = Scored(made, scored.psnr_by_view.astype("float32"))
        if figures:
            figures.add_scene(label(scene.dataset, scene.name), truth, drawn)
        return rows

    rows, failed = [], []
    for scene in scenes:
        try:
            rows += score(scene)
        except LfsrError as error:
            options.note(f"error: {error}")
            failed.append(scene.name)
    scores = Scores(protocol, rows, failed, ignored)
    if figures and rows:
        figures.add_tables(*scores.labelled())
        options.note(f"Wrote the report to {report}.")
    return scores


def _timed(truth: LightField, protocol: Protocol, options: Options) -> Candidate:
    engine = load_engine(options)
    watch = Stopwatch(engine.device)
    with watch("all"):
        made = rebuild(truth, protocol, options)
    return Candidate(engine.name, made, watch.seconds["all"])
