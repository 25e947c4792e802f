"""Finding a scene's result in a folder that another tool wrote."""

import re
from collections import defaultdict
from functools import cached_property
from itertools import chain
from math import prod
from pathlib import Path

import cv2
import numpy as np

from lfsr_cli.errors import LfsrError
from lfsr_cli.evaluation.datasets import Scene
from lfsr_cli.evaluation.protocol import Protocol
from lfsr_cli.evaluation.result_files import two_sets
from lfsr_cli.formats.images import IMAGE_SUFFIXES, decode_image
from lfsr_cli.formats.listing import with_suffix
from lfsr_cli.formats.names import families, natural_order
from lfsr_cli.formats.reader import check_exists
from lfsr_cli.formats.storage import contents, is_folder
from lfsr_cli.lightfield import LightField, Pixels, scene_name
from lfsr_cli.metrics import Plane, luma, without_border

# What follows the scene's name in `bikes_12`, `SynLFI3_view12`, `bikes_1_5` or `bikes_u1_v5`.
VIEW_NUMBERS = r"(?<![0-9])[0-9]+", r"(?<![0-9])[0-9]+[^0-9]{1,8}[0-9]+"
VIEW_WORD = re.compile(r"([ _.-]+[a-z]*|views?)[ _.-]*", re.IGNORECASE)
THUMBNAIL = (24, 24)
SAME_SCENE = 0.8  # the correlation of thumbnails


class ResultFolder:
    """`DATASET/SCENE` or `SCENE` in it, with any suffix; or the views of all scenes side by side, with flat names."""

    def __init__(self, path: Path, protocol: Protocol) -> None:
        check_exists(path)
        self.path, self.counts = path, (len(protocol.places), prod(protocol.views))
        self._flat: dict[Path, FlatViews] = {}

    def find(self, scene: Scene, truth: LightField, only_scene: bool) -> Path | list[Path]:
        """The result, or its views' files. For a lone scene, the folder itself may be the result."""
        name = Path(scene.name)
        folders = [*filter(is_folder, (self.path / (scene.dataset or "") / name.parent, self.path / name.parent))]
        for folder in dict.fromkeys(folders):
            if found := [entry for entry in contents(folder) if name.name in (entry.name, scene_name(entry))]:
                return found[0]
            if folder not in self._flat:
                self._flat[folder] = FlatViews(folder, self.counts)
            flat = self._flat[folder]
            if only_scene and folder == self.path and len(flat.groups) < 2:
                break
            if files := flat.find(name.name, truth):
                return files
        if only_scene and not any(len(flat.groups) > 1 for flat in self._flat.values()):
            return self.path
        raise LfsrError(
            f"{self.path} holds no result for {scene.name}. Name each result as its scene is named, "
            f"with {self.counts[0]} or {self.counts[1]} views."
        )


class FlatViews:
    """The images of one folder, grouped by what precedes a view's number, or its row and column."""

    def __init__(self, folder: Path, counts: tuple[int, int]) -> None:
        images = [*chain(*families(with_suffix(contents(folder), IMAGE_SUFFIXES)))]  # without lossy copies
        self.groups: dict[tuple[str, str], list[Path]] = {}
        for numbers in VIEW_NUMBERS:
            groups = defaultdict(list)
            for image in images:
                if parts := re.fullmatch(rf"(.*){numbers}([^0-9]*)", image.stem):
                    groups[parts[1], parts[2]].append(image)
            # Only the count tells scene 0, view 12 from row 0, column 12.
            whole = {key: files for key, files in groups.items() if len(files) in counts}
            self.groups = max(self.groups, whole, key=len)

    def find(self, scene: str, truth: LightField) -> list[Path] | None:
        """Research code numbers the scenes as its own list has them, so the pictures may overrule a name."""
        named = [key for key in self.groups if key[0].startswith(scene) and VIEW_WORD.fullmatch(key[0][len(scene) :])]
        centre = truth.view(*truth.centre)
        real = {view.shape[:2]: thumbnail(view) for view in (centre, without_border(centre))}
        likeness = {key: (real[size] * own).sum() for key, (size, own) in self._thumbnails.items() if size in real}
        alike = sorted((key for key in likeness if likeness[key] > SAME_SCENE), key=lambda key: -likeness[key])
        if not alike or set(named) & set(alike):
            return self._only(named)
        numbers = {key: re.findall("[0-9]+", key[0]) for key in alike}
        return self._only([key for key in alike if numbers[key] == numbers[alike[0]]])

    def _only(self, keys: list[tuple[str, str]]) -> list[Path] | None:
        if len(keys) > 1:
            raise two_sets(*(self.groups[key][0] for key in keys[:2]))
        return self.groups[keys[0]] if keys else None

    @cached_property
    def _thumbnails(self) -> dict[tuple[str, str], tuple[tuple[int, ...], Plane]]:
        """Of each group's middle view, with that view's size."""
        middles = (sorted(files, key=natural_order)[len(files) // 2] for files in self.groups.values())
        views = zip(self.groups, map(decode_image, middles), strict=True)
        return {key: (view.shape[:2], thumbnail(view)) for key, view in views}


def thumbnail(view: Pixels) -> Plane:
    small = cv2.resize(luma(view), THUMBNAIL, interpolation=cv2.INTER_AREA)
    small = small - small.mean()
    return small / (np.linalg.norm(small) + 1e-6)
