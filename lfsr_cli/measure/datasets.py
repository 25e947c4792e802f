"""Finding the scenes to score, and the results that another tool made of them."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lfsr_cli import formats
from lfsr_cli.errors import LfsrError
from lfsr_cli.lightfield import LightField, Pixels, dimensions, scene_name
from lfsr_cli.metrics import LUMA_BLACK, LUMA_RANGE, luma, psnr, to_unit


class Scene(NamedTuple):
    name: str
    path: Path
    dataset: str | None = None  # the folder of scenes that it was found in


def find_scenes(paths: list[Path], layout: str | None = None) -> list[Scene]:
    """Each path is one scene, or a dataset: a folder of them. Namesakes are told apart by their paths."""
    paths = list({path.resolve(): path for path in paths}.values())
    names = [scene_name(path) for path in paths]
    scenes = []
    for path, name in zip(paths, names, strict=True):
        label = name if names.count(name) == 1 else path.as_posix()
        found = formats.find_batch(path, layout=layout).scenes
        scenes += [Scene(*member, label) for member in found.items()] or [Scene(label, path)]
    return scenes


def find_result(results: Path, scene: Scene, only_scene: bool) -> Path:
    """`results/DATASET/NAME` or `results/NAME`, with any suffix. For a lone scene, `results` may be the result."""
    for folder in (results / (scene.dataset or ""), results):
        entries = sorted(folder.iterdir()) if folder.is_dir() else []
        if found := [entry for entry in entries if scene_name(entry) == scene.name]:
            return found[0]
    if only_scene:
        return results
    raise LfsrError(f"{results} holds no result for {scene.name}. Name each result as its scene is named.")


def read_result(path: Path, truth: LightField) -> LightField:
    """Another tool's views, ready to be scored against `truth`."""
    result = formats.read(path, grid=truth.grid, order="stored")
    if result.size != truth.size:
        raise LfsrError(
            f"{path} has views of {dimensions(result.size)}, but {truth.name} has {dimensions(truth.size)}. "
            "Save them whole: scoring drops the border itself."
        )
    if result.channels == 3:
        return result
    # Research code saves limited-range Y itself, and other tools save grey. The most faithful view tells which.
    places = (0, 0), (truth.grid[0] // 2, truth.grid[1] // 2)
    pairs = [(result.view(*place), luma(truth.view(*place))) for place in places]
    if max(psnr(luma(view), real) for view, real in pairs) >= max(psnr(view[..., 0], real) for view, real in pairs):
        return result

    def as_grey(row: int, column: int) -> Pixels:
        return (to_unit(result.view(row, column)) - LUMA_BLACK) / LUMA_RANGE

    note = f"{path} holds limited-range Y, and is scored as that."
    return replace(result, dtype=np.dtype(np.float32), view=as_grey, notes=(*result.notes, note))
