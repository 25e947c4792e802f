"""What file names say: which files are the views, and where each belongs."""

import re
import unicodedata
from collections import defaultdict
from contextlib import suppress
from itertools import pairwise, product
from math import isqrt
from pathlib import Path
from typing import NamedTuple

from lfsr_cli.errors import LfsrError
from lfsr_cli.formats.images import is_lossy
from lfsr_cli.lightfield import Grid

NUMBER = re.compile(r"(?:(?<![^_ =-])-)?[0-9]+")  # a hyphen is a sign only after another separator
GANTRY_POSITION = re.compile(r"(?<=\d)(_-?\d+\.\d+){2}_?$")
BY_PRODUCT = re.compile(
    r"(?<![a-z])(depth(map)?|disp(arity)?|mask|thumb(nail)?|preview|teaser|normal|conf(idence)?"
    r"|objectid|epi)s?(?![a-z])"
)
CAMERA = re.compile(r"^_?(img|mvimg|dsc[a-z]?|pxl|dji|gopr|sam|mg|p)[_-]?e?\d{4}|(19|20)\d\d([-_.]?[0-3]\d){2}")
COLUMN_FIRST = re.compile(r"(?<![a-z])(x|c|col|column)_?-?\d.*(?<![a-z])(y|r|row)_?-?\d")
HCI = re.compile(r"input_cam\d{3}")
JPEG_PLENO = re.compile(r"\d{3}_\d{3}\.p[pg]m")
ROW_WORDS = {"top": 0, "upper": 0, "bottom": 2, "lower": 2}
COLUMN_WORDS = {"left": 0, "right": 2}
SIDE = "top|upper|bottom|lower|left|right|middle|center|centre"
PLACE_WORDS = re.compile(rf"(?<![a-z])(?:({SIDE})[ _-]?({SIDE})?|([tb]?[lr]))(?![a-z])(?![ _-]?[0-9]+[_a-z])")
MOST_LOOSE_PHOTOS = 25  # more than these came from a rig, in its order
INITIALS = {"t": "top", "b": "bottom", "l": "left", "r": "right"}


class Arrangement(NamedTuple):
    """Views row by row, and what their names tell of the grid."""

    files: list[Path]
    grid: Grid | None  # None where the names only count
    placed: bool  # the names give rows and columns; otherwise `grid` is a convention, which the pictures may overrule
    ordered: bool = True


def plain(path: Path) -> str:
    return GANTRY_POSITION.sub("", unicodedata.normalize("NFC", path.stem).lower().strip())


def numbers(path: Path) -> tuple[int, ...]:
    return tuple(map(int, NUMBER.findall(plain(path))))


def pattern(path: Path) -> str:
    """The name without whatever tells one view from another."""
    return NUMBER.sub("#", PLACE_WORDS.sub("@", plain(path)))


def natural_order(path: Path) -> tuple[list[str], str]:
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", plain(path))], path.name


def is_by_product(file: Path) -> bool:
    return bool(BY_PRODUCT.search(plain(file)))


def without_by_products(files: list[Path]) -> list[Path]:
    """Leave out depth maps, masks and thumbnails: the files with more such words in their names than the rest."""
    counts = [len(BY_PRODUCT.findall(plain(file))) for file in files]
    fewest = min(counts, default=0)
    return [file for file, count in zip(files, counts, strict=True) if count == fewest]


def families(images: list[Path]) -> list[list[Path]]:
    """Images grouped by the pattern of their names, the largest group first. Of two copies, the lossless one counts."""
    groups: dict[str, dict[str, Path]] = defaultdict(dict)
    for image in sorted(images, key=is_lossy):
        groups[pattern(image)].setdefault(image.stem, image)
    return sorted((sorted(group.values(), key=natural_order) for group in groups.values()), key=len, reverse=True)


def shots(images: list[Path]) -> list[Path]:
    """One file for each photo that a camera numbered, whatever it added, as in `_HDR`. Not its edits or copies."""
    found: list[Path] = []
    for image in sorted(images, key=lambda image: len(image.stem)):
        if CAMERA.search(plain(image)) and not any(numbers(image)[: len(numbers(f))] == numbers(f) for f in found):
            found.append(image)
    return sorted(found, key=natural_order)


