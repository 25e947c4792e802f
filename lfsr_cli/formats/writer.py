"""`LightField` or `ViewStream` -> files."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from itertools import product
from math import prod
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from lfsr_cli.errors import LfsrError
from lfsr_cli.formats.arrays import MAT_BYTES, stored_shape, write_mat, write_npy
from lfsr_cli.formats.images import ENCODERS, IMAGE_SUFFIXES, encode_image, stored_type
from lfsr_cli.formats.limits import MAX_IMAGE_PIXELS, check_grid, check_size
from lfsr_cli.formats.manifest import MANIFEST, encode_manifest
from lfsr_cli.formats.packed import PACKINGS, encode_packed, packed_size
from lfsr_cli.formats.quilt import display_of, encode_quilt
from lfsr_cli.formats.staging import (
    check_file_destination,
    check_folder_destination,
    check_space,
    staged_file,
    staged_folder,
)
from lfsr_cli.formats.variables import ARRAY_SUFFIXES
from lfsr_cli.lightfield import Grid, LightField, Pixels, Size, ViewStream, colours_of, scene_name
from lfsr_cli.ops import icc
from lfsr_cli.progress import Progress

THREADS = min(8, os.cpu_count() or 1)
QUEUED_BYTES = 96 * 2**20  # of views waiting to be encoded


class Format(NamedTuple):
    layout: str
    suffix: str
    compression: float  # a photograph's likely size, over its raw size


FORMATS = {
    "png": Format("views", ".png", 0.6),
    "jpeg": Format("views", ".jpg", 0.15),
    "tiff": Format("views", ".tif", 0.7),
    "webp": Format("views", ".webp", 0.45),
    "macpi": Format("macpi", ".png", 0.6),
    "mosaic": Format("mosaic", ".png", 0.6),
    "npy": Format("npy", ".npy", 1.0),
    "mat": Format("mat", ".mat", 1.0),
    "quilt": Format("quilt", ".png", 0.6),
}
FILE_SUFFIXES = {*IMAGE_SUFFIXES, *ARRAY_SUFFIXES, ".gif", ".mp4", ".html", ".pfm", ".zip"}  # never meant as a folder
ALIASES = {"views": "png", "jpg": "jpeg", "tif": "tiff"}


class Written(NamedTuple):
    path: Path  # the folder, or the one file
    files: list[Path]
    notes: list[str]
    scene: str
    grid: Grid
    size: Size
    record: dict[str, Any]  # how the views were made

    @classmethod
    def of(cls, stream: ViewStream, path: Path, files: list[Path], notes: list[str]) -> "Written":
        record = stream.record | stream.measured()
        return cls(path, files, notes, scene_name(stream.source), stream.grid, stream.size, record)


def write(
    field: LightField | ViewStream,
    out: str | os.PathLike[str],
    *,
    to: str | None = None,
    overwrite: bool = False,
    extras: Callable[[], Mapping[str, Pixels]] | None = None,
    stamp: Mapping[str, Any] | None = None,
    progress: Progress | None = None,
) -> Written:
    """Write a folder with `lightfield.json`, or one bare file if `out` has the suffix of a one-file format.

    `to` is a key of `FORMATS`; by default views as PNG, or as TIFF if they have highlights above white.
    The destination is checked before the first view is taken.
    For a folder, `extras` gives more images by relative name once all views are in, and `stamp` is kept in the
    manifest.
    """
    out = Path(out).expanduser()
    form, bare = choose_format(out, to)
    stream = field.stream() if isinstance(field, LightField) else field
    notes = []
    if stream.highlights and to is None and not bare:
        form, notes = FORMATS["tiff"], ["The views have highlights above white, so they are written as float TIFF."]
    check_fits(stream, out, form)
    notes += losses(stream, form)
    stream = replace(stream, views=counted(stream, progress))
    stream = stream if form.suffix in ENCODERS else in_srgb(stream)
    if bare:
        path = out.with_name(display_of(stream).file_name(out.stem, out.suffix)) if form.layout == "quilt" else out
        check_file_destination(path, overwrite=overwrite, source=stream.source)
        with staged_file(path, overwrite=overwrite) as file:
            write_whole(stream, file, form)
        return Written.of(stream, path, [path], notes)

    names = file_names(stream, form)
    with staged_folder(out, names, overwrite=overwrite, source=stream.source) as folder:
        if form.layout == "views":
            write_views(stream, [folder / name for name in names])
        else:
            with (folder / names[0]).open("wb") as file:
                write_whole(stream, file, form)
        for name, pixels in (extras() if extras else {}).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            save_image(folder / name, pixels, stream.profile)
            names.append(name)
        entries = {
            **stream.record,
            **stream.measured(),
            **(stamp or {}),
            "layout": form.layout,
            "grid": stream.grid,
            "channels": stream.channels if holds_alpha(form) else colours_of(stream.channels),
            "ordered": not isinstance(field, LightField) or field.ordered,
            "source": stream.source.resolve().name if stream.source else None,
            "bytes": sum((folder / name).stat().st_size for name in names),
            "files": names,
        }
        (folder / MANIFEST).write_bytes(encode_manifest(entries))
    return Written.of(stream, out, [out / name for name in (*names, MANIFEST)], notes)


def check_destination(out: Path, *, to: str | None = None, overwrite: bool = False, source: Path | None = None) -> None:
    """Those of `write`'s checks that need no light field, for refusing before any slow work."""
    form, bare = choose_format(out, to)
    if not bare:
        check_folder_destination(out, [], overwrite=overwrite, source=source)
    elif form.layout != "quilt":  # whose name is not yet known
        check_file_destination(out, overwrite=overwrite, source=source)


