"""Look into a folder: does it hold the views of one scene, or several scenes? Names propose, and pixels decide."""

from collections import Counter
from contextlib import suppress
from math import prod
from pathlib import Path
from typing import NamedTuple

from lfsr_cli.errors import LfsrError
from lfsr_cli.formats.arrays import file_of, may_hold_views
from lfsr_cli.formats.images import IMAGE_SUFFIXES, read_header
from lfsr_cli.formats.manifest import MANIFEST, is_unfinished, listed_views, read_manifest
from lfsr_cli.formats.names import (
    CAMERA,
    MOST_LOOSE_PHOTOS,
    families,
    is_by_product,
    is_placed,
    natural_order,
    pattern,
    plain,
    shots,
    without_by_products,
)
from lfsr_cli.formats.packed import PACKINGS
from lfsr_cli.formats.previews import STEREO_SUFFIXES, are_packed, are_related, holds_viewpoints, may_be_packed
from lfsr_cli.formats.stereo.clips import VIDEO_SUFFIXES
from lfsr_cli.formats.storage import archive_of, contents, is_file, is_folder
from lfsr_cli.formats.variables import ARRAY_SUFFIXES
from lfsr_cli.lightfield import scene_name

RAW_SUFFIXES = {".lfp", ".lfr"}
PHOTO_SUFFIXES = {".dng", ".cr2", ".cr3", ".nef", ".arw", ".exr"}
# Others of these hold one picture each. A PNG or a JPEG nearly always does, so few of those are looked into.
CONTAINER_SUFFIXES = {*STEREO_SUFFIXES, ".heic", ".heif", ".gif", ".webp", ".avif", ".apng"}
DEEPEST = 6  # levels of folders that are searched


class Listing(NamedTuple):
    """A folder is read as its `views` if it has any. Then `scenes` are passed over."""

    views: list[Path]
    scenes: list[Path]  # files and folders, from any depth
    ignored: list[Path]  # whatever is neither, nor leads to a scene


def with_suffix(paths: list[Path], suffixes: set[str]) -> list[Path]:
    return [path for path in paths if path.suffix.lower() in suffixes and not is_folder(path)]


def list_folder(folder: Path, layout: str | None = None, out: Path | None = None, depth: int = DEEPEST) -> Listing:
    """`out` is where results are going: never a scene, though it may lie in the folder."""
    entries = contents(folder)
    stacks = [path for path in with_suffix(entries, {".tif", ".tiff"}) if is_stack_file(path)]
    whole = {*stacks, *filter(holds_viewpoints, with_suffix(entries, CONTAINER_SUFFIXES))}
    clips = [path for path in entries if path in whole and is_animation(path)] + with_suffix(entries, VIDEO_SUFFIXES)
    stills = sorted(whole - set(clips))
    # A stereo camera also saves the left view alone, under the pair's name.
    twins = {path.stem for path in stills if path not in stacks}
    images = [path for path in with_suffix(entries, IMAGE_SUFFIXES) if path not in whole and path.stem not in twins]
    arrays = with_suffix(entries, ARRAY_SUFFIXES)
    folders = [path for path in entries if depth and is_folder(path) and not is_result(path, entries, out)]
    folders = [path for path in folders if not folder.resolve().is_relative_to(path.resolve())]  # a link back up
    inner = {path: found for path in folders if (found := scenes_in(path, layout, out, depth - 1)).scenes}
    others = [*stills, *filter(may_hold_views, arrays), *inner]

    views = [] if layout in PACKINGS else choose_views(images, strict=len(others) < 2)
    packed = bool(views) and layout != "views" and are_packed(views)
    clips = own_clips(clips, [*images, *others])
    rivals = others or clips[:1]  # however many animations there are, they may all be made from the views
    if views and not packed and (layout == "views" or not rivals or outweigh(views, rivals)):
        return Listing(views, others, [entry for entry in entries if entry not in {*views, *others}])
    plain_images = without_by_products(images)
    if layout in PACKINGS or (len(images) == 1 and not others and not clips and depth == DEEPEST):
        others += plain_images
    elif layout is None:
        others += packed_images(images, views if packed else [])
    if len(clips) > 1 or len(others) > 1 or not others:  # else it shows the scene beside it
        others += clips
    if not others and depth == DEEPEST:  # reading them says what is wrong with them
        others = arrays or plain_images or folders * (len(folders) == 1)
    scenes, ignored = [], [entry for entry in entries if entry not in others]
    for entry in sorted(others, key=natural_order):
        scenes += inner[entry].scenes if entry in inner else [entry]
        ignored += inner[entry].ignored if entry in inner else []
    return Listing([], scenes, ignored)