def arrange(files: list[Path]) -> Arrangement:
    """Put a family of names in order. A gap in it is an error."""
    if len({pattern(file) for file in files}) > 1:
        return photos(files)
    if len({spoken_place(file) for file in files}) > 1:
        return by_place(files, [spoken_place(file) for file in files], named=False)
    files = sorted(files, key=numbers)
    fields = list(zip(*map(numbers, files), strict=True))
    varying = [field for field in fields if len(set(field)) > 1]
    column_first = COLUMN_FIRST.search(plain(files[0])) or JPEG_PLENO.fullmatch(files[0].name.lower())
    pairs = [list(zip(*(pair[::-1] if column_first else pair), strict=True)) for pair in pairwise(varying)]
    for places in pairs:
        if len(set(places)) == len(files) and not gaps(places):
            return by_place(files, places)
    if CAMERA.search(plain(files[0])) and not (len(pairs) == 1 and max(map(max, varying)) < len(files) + 20):
        return photos(files)
    if len(varying) == 1:
        in_line = len(fields) > 1 and max(map(max, fields[-2:])) < 100
        upright = in_line and (varying[0] is fields[-2]) != bool(column_first)
        line = (len(files), 1) if upright else (1, len(files))
        return by_count(files, varying[0], line if in_line else None)
    return by_place(files, pairs[-1] if pairs else [(0, 0)] * len(files))


def is_placed(files: list[Path]) -> bool:
    with suppress(LfsrError):
        return len(files) > 1 and arrange(files).placed
    return False


def square(count: int) -> Grid | None:
    """The grid that so many views usually form."""
    side = isqrt(count)
    return (1, 2) if count == 2 else (side, side) if side * side == count else None


def photos(files: list[Path]) -> Arrangement:
    return Arrangement(sorted(files, key=natural_order), None, placed=False, ordered=False)


def spoken_place(file: Path) -> Grid:
    """`top_left` or `TL` -> (0, 0); the middle is 1 and the far side 2."""
    found = PLACE_WORDS.search(plain(file))
    words = [] if found is None else [INITIALS[letter] for letter in found[3]] if found[3] else found.groups()
    row, column = (next((side[word] for word in words if word in side), 1) for side in (ROW_WORDS, COLUMN_WORDS))
    return row, column


def evenly_filled(values: list[int]) -> range:
    """The shortest evenly spaced run that could hold these values."""
    ordered = sorted(set(values))
    return range(ordered[0], ordered[-1] + 1, min((b - a for a, b in pairwise(ordered)), default=1))


def gaps(places: list[Grid]) -> Grid | None:
    """The first place that an even grid through these places lacks."""
    present = set(places)
    rows, columns = (evenly_filled(list(axis))[: len(places) + 1] for axis in zip(*places, strict=True))
    return next((place for place in product(rows, columns) if place not in present), None)


def by_place(files: list[Path], places: list[Grid], named: bool = True) -> Arrangement:
    folder = files[0].parent
    taken: dict[Grid, Path] = {}
    for file, place in zip(files, places, strict=True):
        if taken.setdefault(place, file) != file:
            raise LfsrError(
                f"{folder}: {taken[place].name} and {file.name} name the same view. "
                "Keep one of them, and give each scene its own folder."
            )
    if gap := gaps(places):
        where = f"row {gap[0]}, column {gap[1]}" if named else " ".join(spoken(gap))
        raise LfsrError(
            f"{folder} lacks the view at {where} among those named like {files[0].name}. "
            "Add it, or keep an evenly spaced grid of views."
        )
    rows, columns = (len(set(axis)) for axis in zip(*places, strict=True))
    if rows * columns != len(files):
        raise LfsrError(f"{folder}: the views named like {files[0].name} are unevenly spaced. Keep an even grid.")
    return Arrangement([taken[place] for place in sorted(taken)], (rows, columns), placed=True)


def spoken(place: Grid) -> tuple[str, str]:
    return ("top", "middle", "bottom")[place[0]], ("left", "centre", "right")[place[1]]


def by_count(files: list[Path], counts: tuple[int, ...], line: Grid | None) -> Arrangement:
    """Views with one running number, in rising order. Regular jumps in it are the ends of rows."""
    steps = [b - a for a, b in pairwise(counts)]
    if 0 in steps:
        return by_place(files, [(0, count) for count in counts])
    if len(set(steps)) == 1:
        return Arrangement(files, square(len(files)) if HCI.fullmatch(plain(files[0])) else line, placed=False)
    columns = next(index for index, step in enumerate(steps, 1) if step != steps[0])
    rows, stride = len(files) // columns, counts[columns] - counts[0]
    lattice = tuple(counts[0] + row * stride + column * steps[0] for row in range(rows) for column in range(columns))
    # Two runs with one hole between them are more likely a lost file than two rows.
    if lattice == counts and (rows > 2 or steps[0] > 1 or stride in (10, 100, 1000)):
        return Arrangement(files, (rows, columns), placed=len(files) > 6 or stride in (10, 100, 1000))
    if counts[0] >= 0 and 10 < counts[-1] < 100 and all(count % 10 != 9 for count in counts):
        return by_place(files, [divmod(count, 10) for count in counts])
    present = set(counts)
    lost = next((count for count in evenly_filled(list(counts)) if count not in present), counts[0] + 1)
    raise LfsrError(
        f"{files[0].parent} lacks view number {lost} between {files[0].name} and {files[-1].name}. "
        "Add it, or name the views by row and column, as view_00_00.png."
    )
