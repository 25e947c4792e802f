"""`lfsr eval`: rebuild real light fields from a few of their views, and score the rest."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from lfsr_cli.commands import inputs, options
from lfsr_cli.commands.inputs import parse_grid, read_input
from lfsr_cli.commands.printing import figure, note, print_error, print_json, print_table, progress_bar
from lfsr_cli.errors import LfsrError

if TYPE_CHECKING:
    from lfsr_cli.lightfield import LightField
    from lfsr_cli.measure.datasets import Scene

Row = dict[str, Any]
COLUMNS = {
    "psnr": ("Y PSNR", ".2f"),
    "ssim": ("SSIM", ".4f"),
    "rgb_psnr": ("RGB PSNR", ".2f"),
    "angular_psnr": ("angular PSNR", ".2f"),
    "seconds": ("seconds", ".2f"),
}
PUBLISHED = "Published protocol: stored orientation, 128 px tiles in float32, and SSIM inflated by a data range of 2."


def eval(
    paths: Annotated[list[Path], typer.Argument(metavar="SCENE", help="Dense light fields, or folders of them.")],
    models: options.ModelNames = None,
    results: Annotated[
        list[Path] | None, typer.Option("--result", metavar="DIR", help="Score what another tool made. Repeatable.")
    ] = None,
    protocol_name: Annotated[Literal["standard", "published"], typer.Option("--protocol", help=PUBLISHED)] = "standard",
    views: Annotated[str, typer.Option(metavar="RxC", help="The central block to rebuild.")] = "7x7",
    given: Annotated[str, typer.Option("--inputs", metavar="RxC", help="The views of it that are given.")] = "2x2",
    report_folder: Annotated[
        Path | None, typer.Option("--report", metavar="DIR", help="Write figures, and the table in three formats.")
    ] = None,
    quality: options.Quality = None,
    device: options.Device = "auto",
    precision: options.Precision = "auto",
    chroma: options.Chroma = None,
    published_recipe: options.PublishedRecipe = False,
    orientation: options.Orientation = "auto",
    ideal_lens: options.IdealLens = False,
    layout: inputs.Layout = None,
    grid: inputs.GridOption = None,
    order: inputs.Order = None,
    overwrite: inputs.Overwrite = False,
    as_json: options.Json = False,
) -> None:
    """Score models, or other tools' results, against real views."""
    from lfsr_cli.measure import datasets
    from lfsr_cli.measure.evaluation import plan_rebuild, rebuild
    from lfsr_cli.measure.meters import Stopwatch
    from lfsr_cli.measure.protocol import Protocol
    from lfsr_cli.measure.results import find_result, read_result
    from lfsr_cli.metrics import BORDER
    from lfsr_cli.visuals.report import Report, Scored

    published = protocol_name == "published"
    if published and orientation != "auto":
        raise typer.BadParameter("the published protocol takes the views as stored, so leave out --orientation.")
    protocol = Protocol(parse_grid(views) or (7, 7), parse_grid(given) or (2, 2), published)
    ignored: list[str] = []
    scenes = datasets.find_scenes(paths, layout, ignored.append)
    if ignored:
        note(f"Ignored: {', '.join(ignored)}.")
    settings = {"device": device, "precision": precision, "chroma": chroma}
    names = models or ([] if results else ["sweep"])
    engines = options.load_engines(names, quality, published_recipe=published_recipe or published, **settings)
    for engine in engines:
        engine.check_fills(protocol.inputs, protocol.views)
    report = report_folder and Report(report_folder, inputs=[*paths, *(results or ())], overwrite=overwrite)

    def candidates(
        scene: "Scene", field: "LightField", truth: "LightField"
    ) -> Iterator[tuple[str, "LightField", float | None]]:
        """Each model's views and seconds, then each result's views."""
        for engine in engines:
            watch = Stopwatch(engine.device)
            with progress_bar(f"{scene.name}, {engine.name}") as progress, watch("all"):
                made = rebuild(plan_rebuild(truth, protocol, orientation, ideal_lens), engine, progress)
            yield engine.name, made, watch.seconds["all"]
        for folder in results or ():
            made = read_result(find_result(folder, scene, len(scenes) == 1), field, truth, protocol)
            for text in made.notes:
                note(text)
            yield folder.as_posix() + "/" * (folder.as_posix() in names), made, None

    def score_scene(scene: "Scene") -> list[Row]:
        field = read_input(scene.path, layout, grid, order)
        truth, rows, drawn = protocol.truth(field), [], {}
        for name, made, seconds in candidates(scene, field, truth):
            score = protocol.score(made, truth)
            figures = {key: seconds if key == "seconds" else getattr(score, key) for key in COLUMNS}
            rows.append({"scene": scene.name, "dataset": scene.dataset, "model": name, **figures})
            if report:
                drawn[name] = Scored(made, score.psnr_by_view.astype("float32"))
        if report:
            report.add_scene(label(rows[0]), truth, drawn, border=BORDER)
        return rows

    rows, failed = [], []
    for scene in scenes:
        try:
            rows += score_scene(scene)
        except LfsrError as error:
            print_error(error)
            failed.append(scene.name)
    if rows:
        if report:
            report.add_tables(*labelled(rows))
            note(f"Wrote the report to {report_folder}.")
        if as_json:
            document = {"protocol": protocol_name, "results": rows, "means": means(rows)}
            print_json(document | {"failed": failed, "ignored": ignored})
        else:
            print_scores(rows, published)
    if failed:
        raise typer.Exit(1)


def label(row: Row) -> str:
    return f"{row['dataset']}/{row['scene']}" if row["dataset"] else row["scene"]


def means(rows: list[Row]) -> list[Row]:
    """One row for each dataset and model. Scenes that were named one by one form a dataset of their own."""
    groups = defaultdict(list)
    for row in rows:
        groups[row["dataset"], row["model"]].append(row)

    def mean(values: list[Any]) -> float | None:
        return None if None in values else fmean(values)

    return [
        {"dataset": dataset, "model": model, "scenes": len(group), **{k: mean([r[k] for r in group]) for k in COLUMNS}}
        for (dataset, model), group in groups.items()
    ]


def labelled(rows: list[Row]) -> tuple[list[Row], list[Row]]:
    """The rows, and the means of several scenes, each with its dataset in its scene's name."""
    summary = [{**row, "scene": f"mean of {row['scenes']}"} for row in means(rows) if row["scenes"] > 1]
    return [{**row, "scene": label(row)} for row in rows], [{**row, "scene": label(row)} for row in summary]


def print_scores(rows: list[Row], published: bool) -> None:
    lines = [
        [row["scene"], row["model"], *(figure(row[key], form) for key, (_, form) in COLUMNS.items())]
        for part in labelled(rows)
        for row in part
    ]
    print_table(["scene", "model", *(header for header, _ in COLUMNS.values())], lines, text_columns=2)
    if published:
        print(f"\n{PUBLISHED}")
