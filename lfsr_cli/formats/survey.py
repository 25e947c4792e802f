"""Look into a folder: does it hold the views of one scene, or several scenes?"""

from collections import Counter
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from lfsr_cli.errors import LfsrError
from lfsr_cli.formats.arrays import ARRAY_SUFFIXES
from lfsr_cli.formats.images import IMAGE_SUFFIXES, decode_image, read_header
from lfsr_cli.formats.manifest import MANIFEST, contents, is_unfinished, read_manifest
from lfsr_cli.formats.names import (
    CAMERA,
    MOST_LOOSE_PHOTOS,
    arrange,
    families,
    natural_order,
    pattern,
    plain,
    shots,
    without_by_products,
)
from lfsr_cli.formats.order import thumbnail
from lfsr_cli.formats.packed import NAMED_AS_PACKED, PACKINGS, packed_axes
from lfsr_cli.lightfield import Pixels, scene_name

RAW_SUFFIXES = {".lfp", ".lfr"}
PHOTO_SUFFIXES = {".heic", ".heif", ".avif", ".dng", ".cr2", ".cr3", ".nef", ".arw", ".exr"}
GLANCES = 4
UNRELATED = 0.6  # the mean difference of two thumbnails, in standard deviations; about 1.1 for any two pictures


class Survey(NamedTuple):
    """One of the two lists is empty."""

    views: list[Path]
    scenes: list[Path]


class Glance(NamedTuple):
    packed_axes: int
    thumbnail: Pixels


def with_suffix(paths: list[Path], suffixes: set[str]) -> list[Path]:
    return [path for path in paths if path.suffix.lower() in suffixes and not path.is_dir()]


def survey(folder: Path, layout: str | None = None, out: Path | None = None) -> Survey:
    """`out` is where results are going: never a scene, though it may lie in the folder."""
    entries = contents(folder)
    images = without_by_products(with_suffix(entries, IMAGE_SUFFIXES))
    views = [] if layout in PACKINGS else likely_views(images)
    if views and layout == "views":
        return Survey(views, [])
    others = without_by_products(with_suffix(entries, ARRAY_SUFFIXES))
    others += [path for path in entries if holds_scene(path) and not is_result(path, entries, out)]
    strays = len(views) < 4 and len(set(map(pattern, views))) > 1
    previews = bool(others) and (strays or {view.stem for view in views} <= set(map(scene_name, others)))
    if views and not previews and not are_packed(views):
        return Survey(views, [])
    if others and layout not in PACKINGS and (previews or len(images) == 1) and not are_packed(images):
        images = []
    return Survey([], sorted(without_by_products(images + others) if images else others, key=natural_order))


def likely_views(images: list[Path]) -> list[Path]:
    """The largest family of names or, where names share no pattern, the photos of one size."""
    if len(images) < 2:
        return []
    largest, *rest = families(images)
    if not rest:
        return largest if len(largest) > 1 else []
    if len(largest) < MOST_LOOSE_PHOTOS and CAMERA.search(plain(largest[0])) and not is_placed(largest):
        sides = stored_sides(largest[0])
        taken = shots([image for family in (largest, *rest) for image in family if stored_sides(image) == sides])
        if len(largest) < len(taken) <= MOST_LOOSE_PHOTOS:
            return taken
    if len(largest) < 4 and not is_placed(largest):
        loose = [image for family in (largest, *rest) for image in family]
        sizes = [stored_sides(image) for image in loose]
        common, count = Counter(sizes).most_common(1)[0]
        if count == 4 or len(largest) == 1:
            return [image for image, size in zip(loose, sizes, strict=True) if size == common or count == 1]
    if len(rest[0]) == len(largest) and not are_packed(largest):
        first, second = stored_sides(largest[0]), stored_sides(rest[0][0])
        if first == second:
            raise LfsrError(
                f"{images[0].parent} holds two sets of views, named like {largest[0].name} and {rest[0][0].name}. "
                "Give each its own folder."
            )
        return largest if first > second else rest[0]
    return largest


def stored_sides(image: Path) -> tuple[int, ...]:
    """Shorter side first, as EXIF may turn the image; () if it is unreadable, which reading it will report."""
    with suppress(LfsrError):
        return tuple(sorted(read_header(image).size))
    return ()


def is_placed(files: list[Path]) -> bool:
    with suppress(LfsrError):
        return len(files) > 1 and arrange(files).placed
    return False


def are_packed(images: list[Path]) -> bool:
    """Whether each is a light field of its own, going by the first few that can be decoded."""
    placed = is_placed(images)
    if placed and "view" in images[0].name.lower():
        return False
    if not placed and all(NAMED_AS_PACKED.search(image.name) for image in images):
        return True
    seen: list[Glance] = []
    for image in images:
        with suppress(LfsrError, OSError):
            seen.append(glance(image, image.stat().st_mtime_ns))
        axes = [each.packed_axes for each in seen]
        if placed and min(axes, default=2) < 2:  # only plain evidence overrules such names
            return False
        if len(seen) == 2 and np.abs(seen[0].thumbnail - seen[1].thumbnail).mean() < UNRELATED:
            return not placed and min(axes) == 2
        # Views of one scene look alike, so among unrelated pictures little evidence is needed.
        if len(seen) >= 2 and sum(axes) >= 2:
            return True
        if len(seen) == GLANCES:
            return False
    return sum(each.packed_axes for each in seen) >= 2


@lru_cache(GLANCES)
def glance(image: Path, version: int) -> Glance:
    """Kept, as a folder is surveyed once to see whether it is a batch and again to read it."""
    pixels = decode_image(image)
    return Glance(packed_axes(image, pixels), thumbnail(cv2.resize(pixels, (32, 32), interpolation=cv2.INTER_AREA)))


def holds_scene(path: Path) -> bool:
    try:
        readable = IMAGE_SUFFIXES | ARRAY_SUFFIXES | RAW_SUFFIXES | PHOTO_SUFFIXES
        return path.is_dir() and (is_unfinished(path) or bool(with_suffix(contents(path), readable)))
    except (LfsrError, OSError):
        return True  # a folder that cannot be opened fails as a scene, by name


def is_result(path: Path, siblings: list[Path], out: Path | None) -> bool:
    """Whether this folder is what lfsr made, or is making, from its parent or from something beside it."""
    if out and path.resolve() == out.resolve():
        return True
    with suppress(LfsrError, OSError):
        if (path / MANIFEST).exists():
            source = (read_manifest(path) or {}).get("source")
            return source != path.name and source in {path.parent.resolve().name, *(other.name for other in siblings)}
        return is_unfinished(path) and any(other.stem == path.name for other in siblings if other != path)
    return False


def input_files(source: Path) -> list[Path]:
    """The files that a scene could be read from, going by names alone."""
    if not source.is_dir():
        return [source]
    entries = contents(source)
    images = with_suffix(entries, IMAGE_SUFFIXES)
    largest = next(iter(families(without_by_products(images))), [])
    return largest if len(largest) >= 4 or is_placed(largest) else images + with_suffix(entries, ARRAY_SUFFIXES)
