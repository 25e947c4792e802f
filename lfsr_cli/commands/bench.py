"""`lfsr bench`"""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

import lfsr_cli as lfsr
from lfsr_cli.commands.flags import ENGINE, READING, Json, Models, with_options
from lfsr_cli.commands.printing import figure, print_json, print_table, progress_bar, say
from lfsr_cli.pipeline.options import Options


@with_options("views", "margin", *ENGINE, *READING, "crop")
def bench(
    options: Options,
    source: Annotated[
        Path | None, typer.Argument(metavar="[INPUT]", help="A light field; without one, a generated scene.")
    ] = None,
    size: Annotated[int, typer.Option(min=16, max=10_000, help="The side of the generated scene's views.")] = 512,
    models: Models = None,
    grey: Annotated[bool, typer.Option("--grey", help="Time luma alone.")] = False,
    repeats: Annotated[int, typer.Option(min=1, help="Timed runs, after one to warm up.")] = 3,
    baseline_tiles: Annotated[
        int, typer.Option(min=0, help="How many of the published recipe's tiles to time; 0 leaves it out.")
    ] = 3,
    as_json: Json = False,
) -> None:
    """Time models, stage by stage, against Qeg's published recipe."""
    from lfsr_cli.lightfield import as_text, dimensions

    with progress_bar("Timing") as progress:
        measured = lfsr.bench(
            source,
            models=models or (),
            size=size,
            grey=grey,
            repeats=repeats,
            baseline_tiles=baseline_tiles,
            options=options,
            progress=progress,
        )
    if as_json:
        print_json(asdict(measured))
        return
    scene, baseline = measured.scene, measured.baseline
    say(
        f"{scene.name}: {as_text(scene.inputs)} to {as_text(scene.views)} views of "
        f"{dimensions(scene.size)}, {'colour' if scene.channels == 3 else 'grey'}, on {measured.device}",
        "",
    )
    print_results(measured.results)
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
