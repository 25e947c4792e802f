"""Any light field on disk -> `LightField`."""

from dataclasses import replace
from os import PathLike
from pathlib import Path

from numpy.typing import ArrayLike

from lfsr_cli.errors import LfsrError, listing
from lfsr_cli.formats.arrays import ARRAY_SUFFIXES, read_array
from lfsr_cli.formats.folders import as_grid, open_views, read_views
from lfsr_cli.formats.images import IMAGE_SUFFIXES, reading
from lfsr_cli.formats.limits import check_grid
from lfsr_cli.formats.manifest import MANIFEST, Manifest, contents, is_unfinished, read_manifest
from lfsr_cli.formats.names import without_by_products
from lfsr_cli.formats.order import ORDERS, check_order, reordered
from lfsr_cli.formats.packed import PACKINGS, read_packed
from lfsr_cli.formats.quilt import QUILT_TAG, read_quilt
from lfsr_cli.formats.survey import PHOTO_SUFFIXES, RAW_SUFFIXES, survey, with_suffix
from lfsr_cli.lightfield import Grid, LightField, as_text, to_grid

Source = LightField | str | PathLike[str] | ArrayLike

LAYOUTS = ("views", *PACKINGS)


def read(
    path: str | PathLike[str], *, layout: str | None = None, grid: Grid | None = None, order: str | None = None
) -> LightField:
    """Open a folder of views, a MacPI, a mosaic, a quilt, or a .npy, .mat or .h5 file.

    `layout` and `grid` are found from names and pixels unless given. Without `order`, views that run in a
    serpentine are refused; "serpentine" or "serpentine-columns" mends them, and "stored" skips the check.
    """
    path = Path(path).expanduser()
    for name, value, choices in (("layout", layout, LAYOUTS), ("order", order, ORDERS)):
        if value not in (None, *choices):
            raise LfsrError(f"there is no {name} '{value}'. Choose from {', '.join(choices)}.")
    if grid:
        grid = to_grid(grid)
        check_grid(grid, path)
    check_exists(path)
    field = (read_folder if path.is_dir() else read_file)(path, layout, grid, order is None)
    if grid and grid != field.grid:
        raise LfsrError(f"{path} holds {as_text(field.grid)} views, not {as_text(grid)}. Leave out --grid.")
    return reordered(field, order or "stored")


def as_field(source: Source) -> LightField:
    """A light field, or the one at a path or in an array."""
    if isinstance(source, LightField):
        return source
    return read(source) if isinstance(source, str | PathLike) else LightField.from_array(source)


def check_exists(path: Path) -> None:
    with reading(path):
        if not (path.is_dir() or path.is_file()):
            raise LfsrError(f"there is no file or folder {path}. Check the path.")


def read_file(path: Path, layout: str | None, grid: Grid | None, check: bool) -> LightField:
    suffix = path.suffix.lower()
    if path.name == MANIFEST:
        return read_folder(path.parent, layout, grid, check)
    if suffix in ARRAY_SUFFIXES:
        field = read_array(path, grid)
    elif suffix not in IMAGE_SUFFIXES:
        raise unreadable(path)
    elif layout == "views":
        raise LfsrError(f"{path} is one image. For --layout views, give the folder that holds them all.")
    elif layout is None and QUILT_TAG.search(path.stem):
        field = read_quilt(path)
    else:
        field = read_packed(path, layout, grid)
    if check:
        check_order(field)
    return field


def unreadable(path: Path) -> LfsrError:
    if path.suffix.lower() in RAW_SUFFIXES:
        return LfsrError(f"{path} is undecoded Lytro sensor data. Decode it with PlenoptiCam or LFToolbox first.")
    return LfsrError(
        f"{path} is not a kind of file that lfsr reads. Use PNG, JPEG, TIFF, BMP, WebP or PPM, or .npy, .mat or .h5."
    )


def read_folder(folder: Path, layout: str | None, grid: Grid | None, check: bool) -> LightField:
    entries = contents(folder)
    if is_unfinished(folder):
        raise LfsrError(f"{folder} is an unfinished output of lfsr. Run the command that was writing it again.")
    if manifest := read_manifest(folder):
        field, used = read_output(folder, manifest), {MANIFEST, *(name.split("/")[0] for name in manifest["files"])}
        return replace(field, ignored=tuple(entry.name for entry in entries if entry.name not in used))
    views, scenes = survey(folder, layout)
    if len(scenes) > 1:
        raise LfsrError(
            f"{folder} holds {len(scenes)} light fields, not the views of one. Name one, such as {scenes[0]}; "
            "if they are views after all, add --layout views."
        )
    if views:
        field = read_views(views, grid, check)
    elif scenes and scenes[0].is_dir():
        return read_folder(scenes[0], layout, grid, check)
    elif scenes:
        field = replace(read_file(scenes[0], layout, grid, check), source=folder)
    elif undecoded := with_suffix(entries, RAW_SUFFIXES | PHOTO_SUFFIXES):
        raise unreadable(undecoded[0])
    else:
        raise LfsrError(f"{folder} holds no light field. Give a folder of views or of scenes, or one light field file.")
    used = {path.name for path in views or scenes} - set(field.ignored)
    ignored = [entry for entry in entries if entry.name not in used]
    notes = left_out(ignored, [view for view in views if view.name in used])
    return replace(field, ignored=tuple(entry.name for entry in ignored), notes=(*field.notes, *notes))


def left_out(ignored: list[Path], views: list[Path]) -> list[str]:
    """A note of the pictures that the user may have meant as views: not masks, nor other copies of a view."""
    pictures = without_by_products(views + with_suffix(ignored, IMAGE_SUFFIXES | PHOTO_SUFFIXES))
    stems = {view.stem for view in views}
    if not views or not (names := [picture.name for picture in pictures if picture.stem not in stems]):
        return []
    return [
        f"Left out of {views[0].parent}, as unlike its {len(views)} views in name, format or size: {listing(names)}."
    ]


def read_output(folder: Path, manifest: Manifest) -> LightField:
    """A folder that lfsr wrote. Its manifest says all, and lists the views first, row by row."""
    rows, columns = manifest["grid"]
    layout = manifest["layout"]
    check_grid((rows, columns), folder)
    files = [folder / name for name in manifest["files"][: rows * columns if layout == "views" else 1]]
    for file in files:
        if not file.is_file():
            raise LfsrError(f"{file} is missing. Restore it, or delete {MANIFEST} to read the files that are there.")
    if layout == "views":
        field = as_grid(open_views(files, grey=manifest.get("channels") == 1), (rows, columns))
    else:
        field = read_file(files[0], layout if layout in PACKINGS else None, (rows, columns), check=False)
    return replace(field, source=folder, ordered=manifest.get("ordered", True))
