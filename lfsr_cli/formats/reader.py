"""Any light field on disk -> its views, as they are stored."""

from dataclasses import replace
from math import prod
from pathlib import Path

from lfsr_cli.errors import LfsrError, listing
from lfsr_cli.formats.arrays import file_of, read_array
from lfsr_cli.formats.codecs.header import Header
from lfsr_cli.formats.folders import open_views, read_views
from lfsr_cli.formats.images import IMAGE_SUFFIXES, decode_image, read_header
from lfsr_cli.formats.limits import check_grid, check_size
from lfsr_cli.formats.listing import PHOTO_SUFFIXES, RAW_SUFFIXES, list_folder, with_suffix
from lfsr_cli.formats.manifest import MANIFEST, Manifest, is_unfinished, listed_views, read_manifest
from lfsr_cli.formats.names import without_by_products
from lfsr_cli.formats.packed import PACKINGS, read_packed
from lfsr_cli.formats.quilt import QUILT_TAG, read_quilt
from lfsr_cli.formats.stereo.clips import VIDEO_SUFFIXES, open_animation, open_video
from lfsr_cli.formats.stereo.containers import pictures_in, read_pictures
from lfsr_cli.formats.storage import contents, is_file, is_folder, reading
from lfsr_cli.formats.stored import Stored
from lfsr_cli.formats.variables import ARRAY_SUFFIXES
from lfsr_cli.lightfield import Grid, LightField

LAYOUTS = ("views", *PACKINGS)


def read_stored(path: Path, layout: str | None = None, grid: Grid | None = None) -> Stored:
    check_exists(path)
    return (read_folder if is_folder(path) else read_file)(path, layout, grid)


def check_exists(path: Path) -> None:
    with reading(path):
        if not (is_folder(path) or is_file(file_of(path))):
            raise LfsrError(f"there is no file or folder {path}. Check the path.")


def read_file(path: Path, layout: str | None, grid: Grid | None) -> Stored:
    suffix = file_of(path).suffix.lower()
    if path.name == MANIFEST:
        return read_folder(path.parent, layout, grid)
    if suffix in ARRAY_SUFFIXES:
        return read_array(path, grid)
    if suffix not in IMAGE_SUFFIXES | VIDEO_SUFFIXES:
        raise unreadable(path)
    if suffix in VIDEO_SUFFIXES or (header := read_header(path)).animated:
        clip = open_video(path) if suffix in VIDEO_SUFFIXES else open_animation(path, header)
        return Stored(clip.first_frame(path), clip=clip)
    if header.stack:
        return read_stack(path, header)
    if pictures := pictures_in(path):
        return Stored(read_pictures(path, pictures))
    if layout == "views":
        raise LfsrError(f"{path} is one image. For --layout views, give the folder that holds them all.")
    if layout is None and QUILT_TAG.search(path.stem):
        return Stored(read_quilt(path, header))
    return read_packed(path, header, layout, grid)


def read_stack(path: Path, header: Header) -> Stored:
    """The pages of a TIFF. Two axes of pages, as in ImageJ's hyperstacks, are rows and columns."""
    grid = (header.stack[0], header.stack[1]) if len(header.stack) == 2 else (1, prod(header.stack))
    check_grid(grid, path)
    check_size(header.size, f"each view of {path}")
    pages = decode_image(path, header)
    views = pages.reshape(*grid, *pages.shape[1:])
    field = replace(LightField.from_array(views, path, grid), layout="stack", profile=header.profile)
    return Stored(field) if len(header.stack) == 2 else Stored.stack(field, "page")


def unreadable(path: Path) -> LfsrError:
    if path.suffix.lower() in RAW_SUFFIXES:
        return LfsrError(f"{path} is undecoded Lytro sensor data. Decode it with PlenoptiCam or LFToolbox first.")
    return LfsrError(
        f"{path} is not a kind of file that lfsr reads. Use PNG, JPEG, TIFF, BMP, WebP, AVIF, HEIC or PPM; "
        "MPO, GIF, MP4 or MOV; .npy, .npz, .mat or .h5; or a .zip of them."
    )


def read_folder(folder: Path, layout: str | None, grid: Grid | None) -> Stored:
    entries = contents(folder)
    if is_unfinished(folder):
        raise LfsrError(f"{folder} is an unfinished output of lfsr. Run the command that was writing it again.")
    if manifest := read_manifest(folder):
        field, used = read_output(folder, manifest), {MANIFEST, *(name.split("/")[0] for name in manifest["files"])}
        return Stored(replace(field, ignored=tuple(e.name for e in entries if e.name not in used)), settled=True)
    views, scenes, others = list_folder(folder, layout)
    if views:
        stored = read_views(views, grid)
        used = {view.name for view in views} - set(stored.field.ignored)
        ignored = [entry for entry in entries if entry.name not in used]
        notes = (*stored.field.notes, *left_out(ignored, [view for view in views if view.name in used], scenes))
        return stored._replace(field=replace(stored.field, ignored=tuple(e.name for e in ignored), notes=notes))
    if len(scenes) > 1:
        raise LfsrError(
            f"{folder} holds {len(scenes)} light fields, not the views of one. Name one, such as {scenes[0]}; "
            "if they are views after all, add --layout views."
        )
    if scenes:
        stored = read_stored(scenes[0], layout, grid)
        names = (*(other.name for other in others), *(f"{scenes[0].name}/{name}" for name in stored.field.ignored))
        return stored._replace(field=replace(stored.field, source=folder, ignored=names))
    if undecoded := with_suffix(entries, RAW_SUFFIXES | PHOTO_SUFFIXES):
        raise unreadable(undecoded[0])
    raise LfsrError(f"{folder} holds no light field. Give a folder of views or of scenes, or one light field file.")


def left_out(ignored: list[Path], views: list[Path], scenes: list[Path]) -> list[str]:
    """Notes of what the user may have meant to be read: not masks, nor other copies of a view."""
    pictures = without_by_products(views + with_suffix(ignored, IMAGE_SUFFIXES | PHOTO_SUFFIXES))
    stems = {each.stem for each in (*views, *scenes)}
    groups = {
        f"as unlike its {len(views)} views in name, format or size": [p.name for p in pictures if p.stem not in stems],
        "which has views of its own": [scene.name for scene in scenes],
    }
    return [f"Left out of {views[0].parent}, {why}: {listing(names)}." for why, names in groups.items() if names]


def read_output(folder: Path, manifest: Manifest) -> LightField:
    """A folder that lfsr wrote. Its manifest says all."""
    grid, layout = (manifest["grid"][0], manifest["grid"][1]), manifest["layout"]
    check_grid(grid, folder)
    files = listed_views(folder, manifest)
    if layout == "views":
        field = open_views({file: read_header(file) for file in files}, manifest.get("channels")).regridded(grid)
    else:
        field = read_file(files[0], layout if layout in PACKINGS else None, grid).field
    return replace(field, source=folder, ordered=manifest.get("ordered", True))
