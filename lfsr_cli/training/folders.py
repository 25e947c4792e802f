"""The user's own light fields, as examples and for validation."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from lfsr_cli.errors import LfsrError
from lfsr_cli.evaluation.datasets import find_scenes
from lfsr_cli.lightfield import Grid, LightField, as_text, dimensions, scene_name
from lfsr_cli.metrics import luma, to_unit
from lfsr_cli.pipeline.grids import PAPERS_GRID
from lfsr_cli.pipeline.reading import read
from lfsr_cli.rig import Orientation, calibrate
from lfsr_cli.scenes.textures import Floats
from lfsr_cli.synthesis.device import upload
from lfsr_cli.training.patches import random_patches

LEVELS = 65535  # scenes wait as uint16: 100 Lytro scenes take 2 GB
MOST_CALIBRATED, SAMPLE, AGREEMENT = 128, 32, 0.9  # of scenes of one size


def named_scenes(folders: Sequence[Path]) -> Iterator[tuple[str, LightField]]:
    """Every light field that the paths are or hold, read one at a time. A name that comes again is numbered."""
    names: set[str] = set()
    for scene in find_scenes(folders)[0]:
        name = scene_name(scene.path)  # never the path, which would travel in the checkpoint
        names.add(name := f"{name} ({len(names) + 1})" if name in names else name)
        yield name, read(scene.path)


class StoredScenes:
    """The central `views` of each light field, upright and in memory."""

    def __init__(self, folders: Sequence[Path], patch: int, views: Grid = PAPERS_GRID) -> None:
        self.patch, self.data, stored = patch, [], []
        for name, field in named_scenes(folders):
            if min(field.grid) < max(views) or min(field.size) < patch:
                raise LfsrError(
                    f"{field.source} has {as_text(field.grid)} views of {dimensions(field.size)}, and this recipe "
                    f"learns from {as_text(views)} views of at least {patch} px. Leave it out, or --set lesson.patch=N."
                )
            self.data.append(name)
            stored.append(_stored_luma(field.central(views)))
        self.scenes = _upright(stored)

    def patches(self, rng: Generator, step: int, count: int, views: list[int], device: torch.device) -> Tensor:
        """Luma (count, views, patch, patch). Scenes differ in size, so the host cuts them and the device turns them."""
        squares = []
        for number in rng.integers(len(self.scenes), size=count):
            scene = self.scenes[number]
            top, left = (rng.integers(length - self.patch + 1) for length in scene.shape[2:])
            squares.append(scene[..., top : top + self.patch, left : left + self.patch])
        stack = to_unit(np.stack(squares)).reshape(count, -1, self.patch, self.patch)
        return random_patches(rng, upload(stack, device), views, self.patch)


def _stored_luma(views: LightField) -> Floats:
    return np.stack([np.rint(LEVELS * luma(row).clip(0, 1)).astype(np.uint16) for row in views.array()])


def _upright(scenes: list[Floats]) -> list[Floats]:
    """Models run on upright views, so they learn on them.

    Research code cuts a training set into thousands of patches. Where a sample of those agrees, it speaks for all.
    """
    shared = {}
    for shape, count in Counter(scene.shape for scene in scenes).items():
        if count > MOST_CALIBRATED:
            sample = [scene for scene in scenes if scene.shape == shape][:: count // SAMPLE]
            ((commonest, votes),) = Counter(map(_orientation, sample)).most_common(1)
            if votes >= AGREEMENT * len(sample):
                shared[shape] = commonest
    return [_turned(scene, shared.get(scene.shape) or _orientation(scene)) for scene in scenes]


def _orientation(scene: Floats) -> Orientation:
    return calibrate(LightField.from_array(scene, grid=scene.shape[:2]).corners(), allow_unrelated=True).orientation


def _turned(scene: Floats, turn: Orientation) -> Floats:
    """As `Orientation.to_upright`, without a copy."""
    scene = scene.swapaxes(0, 1) if turn.swapped else scene
    return scene[:: -1 if turn.mirrored_rows else 1, :: -1 if turn.mirrored_columns else 1]