def choose_format(out: Path, to: str | None) -> tuple[Format, bool]:
    """The format, and whether `out` names one bare file rather than a folder."""
    suffix = "" if os.path.isdir(out) else out.suffix.lower()  # noqa: PTH112 (Path.is_dir raises if access is denied)
    to = (to or {".npy": "npy", ".mat": "mat"}.get(suffix, "png")).lower()
    if (form := FORMATS.get(ALIASES.get(to, to))) is None:
        raise LfsrError(f"there is no format '{to}'. Choose from {', '.join(FORMATS)}.")
    if suffix not in FILE_SUFFIXES:
        return form, False
    if form.layout != "views" and (suffix == form.suffix or {suffix, form.suffix} <= ENCODERS.keys()):
        return form._replace(suffix=suffix), True
    remedy = "Give a folder, or add --to macpi or --to mosaic" if form.layout == "views" else f"End it in {form.suffix}"
    raise LfsrError(f"{out} is named as a {suffix} file, which --to {to} does not write. {remedy}.")


def check_fits(stream: ViewStream, out: Path, form: Format) -> None:
    check_grid(stream.grid, out)
    raw = prod(stored_shape(stream)) * held_type(stream, form).itemsize
    if form.layout == "quilt":
        raw = 3 * prod(display_of(stream).size)
    elif form.layout in PACKINGS:
        check_size(packed_size(stream.grid, stream.size), f"{out}, as one image,", MAX_IMAGE_PIXELS)
    elif form.layout == "mat" and raw > MAT_BYTES:
        raise LfsrError(f"{out} would hold {raw / 1e9:.1f} GB, past the 2 GiB of a .mat variable. Use --to npy.")
    check_space(out, raw * form.compression)


def held_type(stream: ViewStream, form: Format) -> Any:
    return stored_type(stream.dtype, form.suffix) if form.suffix in ENCODERS else stream.dtype


def holds_alpha(form: Format) -> bool:
    return form.layout != "quilt" and (form.suffix not in ENCODERS or ENCODERS[form.suffix].alpha)


def losses(stream: ViewStream, form: Format) -> list[str]:
    """What the format that the user chose cannot hold."""
    notes, held = [], np.dtype(np.uint8) if form.layout == "quilt" else held_type(stream, form)
    if stream.highlights and held.kind != "f":
        notes.append(f"{form.suffix} holds nothing above white, so highlights are clipped; --to tiff keeps them.")
    elif held != stream.dtype and form.layout != "quilt":
        notes.append(f"{form.suffix} holds {8 * held.itemsize} bits, so the views are rounded; --to tiff keeps them.")
    if stream.channels in (2, 4) and not holds_alpha(form):
        notes.append("This format has no transparency, so the views are shown against white; --to png keeps it.")
    if not (form.suffix in ENCODERS and ENCODERS[form.suffix].profile) and not icc.same_colours(stream.profile, None):
        notes.append(f"{form.suffix} holds no colour profile, so the views are converted to sRGB; --to png keeps it.")
    return notes


def in_srgb(stream: ViewStream) -> ViewStream:
    views = ((row, column, icc.converted(pixels, stream.profile)) for row, column, pixels in stream.views)
    return replace(stream, views=views, profile=None)


def counted(stream: ViewStream, progress: Progress | None) -> Iterator[tuple[int, int, Pixels]]:
    for done, view in enumerate(stream.checked_views(), 1):
        yield view
        if progress:
            progress(done, prod(stream.grid))


def file_names(stream: ViewStream, form: Format) -> list[str]:
    if form.layout == "views":
        return [f"view_{row:02}_{column:02}{form.suffix}" for row, column in product(*map(range, stream.grid))]
    if form.layout == "quilt":
        return [display_of(stream).file_name(scene_name(stream.source).lstrip("."), form.suffix)]
    return [(form.layout if form.layout in PACKINGS else "lightfield") + form.suffix]


def save_image(path: Path, pixels: Pixels, profile: icc.Profile) -> None:
    path.write_bytes(encode_image(pixels, path.suffix, profile))


def write_views(stream: ViewStream, paths: list[Path]) -> None:
    """Encode on other threads while the next views are made. The short queue keeps memory level."""
    view_bytes = prod(stored_shape(stream)[2:]) * stream.dtype.itemsize
    longest = max(1, min(4 * THREADS, QUEUED_BYTES // view_bytes))
    queue: deque[Future[None]] = deque()
    with ThreadPoolExecutor(THREADS) as pool:
        for row, column, pixels in stream.views:
            queue.append(pool.submit(save_image, paths[row * stream.grid[1] + column], pixels, stream.profile))
            if len(queue) > longest:
                queue.popleft().result()
        for saved in queue:
            saved.result()


def write_whole(stream: ViewStream, file: BinaryIO, form: Format) -> None:
    if form.layout == "npy":
        write_npy(stream, file)
    elif form.layout == "mat":
        write_mat(stream, file)
    elif form.layout == "quilt":
        file.write(encode_quilt(stream, form.suffix))
    else:
        file.write(encode_packed(stream, form.layout, form.suffix))
