"""Files that hold each viewpoint as a picture of its own: MPO and spatial HEIC."""

import io
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lfsr_cli.errors import LfsrError
from lfsr_cli.formats.codecs import heif, jpeg, mpo
from lfsr_cli.formats.codecs.header import Header
from lfsr_cli.formats.images import decoder_of, finished, with_usable_profile
from lfsr_cli.formats.limits import check_grid, check_size
from lfsr_cli.formats.storage import open_file, reading
from lfsr_cli.lightfield import LightField, Pixels, dimensions
from lfsr_cli.ops.scaling import Reducible

if TYPE_CHECKING:
    from pillow_heif import HeifImage


class Picture(NamedTuple):
    header: Header
    dtype: type
    decode: Callable[[int | None], Pixels]  # as stored; given a longer side, perhaps scaled down to no less


def pictures_in(path: Path) -> list[Picture]:
    """The viewpoints, from the left. None for an ordinary photo, whatever previews or gain maps it has."""
    with reading(path), open_file(path) as file:
        decoder, found = decoder_of(file), []
        if decoder is heif:
            found = list(map(heif_picture, heif.stereo_pair(file)))
        elif decoder is jpeg:
            for start in mpo.view_starts(file, path.suffix.lower() == ".mpo"):
                file.seek(start)
                found.append(Picture(jpeg.read_header(file), np.uint8, jpeg_at(path, start)))
            found = [picture for picture in found if picture.header.size == found[0].header.size]
    return found if len(found) > 1 else []


def heif_picture(image: "HeifImage") -> Picture:
    dtype = np.uint8 if image.info["bit_depth"] == 8 else np.uint16
    return Picture(heif.header_of(image), dtype, lambda _: heif.pixels_of(image))


def jpeg_at(path: Path, start: int) -> Callable[[int | None], Pixels]:
    def decode(side: int | None) -> Pixels:
        with open_file(path) as file:
            file.seek(start)
            return jpeg.decode(io.BytesIO(file.read()), side)

    return decode


def read_pictures(path: Path, pictures: list[Picture]) -> LightField:
    """One row. Cameras state the turn and the colours in the first picture, and often nowhere else."""
    header, grid = with_usable_profile(pictures[0].header), (1, len(pictures))
    check_grid(grid, path)
    check_size(header.size, f"each view of {path}")
    if (other := pictures[-1].header.size) != header.size:
        raise LfsrError(
            f"{path} has a left view of {dimensions(header.size)} and a right one of {dimensions(other)}. "
            "Export both at one size."
        )

    def view(_: int, column: int, side: int | None) -> Pixels:
        with reading(path):
            return finished(pictures[column].decode(side), header, path)

    shape = grid, header.shown_size, header.channels, np.dtype(pictures[0].dtype)
    return LightField(*shape, Reducible(view), path, layout="stereo", profile=header.profile).without_false_alpha()
