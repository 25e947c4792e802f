"""Reading a result. Its grid and size are known beforehand, so it may lack what a light field could not."""

from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import product
from math import dist, prod
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lfsr_cli.errors import LfsrError
from lfsr_cli.evaluation.protocol import Protocol
from lfsr_cli.formats.detect import Packing
from lfsr_cli.formats.folders import open_views
from lfsr_cli.formats.images import IMAGE_SUFFIXES, decode_image, read_header
from lfsr_cli.formats.listing import with_suffix
from lfsr_cli.formats.names import families, numbers, without_by_products
from lfsr_cli.formats.packed import PACKINGS, as_views, packed_size
from lfsr_cli.formats.storage import contents, is_folder
from lfsr_cli.formats.variables import ARRAY_SUFFIXES, WHOLE, variables_of
from lfsr_cli.lightfield import Grid, LightField, Pixels, Size, as_text, dimensions
from lfsr_cli.metrics import BORDER, view_psnr
from lfsr_cli.pipeline.reading import read

ROW_STEP = 1000  # makes one number of a row and a column


class Result(NamedTuple):
    field: LightField  # the whole grid, at the truth's size
    has_inputs: bool = True  # if not, the nearest new views stand in their places


def read_result(source: Path | list[Path], truth: LightField, protocol: Protocol) -> Result:
    """A light field, a mosaic, or the files of views: all of them, or the new ones alone."""
    if isinstance(source, Path) and is_folder(source):
        source = _new_views_in(source, protocol) or source
    if isinstance(source, list):
        return as_result(_numbered_views(source, protocol), truth, protocol)
    if (packed := _unpacked(source, truth)) is not None:
        return Result(packed)
    try:
        field = read(source, grid=truth.grid, order="stored")
    except LfsrError:
        with suppress(LfsrError):  # a stack of the new views
            return as_result(read(source, grid=(1, len(protocol.places)), order="stored"), truth, protocol)
        raise
    return as_result(field, truth, protocol)


def as_result(field: LightField, truth: LightField, protocol: Protocol) -> Result:
    """Every view, or a row of the new ones."""
    field, places = _at_full_size(replace(field, view=cache(field.view)), truth), protocol.places
    if prod(field.grid) != len(places):
        return Result(field.regridded(truth.grid))
    number = {place: places.index(nearest_of(places, place)) for place in truth.places}
    return Result(replace(field, grid=truth.grid, view=lambda *place: field.view(0, number[place])), has_inputs=False)


def nearest_of(places: list[Grid], place: Grid) -> Grid:
    return place if place in places else min(places, key=lambda other: dist(other, place))


def two_sets(first: Path, second: Path) -> LfsrError:
    """They may be a result and its truth, of which the truth would fit best."""
    return LfsrError(
        f"{first.parent} holds two sets of views of one scene, named like {first.name} and {second.name}. "
        "Give each its own folder."
    )


def _new_views_in(folder: Path, protocol: Protocol) -> list[Path] | None:
    count = len(protocol.places)
    images = without_by_products(with_suffix(contents(folder), IMAGE_SUFFIXES))
    sets = [family for family in families(images) if len(family) >= count > 1]
    if not sets or len(sets[-1]) != count:
        return None
    if len(sets) > 1:
        raise two_sets(sets[0][0], sets[-1][0])
    return sets[0]


def _sizes(truth: LightField) -> tuple[Size, Size]:
    """Of whole views, and of those saved without the border that is not scored."""
    return truth.size, (truth.size[0] - 2 * BORDER, truth.size[1] - 2 * BORDER)


def _at_full_size(field: LightField, truth: LightField) -> LightField:
    if field.size not in _sizes(truth):
        raise LfsrError(
            f"{field.source or 'the result'} has views of {dimensions(field.size)}, but {truth.name} has "
            f"{dimensions(truth.size)}. Save them whole: scoring drops the border itself."
        )
    if field.size == truth.size:
        return field
    border = (BORDER, BORDER), (BORDER, BORDER), (0, 0)
    return replace(field, size=truth.size, view=lambda *place: np.pad(field.view(*place), border, "edge"))


def _numbered_views(files: list[Path], protocol: Protocol) -> LightField:
    """One row of views. Their numbers must show that those which are missing are the inputs."""
    files = sorted(files, key=numbers)
    rows, columns = protocol.views
    places = protocol.places if len(files) == len(protocol.places) else [*product(range(rows), range(columns))]
    varying = [field for field in zip(*map(numbers, files), strict=True) if len(set(field)) > 1]
    counts = sum((np.array(field) * ROW_STEP**power for power, field in enumerate(varying[::-1])), np.zeros(len(files)))
    # They count the files, or the places of a grid whose rows may be longer, as in a 9×9's centre or in 00 to 66.
    numberings = np.arange(len(files)), *(np.array(places) @ (step, 1) for step in range(columns, ROW_STEP + 1))
    if all(np.ptp(counts - numbering) for numbering in numberings):
        raise LfsrError(
            f"{files[0].parent}: the {len(files)} views from {files[0].name} to {files[-1].name} are not numbered "
            f"as the new views of {as_text(protocol.views)} are. Add those that are missing, or correct --inputs."
        )
    row = open_views({file: read_header(file) for file in files}).without_false_alpha()
    return replace(row, source=files[0].parent)


def _unpacked(path: Path, truth: LightField) -> LightField | None:
    """One picture of the whole grid's size. The truth tells its packing, even where its corners are left blank."""
    sizes, suffix = [packed_size(truth.grid, size) for size in _sizes(truth)], path.suffix.lower()
    images: list[Pixels] = []
    if suffix in IMAGE_SUFFIXES and not is_folder(path) and read_header(path).size in sizes:
        images = [decode_image(path)]
    elif suffix in ARRAY_SUFFIXES and not is_folder(path):
        with variables_of(path) as variables:
            flat = [each for each in variables.values() if sum(side > 4 for side in each.shape) == 2]
            planes = [flat[0].load(WHOLE).squeeze()] if len(flat) == 1 else []
        images = [each for plane in planes for each in (plane, plane.T) if each.shape[:2] in sizes]  # MATLAB's axes
    fields = [
        _at_full_size(LightField.from_array(as_views(image, Packing(layout, truth.grid)), path, truth.grid), truth)
        for image, layout in product(images, PACKINGS)
    ]
    return max(fields, key=lambda field: view_psnr(field.view(*truth.centre), truth.view(*truth.centre)), default=None)
