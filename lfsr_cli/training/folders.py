"""The user's own light fields, as examples and for validation."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from lfsr_cli.errors import LfsrError
from lfsr_cli.evaluation.datasets import find_scenes
from lfsr_cli.lightfield import LightField, as_text, dimensions, scene_name
from lfsr_cli.metrics import luma, to_unit
from lfsr_cli.models.grid_network import VIEWS
from lfsr_cli.pipeline import grids
from lfsr_cli.pipeline.reading import read
from lfsr_cli.rig import calibrate
from lfsr_cli.scenes.textures import Floats
from lfsr_cli.synthesis.device import upload
from lfsr_cli.training.patches import random_patches

LEVELS = 65535  # scenes wait as uint16: 100 Lytro scenes take 2 GB


def named_scenes(folders: Sequence[Path]) -> dict[str, LightField]:
    """Every light field that the paths are or hold. A name that comes again is numbered."""
    scenes: dict[str, LightField] = {}
    for scene in find_scenes(folders)[0]:
        name = scene_name(scene.path)  # never the path, which would travel in the checkpoint
        scenes[f"{name} ({len(scenes) + 1})" if name in scenes else name] = read(scene.path)
    return scenes


class StoredScenes:
    """The central 7×7 of each light field, upright and in memory."""

    def __init__(self, folders: Sequence[Path], patch: int) -> None:
        fields = named_scenes(folders)
        for field in fields.values():
            if not grids.is_dense(field.grid) or min(field.size) < patch:
                raise LfsrError(
                    f"{field.source} has {as_text(field.grid)} views of {dimensions(field.size)}, and "
                    f"this recipe learns from 7×7 views of at least {patch} px. Leave it out, or --set lesson.patch=N."
                )
        self.patch, self.data = patch, list(fields)
        self.scenes = [_upright_luma(field) for field in fields.values()]

    def patches(self, rng: Generator, step: int, count: int, views: list[int], device: torch.device) -> Tensor:
        """Luma (count, views, patch, patch). Scenes differ in size, so the host cuts them and the device turns them."""
        squares = []
        for number in rng.integers(len(self.scenes), size=count):
            scene = self.scenes[number]
            top, left = (rng.integers(length - self.patch + 1) for length in scene.shape[2:])
            squares.append(scene[..., top : top + self.patch, left : left + self.patch])
        stack = to_unit(np.stack(squares)).reshape(count, VIEWS, self.patch, self.patch)
        return random_patches(rng, upload(stack, device), views, self.patch)


def _upright_luma(field: LightField) -> Floats:
    """Models run on upright views, so they learn on them."""
    views = field.central(grids.PAPERS_GRID)
    orientation = calibrate(views.corners(), allow_unrelated=True).orientation
    rows = orientation.to_upright(views).array()
    return np.stack([np.rint(LEVELS * luma(row).clip(0, 1)).astype(np.uint16) for row in rows])
