"""`lfsr bench`: how fast each model is, and where its time goes."""

from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated, Any

import typer

from lfsr_cli.commands import inputs, options
from lfsr_cli.commands.inputs import parse_grid
from lfsr_cli.commands.printing import figure, print_json, print_table, progress_bar, say

if TYPE_CHECKING:
    from lfsr_cli.synthesis.plan import Selection


def bench(
    source: Annotated[
        Path | None, typer.Argument(metavar="[INPUT]", help="A light field; without one, a generated scene.")
    ] = None,
    size: Annotated[int, typer.Option(min=16, max=10_000, help="The side of the generated scene's views.")] = 512,
    models: options.ModelNames = None,
    views: options.Views = None,
    quality: options.Quality = None,
    device: options.Device = "auto",
    precision: options.Precision = "auto",
    chroma: options.Chroma = None,
    published_recipe: options.PublishedRecipe = False,
    grey: Annotated[bool, typer.Option("--grey", help="Time luma alone.")] = False,
    repeats: Annotated[int, typer.Option(min=1, help="Timed runs, after one to warm up.")] = 3,
    baseline_tiles: Annotated[
        int, typer.Option(min=0, help="How many of the published recipe's tiles to time; 0 leaves it out.")
    ] = 3,
    layout: inputs.Layout = None,
    grid: inputs.GridOption = None,
    order: inputs.Order = None,
    crop: inputs.Crop = None,
    as_json: options.Json = False,
) -> None:
    """Time models, stage by stage, against Qeg's published recipe."""
    from lfsr_cli import files, formats
    from lfsr_cli.lightfield import as_text, dimensions
    from lfsr_cli.measure import meters, timing
    from lfsr_cli.scenes import generate_light_field
    from lfsr_cli.synthesis import grids
    from lfsr_cli.synthesis.plan import select

    asked, given, block = parse_grid(views), parse_grid(grid), parse_grid(crop)
    settings = {"device": device, "precision": precision, "chroma": chroma, "published_recipe": published_recipe}
    engines = options.load_engines(models or ["sweep"], quality, **settings)
    with ExitStack() as cleanup:
        path = source or Path(cleanup.enter_context(TemporaryDirectory())) / "generated"
        if source is None:
            formats.write(generate_light_field((2, 2), (size, size))[0], path)

        def read() -> "Selection":
            return select(files.read(path, layout=layout, grid=given, order=order), asked, block)

        timings = []
        for engine in engines:
            with progress_bar(engine.name) as progress:
                timings.append(timing.time_model(read, engine, repeats, grey, progress))

    scene, baseline = timings[0][0], None
    if baseline_tiles and (scene.inputs, scene.views) == ((2, 2), grids.PAPERS_GRID):
        with progress_bar("published recipe") as progress:
            baseline = timing.time_baseline(scene.size, engines[0].device, baseline_tiles, progress)
    results = [
        {
            "model": engine.name,
            **asdict(measured),
            "speedup": baseline and baseline.seconds / measured.seconds,
            "parameters": sum(parameter.numel() for parameter in engine.model.parameters()),
            "settings": engine.settings,
        }
        for engine, (_, measured) in zip(engines, timings, strict=True)
    ]
    machine = meters.describe(engines[0].device)
    if as_json:
        header = {"device": machine, "scene": asdict(scene), "repeats": repeats}
        print_json({**header, "baseline": baseline and asdict(baseline), "results": results})
        return
    say(
        f"{scene.name}: {as_text(scene.inputs)} to {as_text(scene.views)} views of "
        f"{dimensions(scene.size)}, {'colour' if scene.channels == 3 else 'grey'}, on {machine}",
        "",
    )
    print_results(results)
    say("", f"Seconds are the median of {repeats} runs, without reading and writing.")
    if baseline:
        say(
            f"Speedup is over Qeg's published recipe: {baseline.seconds:.1f} s, "
            f"from {baseline.tiles_timed} of its {baseline.tiles} tiles."
        )


def print_results(results: list[dict[str, Any]]) -> None:
    on_gpu = results[0]["gpu_peak_mib"] is not None
    rows = [
        [
            result["model"],
            result["settings"]["precision"],
            figure(result["seconds"], ".2f"),
            f"{result['fastest']:.2f}–{result['slowest']:.2f}",
            figure(result["speedup"], ".1f"),
            *(figure(result[key], ".0f") for key in ["peak_mib", *["gpu_peak_mib"] * on_gpu]),
            *(figure(seconds, ".2f") for seconds in result["stages"].values()),
        ]
        for result in results
    ]
    headers = ["model", "precision", "seconds", "spread", "speedup", "peak MiB", *["GPU MiB"] * on_gpu]
    print_table([*headers, *results[0]["stages"]], rows, text_columns=2)
