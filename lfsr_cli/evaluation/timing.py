"""How long a model takes, where the time goes, and the published recipe that it is compared with."""

from collections import deque
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import torch

from lfsr_cli import formats
from lfsr_cli.cameras import Cameras
from lfsr_cli.evaluation.meters import PeakMemory, Stopwatch
from lfsr_cli.lightfield import Grid, Size, copies_from
from lfsr_cli.metrics import LUMA_SHARES
from lfsr_cli.models.registry import build_model
from lfsr_cli.ops.alpha import flattened
from lfsr_cli.ops.tiling import cut_tiles
from lfsr_cli.pipeline import grids
from lfsr_cli.pipeline.engines import load_engine
from lfsr_cli.pipeline.options import Options
from lfsr_cli.pipeline.pipeline import build_pipeline
from lfsr_cli.pipeline.reading import Source, as_field
from lfsr_cli.pipeline.selection import all_views, corners_if_dense
from lfsr_cli.progress import Progress, ignore
from lfsr_cli.synthesis.device import upload
from lfsr_cli.synthesis.published import PublishedTiling

STAGES = ("read", "rig", "match", "render", "colour", "write")


@dataclass(frozen=True)
class Workload:
    name: str
    inputs: Grid
    views: Grid
    size: Size
    channels: int


@dataclass(frozen=True)
class Timing:
    """From decoded input views to finished ones in memory. Reading and writing are among the stages only."""

    seconds: float  # the median
    fastest: float
    slowest: float
    stages: dict[str, float]  # from one more run, in which the stages do not overlap
    peak_mib: float
    gpu_peak_mib: float | None


@dataclass(frozen=True)
class Baseline:
    seconds: float
    tiles: int
    tiles_timed: int


def time_model(source: Source, options: Options, repeats: int, grey: bool) -> tuple[Workload, Timing]:
    engine, progress = load_engine(options), options.progress
    options = replace(options, model=engine, progress=ignore, note=ignore)
    stages, runs = Stopwatch(engine.device), Stopwatch(engine.device)
    with stages("read"):
        selection = corners_if_dense(as_field(source, options), options)
        pixels = selection.inputs.array()
    if grey and pixels.shape[-1] >= 3:
        pixels = (flattened(pixels) @ np.array(LUMA_SHARES, np.float32)).astype(pixels.dtype)[..., None]
    inputs = replace(selection.inputs, channels=pixels.shape[-1], view=copies_from(pixels))
    options = replace(options, views=selection.views)
    with PeakMemory(engine.device) as peak:
        for run in range(1 + repeats):
            with runs(str(run)):
                deque(build_pipeline(inputs, options, all_views).stream().views, maxlen=0)
            progress(run + 1, repeats + 2)
    with stages("rig"):
        pipeline = build_pipeline(inputs, replace(options, model=replace(engine, stage=stages)), all_views)
    result = pipeline.stream().collect()
    with TemporaryDirectory() as folder, stages("write"):
        formats.write(result, Path(folder))
    _warm_up, *seconds = runs.seconds.values()
    by_stage = {name: stages.seconds[name] for name in STAGES}
    workload = Workload(result.name, pipeline.rig.given_grid, pipeline.grid, result.size, result.channels)
    return workload, Timing(median(seconds), min(seconds), max(seconds), by_stage, peak.mib, peak.gpu_mib)


@torch.inference_mode()
def time_baseline(size: Size, device: torch.device, sample: int, progress: Progress) -> Baseline:
    """Qeg's published recipe, 2×2 to 7×7 in luma. Its work depends on neither the pixels nor the weights."""
    recipe = PublishedTiling(build_model("qeg")).to(device).eval()
    state = recipe.prepare(torch.rand(4, *size, device=device), Cameras.square(device))
    targets = upload(grids.viewpoints_of(grids.PAPERS_GRID).astype(np.float32), device)
    tiles = cut_tiles(size, recipe.tile, recipe.halo, recipe.multiple)
    runs, timed = Stopwatch(device), [tiles[0], *tiles[:sample]]
    for run, tile in enumerate(timed):
        with runs(str(run)):
            recipe.render(state, targets, tile.seen)
        progress(run + 1, len(timed))
    _warm_up, *seconds = runs.seconds.values()
    return Baseline(median(seconds) * len(tiles), len(tiles), len(seconds))
