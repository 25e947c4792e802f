"""Finding the scenes to score."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from lfsr_cli import formats
from lfsr_cli.lightfield import scene_name


class Scene(NamedTuple):
    name: str
    path: Path
    dataset: str | None = None  # the folder of scenes that it was found in


def find_scenes(paths: Sequence[Path], layout: str | None = None) -> tuple[list[Scene], list[str]]:
    """The scenes, and what was ignored. Each path is one scene, or a dataset: a folder of them.

    Namesakes are told apart by their paths.
    """
    paths = list({path.resolve(): path for path in paths}.values())
    names = [scene_name(path) for path in paths]
    scenes, ignored = [], []
    for path, name in zip(paths, names, strict=True):
        label = name if names.count(name) == 1 else path.as_posix()
        batch = formats.find_batch(path, layout=layout)
        scenes += [Scene(*member, label) for member in batch.scenes.items()] or [Scene(label, path)]
        ignored += [f"{label}/{entry}" for entry in batch.ignored]
    return scenes, ignored
