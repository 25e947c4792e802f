"""How fast each model is, and where its time goes."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Unpack

from lfsr_cli import formats
from lfsr_cli.evaluation.meters import describe
from lfsr_cli.evaluation.timing import Baseline, Workload, time_baseline, time_model
from lfsr_cli.lightfield import GridLike
from lfsr_cli.pipeline.engines import for_each_model, load_engine, with_engine
from lfsr_cli.pipeline.grids import PAPERS_GRID
from lfsr_cli.pipeline.options import Keywords, Options
from lfsr_cli.pipeline.reading import Source
from lfsr_cli.progress import part_of
from lfsr_cli.scenes import generate_light_field
from lfsr_cli.synthesis.device import memory_error


@dataclass(frozen=True)
class Benchmark:
    device: str
    scene: Workload
    repeats: int
    baseline: Baseline | None  # None unless the job is 2×2 to 7×7
    results: list[dict[str, Any]]  # for each model, its `Timing` and its speedup over the baseline


def bench(
    field: Source | None = None,
    views: GridLike | None = None,
    *,
    models: Sequence[str | Path] = (),
    size: int = 512,
    grey: bool = False,
    repeats: int = 3,
    baseline_tiles: int = 3,
    **keywords: Unpack[Keywords],
) -> Benchmark:
    """Time `models`, or else `model`, against Qeg's published recipe, on a light field or a generated scene."""
    options = Options.of(keywords, views)
    methods = for_each_model([*dict.fromkeys(models)], options) if models else [with_engine(options)]
    engines, timings = [load_engine(method) for method in methods], []
    with ExitStack() as cleanup:
        if field is None:  # on disk, so that reading is timed too
            field = Path(cleanup.enter_context(TemporaryDirectory())) / "generated"
            formats.write(generate_light_field((2, 2), (size, size))[0], field)
        for index, method in enumerate(methods):
            progress = part_of(options.progress, index, len(methods))
            scene, timing = time_model(field, replace(method, progress=progress), repeats, grey)
            timings.append(timing)
    device, baseline = engines[0].device, None
    if baseline_tiles and (scene.inputs, scene.views) == ((2, 2), PAPERS_GRID):
        with memory_error("the published recipe", "Leave it out with --baseline-tiles 0"):
            baseline = time_baseline(scene.size, device, baseline_tiles, options.progress)
    results = [
        {
            "model": engine.name,
            **asdict(timing),
            "speedup": baseline and baseline.seconds / timing.seconds,
            "parameters": sum(parameter.numel() for parameter in engine.model.parameters()),
            "settings": engine.settings,
        }
        for engine, timing in zip(engines, timings, strict=True)
    ]
    return Benchmark(describe(device), scene, repeats, baseline, results)
