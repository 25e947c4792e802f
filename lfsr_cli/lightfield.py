"""The light field and its invariants. Axes are always (row, column, y, x, channel), RGB, row 0 at the top."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, fields, replace
from itertools import product
from math import prod
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from lfsr_cli.errors import LfsrError, UsageError

Grid = tuple[int, int]  # rows, columns
GridLike = Grid | int | str
Size = tuple[int, int]  # height, width
Pixels = NDArray[Any]  # uint8 or uint16 over the type's whole range, or float32 with white at 1
Floats = NDArray[Any]  # of a width that OpenCV's type hints do not carry through

OVERSHOOT = 0.5  # how far a network's unclamped output may stray outside 0 to 1
BRIGHTEST_MEDIAN = 4  # of floats with highlights above white; levels from 0 to 255 lie higher
MANY_VIEWS = 25
CHECKED_PIXELS = 25_000_000  # past these, a sample of the views must do to show that all are opaque


def to_grid(value: GridLike) -> Grid:
    """`(3, 5)` and `"3x5"` are 3 rows and 5 columns; `7` is 7×7."""
    text = "x".join(map(str, np.ravel(value)))
    if not (sides := re.fullmatch(r"0*([1-9]\d{0,8})(?:\s*[x×,]\s*0*([1-9]\d{0,8}))?", text.strip().lower())):
        raise UsageError(f"{value!r} is not a grid. Give rows and columns, as 7x7.")
    return int(sides[1]), int(sides[2] or sides[1])


def as_flag(grid: Grid) -> str:
    return "{}x{}".format(*grid)


def as_text(grid: Grid) -> str:
    return "{}×{}".format(*grid)


def as_task(views: Grid, margin: int) -> str:
    return as_text(views) + f" with a margin of {margin}" * bool(margin)


def dimensions(size: Size) -> str:
    """Width×height, as image viewers give it."""
    return as_text(size[::-1])


def peak_of(dtype: np.dtype[Any]) -> float:
    """The value that stands for white."""
    return float(np.iinfo(dtype).max) if dtype.kind == "u" else 1.0


def colours_of(channels: int) -> int:
    """1 for grey and 3 for RGB, with or without alpha."""
    return 3 if channels > 2 else 1


def cast(pixels: Pixels, dtype: DTypeLike) -> Pixels:
    """The same picture in another type: white stays white."""
    target = np.dtype(dtype)
    if pixels.dtype == target:
        return pixels
    scaled = pixels.astype(np.float32) * np.float32(peak_of(target) / peak_of(pixels.dtype))
    return (np.rint(scaled).clip(0, peak_of(target)) if target.kind == "u" else scaled).astype(target, copy=False)


def pixel_type(views: Pixels, subject: object) -> np.dtype[Any]:
    """What the numbers stand for. A wider type that holds 8- or 16-bit levels is read as those."""
    if views.dtype.kind == "u" and views.itemsize <= 2:
        return views.dtype.newbyteorder("=")
    if views.dtype.kind not in "uif":
        raise LfsrError(f"{subject} holds {views.dtype} values. Save it as uint8, uint16, or floats from 0 to 1.")
    low, high = float(views.min()), float(views.max())
    if not np.isfinite([low, high]).all():
        raise LfsrError(f"{subject} holds NaN or infinite values. Replace them, for instance with numpy.nan_to_num.")
    if views.dtype.kind == "f" and low >= -OVERSHOOT and high <= 1 + OVERSHOOT:
        return np.dtype(np.float32)
    if low >= 0 and high <= 65535 and all((row % 1 == 0).all() for row in views):
        return np.dtype(np.uint8 if high <= 255 else np.uint16)
    sample = views.flat[:: 1 + views.size // 10**5 | 1]
    if views.dtype.kind == "f" and low >= -high / 2 and np.median(sample[sample > 0].tolist() or 0) <= BRIGHTEST_MEDIAN:
        return np.dtype(np.float32)
    raise LfsrError(f"{subject} has values from {low:g} to {high:g}, so white is unknown. Scale them to 0 to 1.")


def is_weight(planes: list[Pixels], views: int, plenoptic: bool) -> bool:
    """Whether a last channel is something else than alpha, going by its planes in a few views across the grid.

    Alpha cuts each view out. A weight is about level within a view, and falls towards the rim of the aperture.
    """
    if not all(plane.min() > -0.01 and plane.max() < 1.01 for plane in planes):  # such as depth
        return True
    fullest = max(planes, key=np.sum)
    if (fullest == 0).mean() > 0.1:
        return False
    within, between = np.ptp(np.percentile(fullest, [25, 75])), np.ptp([np.median(plane) for plane in planes])
    return plenoptic or bool(views >= MANY_VIEWS and between > within + 0.02)


def is_stack(shape: tuple[int, ...]) -> bool:
    """Whether an array is (views, H, W[, C]): no picture is 4 pixels wide."""
    return (len(shape) == 3 and shape[2] > 4) or (len(shape) == 4 and shape[3] <= 4 < shape[2])


def views_shape(shape: tuple[int, ...], grid: Grid | None, subject: object) -> tuple[int, ...]:
    """An array's shape as (rows, columns, H, W, C). A grid vouches for an odd shape, or for a stack of views."""
    full = shape
    if grid and shape[:2] != grid and shape[:1] == (prod(grid),):
        full = (*grid, *shape[1:])
    if len(full) == 4:
        full = (*full, 1)
    stack = len(full) == 5 and full[3] <= 4 and full[4] == 1  # (views, H, W, C), taken for grey views
    pixels_first = prod(full[:2]) > max(prod(full[2:4]), 4 * 4)  # no picture is smaller
    unlikely = (stack or pixels_first) and full[:2] != grid
    if len(full) != 5 or 0 in full or full[4] > 4 or unlikely:
        raise LfsrError(
            f"{subject} has shape {shape}, not (rows, columns, H, W[, C]). "
            "Reorder its axes; for a stack of views, give its grid, as in --grid 7x7."
        )
    return full