def scenes_in(folder: Path, layout: str | None, out: Path | None, depth: int) -> Listing:
    """A folder that leads to one light field stands for it. One that cannot be read does too, and fails by name."""
    with suppress(LfsrError, OSError):
        if not is_unfinished(folder) and not read_manifest(folder):
            found = list_folder(folder, layout, out, depth)
            undecoded = not found.scenes and with_suffix(found.ignored, RAW_SUFFIXES | PHOTO_SUFFIXES)
            if not found.views and len(found.scenes) != 1 and not undecoded:
                return found
    return Listing([], [folder], [])


def is_stack_file(image: Path) -> bool:
    with suppress(LfsrError):
        return bool(read_header(image).stack)
    return False


def is_animation(image: Path) -> bool:
    with suppress(LfsrError):
        return read_header(image).animated
    return False


def own_clips(clips: list[Path], beside: list[Path]) -> list[Path]:
    """Not a preview of what lies beside it, nor the few seconds that a phone films with each photo."""
    stems = {path.stem for path in beside}
    return [clip for clip in clips if not (clip.stem in stems or (beside and is_by_product(clip)))]


def choose_views(images: list[Path], strict: bool) -> list[Path]:
    """Names with a word such as `mask` come second, but still before a stray picture or two."""
    first = without_by_products(images)
    second = without_by_products([image for image in images if image not in set(first)])
    try:
        views = likely_views(first)
    except LfsrError:
        if strict:
            raise
        return []
    strays = len(first) < 4 <= len(second) and not (views and are_related(views))
    return likely_views(second) if strays and not any(map(may_be_packed, first)) else views


def outweigh(views: list[Path], scenes: list[Path]) -> bool:
    """Whether these pictures are what the folder is about, and not teasers or previews of the scenes beside them."""
    if all(map(is_by_product, views)) or {view.stem for view in views} <= set(map(scene_name, scenes)):
        return False
    if len(views) >= 4 and is_placed(views):
        return True
    strays = len(views) < 4 and len(set(map(pattern, views))) > 1
    return not strays and len(views) > sum(not is_by_product(scene) for scene in scenes) and are_related(views)


def packed_images(images: list[Path], known: list[Path]) -> list[Path]:
    """The images that are light fields. Those like the `known` ones are not decoded to find that out."""
    least = max((prod(stored_sides(image)) for image in known), default=0) / 2
    named_alike = set(without_by_products(images)) if known else set()
    return [i for i in images if (i in named_alike and prod(stored_sides(i)) > least) or may_be_packed(i)]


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
        if (count == 4 and not has_variants(largest, loose)) or len(largest) == 1:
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


def has_variants(family: list[Path], images: list[Path]) -> bool:
    """Whether the other images are all named after one of the family, as Middlebury's `im1E` and `im1L` are."""
    return any(all(image in family or image.stem.startswith(one.stem) for image in images) for one in family)


def stored_sides(image: Path) -> tuple[int, ...]:
    """Shorter side first, as a photo may lie on its side; () if it is unreadable, which reading it will report."""
    with suppress(LfsrError):
        return tuple(sorted(read_header(image).size))
    return ()


def is_result(path: Path, siblings: list[Path], out: Path | None) -> bool:
    """Whether this folder is what lfsr made, or is making, from its parent or from something beside it."""
    if out and path.resolve() == out.resolve():
        return True
    with suppress(LfsrError, OSError):
        if is_file(path / MANIFEST):
            source = (read_manifest(path) or {}).get("source")
            return source != path.name and source in {path.parent.resolve().name, *(other.name for other in siblings)}
        return is_unfinished(path) and any(other.stem == path.name for other in siblings if other != path)
    return False


def input_files(source: Path, layout: str | None = None) -> list[Path]:
    """The files that a scene, or a batch, is read from."""
    if source.name == MANIFEST:
        source = source.parent
    if not is_folder(source):
        return [file_of(source)]
    if manifest := read_manifest(source):
        return listed_views(source, manifest)
    views, scenes, _ = list_folder(source, layout)
    return views or [file for scene in scenes for file in input_files(scene, layout)]


def files_to_spare(source: Path) -> list[Path]:
    """What on disk no output may replace: the input files or, where those cannot be told, all that is there."""
    if archive := archive_of(source):
        return [archive]
    with suppress(LfsrError):
        return [source, *(archive_of(file) or file for file in input_files(source))]
    return [source, *contents(source)]