def scene_name(source: Path | None) -> str:
    """A folder's whole name, or a file's without its suffix."""
    return "scene" if source is None else source.resolve().name if source.is_dir() else source.stem


def copies_from(views: Pixels, dtype: DTypeLike | None = None) -> Callable[[int, int], Pixels]:
    """The `view` of a light field that is held as (rows, columns, H, W, C)."""
    return lambda row, column: np.array(views[row, column], dtype, order="C")


class FirstView(NamedTuple):
    """The view that users see first in their file, and in which they point."""

    number: int = 0  # counted row by row
    warp: Floats = np.eye(3)  # from the file's pixels (x, y), as it is shown, to the view's

    def cut_at(self, top: float, left: float) -> "FirstView":
        return self._replace(warp=np.array([[1, 0, -left], [0, 1, -top], [0, 0, 1]]) @ self.warp)


@dataclass(frozen=True)
class LightField:
    """A grid of equal views, each decoded only when it is asked for. A view is the caller's own, to change at will."""

    grid: Grid
    size: Size
    channels: int  # grey or RGB, and one more for straight alpha
    dtype: np.dtype[Any]
    view: Callable[[int, int], Pixels] = field(repr=False)  # (row, column) -> (H, W, C); safe across threads
    source: Path | None = None
    ordered: bool = True  # False where the names say nothing of the cameras' places, as with a phone's photos
    record: dict[str, Any] = field(default_factory=dict, repr=False)  # how it was made, for lightfield.json
    layout: str = "array"  # how the views were stored
    ignored: tuple[str, ...] = ()  # files beside the views that were not read
    notes: tuple[str, ...] = ()  # what the user should know about how it was read
    profile: bytes | None = field(default=None, repr=False)  # ICC; without one, the colours are sRGB
    first: FirstView = field(default_factory=FirstView, repr=False, compare=False)

    @classmethod
    def from_array(cls, array: ArrayLike, source: Path | None = None, grid: Grid | None = None) -> "LightField":
        """Wrap a (rows, columns, H, W[, C]) array or, with its `grid`, a stack (views, H, W[, C])."""
        return cls.of_every_channel(array, source, grid).without_false_alpha()

    @classmethod
    def of_every_channel(cls, array: ArrayLike, source: Path | None = None, grid: Grid | None = None) -> "LightField":
        """The same, where a second or fourth channel is known to be alpha."""
        views = np.asarray(array)
        views = views.reshape(views_shape(views.shape, to_grid(grid) if grid else None, source or "the array"))
        rows, columns, height, width, channels = views.shape
        dtype = pixel_type(views[..., : colours_of(channels)], source or "the array")
        return cls((rows, columns), (height, width), channels, dtype, copies_from(views, dtype), source)

    def without_false_alpha(self, plenoptic: bool = False) -> "LightField":
        """Drop a last channel that hides nothing, or that is a Lytro decoder's weight and not transparency.

        `plenoptic` says that the views come in a container which such decoders write.
        """
        if (colours := colours_of(self.channels)) == self.channels:
            return self
        places, peak = self.places, peak_of(self.dtype)

        def last_channels(count: int) -> Iterator[Pixels]:
            spread = np.linspace(0, len(places) - 1, min(count, len(places))).round().astype(int)
            return (self.view(*places[index])[..., -1] for index in spread)

        planes = [cast(each[::2, ::2], np.float32) for each in last_channels(7)]
        weight = is_weight(planes, len(places), plenoptic)
        if not weight and any(each.min() < peak for each in last_channels(max(4, CHECKED_PIXELS // prod(self.size)))):
            return self

        def view(row: int, column: int) -> Pixels:
            pixels = self.view(row, column)
            if not weight and pixels[..., -1].min() < peak:
                raise LfsrError(
                    f"{self.source or 'the array'}: the view at row {row}, column {column} is transparent in places, "
                    "but the others are opaque. Fill it in, or keep only the views that you need."
                )
            return np.ascontiguousarray(pixels[..., :colours])

        unsure = weight and not is_weight(planes, len(places), False) and min(map(np.min, planes)) < 1
        note = f"The last channel of {self.name} cuts nothing out, so it is dropped as a Lytro decoder's weight."
        return replace(self, channels=colours, view=view, notes=self.notes + (note,) * bool(unsure))

    @property
    def name(self) -> str:
        return scene_name(self.source)

    @property
    def centre(self) -> Grid:
        """The central view's place. Of two in the middle, it is the later."""
        return self.grid[0] // 2, self.grid[1] // 2

    @property
    def places(self) -> list[Grid]:
        """Every view's row and column, row by row."""
        return list(product(range(self.grid[0]), range(self.grid[1])))

    def select(self, rows: Sequence[int], columns: Sequence[int]) -> "LightField":
        """The views at these rows and columns, in the order given."""
        return replace(self, grid=(len(rows), len(columns)), view=lambda r, c: self.view(rows[r], columns[c]))

    def corners(self) -> "LightField":
        """The four corner views, or the two ends of a line."""
        return self.select(*(sorted({0, side - 1}) for side in self.grid))

    def regridded(self, grid: Grid) -> "LightField":
        """The same views, counted row by row, on another grid of as many."""
        numbers = np.arange(prod(self.grid)).reshape(grid)
        return replace(self, grid=grid, view=lambda r, c: self.view(*divmod(int(numbers[r, c]), self.grid[1])))

    def central(self, grid: Grid) -> "LightField":
        """The central block of views. Of 14, the central 7 are 4 to 10: a Lytro's optical axis is at 7."""
        if not all(1 <= wanted <= held for wanted, held in zip(grid, self.grid, strict=True)):
            raise LfsrError(
                f"{self.source or 'the light field'} has {as_text(self.grid)} views, so it has no central "
                f"{as_text(grid)}. Ask for fewer."
            )
        top, left = ((held - wanted + 1) // 2 for wanted, held in zip(grid, self.grid, strict=True))
        return self.select(range(top, top + grid[0]), range(left, left + grid[1]))

    def stream(self) -> "ViewStream":
        """Every view, row by row."""
        views = ((row, column, self.view(row, column)) for row, column in self.places)
        highlights = self.dtype.kind == "f" and any(self.view(*place).max() > 1.002 for place in self.places)
        shape = self.grid, self.size, self.channels, self.dtype
        return ViewStream(*shape, views, self.source, self.record, self.profile, highlights)

    def array(self) -> Pixels:
        """Every view, as (rows, columns, H, W, C)."""
        views = np.empty((*self.grid, *self.size, self.channels), self.dtype)

        def decode(place: Grid) -> None:
            views[place] = self.view(*place)

        with ThreadPoolExecutor() as pool:
            list(pool.map(decode, self.places))
        return views

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Pixels:
        if copy is False:
            raise ValueError("a LightField's views are decoded on use, so there is no array to share")
        return np.asarray(self.array(), dtype)

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds the pixels, so it outlives the files."""
        rest = {each.name: getattr(self, each.name) for each in fields(self) if each.name != "view"}
        return _unpickled, (self.array(), rest)


def _unpickled(views: Pixels, rest: dict[str, Any]) -> LightField:
    return LightField(view=copies_from(views), **rest)


@dataclass(frozen=True)
class ViewStream:
    """A light field whose views arrive once each, in any order, so that writing can overlap making them."""

    grid: Grid
    size: Size
    channels: int
    dtype: np.dtype[Any]
    views: Iterable[tuple[int, int, Pixels]]  # row, column, (H, W, C)
    source: Path | None = None
    record: dict[str, Any] = field(default_factory=dict)  # how it is made
    profile: bytes | None = field(default=None, repr=False)
    highlights: bool = False  # floats above white, which whole numbers cannot hold
    measured: Callable[[], dict[str, Any]] = dict  # what the record gains once every view has passed

    def checked_views(self) -> Iterator[tuple[int, int, Pixels]]:
        """The views, as long as the stream keeps its promise: a short or spent one must not pass for a whole one."""
        due, shape = set(product(*map(range, self.grid))), (*self.size, self.channels)
        for row, column, pixels in self.views:
            if (row, column) not in due or (pixels.shape, pixels.dtype) != (shape, self.dtype):
                raise ValueError(f"view ({row}, {column}) is repeated, outside the grid, or of another shape or type")
            due.remove((row, column))
            yield row, column, pixels
        if due:
            raise ValueError(f"the stream ended without view {min(due)}")

    def array(self) -> Pixels:
        views = np.empty((*self.grid, *self.size, self.channels), self.dtype)
        for row, column, pixels in self.checked_views():
            views[row, column] = pixels
        return views

    def collect(self) -> LightField:
        view, record = copies_from(self.array()), self.record | self.measured()
        shape = self.grid, self.size, self.channels, self.dtype
        return LightField(*shape, view, self.source, record=record, profile=self.profile)
