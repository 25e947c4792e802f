"""What a comparison figure shows of a scene: one view, crops of it and EPIs. The user chooses, or else the errors."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import cv2
import numpy as np

from lfsr_cli.errors import UsageError, listing
from lfsr_cli.lightfield import Floats, Grid, LightField, Pixels, dimensions
from lfsr_cli.metrics import without_border
from lfsr_cli.progress import Note
from lfsr_cli.visuals.epi import horizontal_epi, vertical_epi
from lfsr_cli.visuals.pixels import error_limit, luma_error

CROP = 48  # a zoomed region's side, in the view's pixels
EPI_LENGTH = 128
ZOOM = re.compile(r"(?:(.+):)?([0-9]+), ?([0-9]+)(?:, ?([1-9][0-9]*))?")
LINE = re.compile(r"(?:(.+):)?([xy])=([0-9]+)(?:, ?([0-9]+)-([0-9]+))?")
PLACE = re.compile(r"([0-9]+), ?([0-9]+)")

Choice = TypeVar("Choice")


class Scored(NamedTuple):
    result: LightField
    psnr_by_view: Floats  # (rows, columns); NaN at the views that were input
    ssim: float | None = None


class Crop(NamedTuple):
    top: int
    left: int
    side: int

    def of(self, view: Pixels) -> Pixels:
        return view[self.top : self.top + self.side, self.left : self.left + self.side]


class Line(NamedTuple):
    axis: str  # "y" for a horizontal line, whose y is fixed
    at: int
    start: int = 0
    stop: int | None = None

    def epi(self, field: LightField) -> Pixels:
        """(views, length, C)"""
        whole = horizontal_epi(field, self.at) if self.axis == "y" else vertical_epi(field, self.at).swapaxes(0, 1)
        return whole[:, self.start : self.stop]


@dataclass(frozen=True)
class Choices:
    """Each crop and line comes with the scene that it is for, or None for every scene."""

    crops: Sequence[tuple[str | None, Crop]] = ()
    lines: Sequence[tuple[str | None, Line]] = ()
    place: Grid | None = None
    error_limit: float | None = None

    @classmethod
    def parse(cls, zooms: Sequence[str], epis: Sequence[str], view: str | None, limit: float | None) -> "Choices":
        crops, lines = [], []
        for text in zooms:
            scene, x, y, side = _parts(ZOOM, text, "--zoom", "120,80 or bicycle:120,80,64 (left, top and side)")
            crops.append((scene, Crop(int(y), int(x), int(side or CROP))))
        for text in epis:
            scene, axis, at, start, stop = _parts(LINE, text, "--epi", "y=100 or bicycle:x=200,50-180")
            lines.append((scene, Line(axis, int(at), int(start or 0), int(stop) if stop else None)))
        place = [*map(int, _parts(PLACE, view, "--show-view", "3,3 (row and column, from 0)"))] if view else None
        if limit is not None and not 0 < limit <= 255:
            raise UsageError(f"--error-limit is in 8-bit levels, so it cannot be {limit:g}. Try 10.")
        return cls(crops, lines, (place[0], place[1]) if place else None, limit)

    def check(self, scenes: Sequence[str], new_views: Sequence[Grid]) -> None:
        """Before any scoring, which may take an hour."""
        for name, _ in (*self.crops, *self.lines):
            if not any(_is_for(name, scene) for scene in scenes):
                raise UsageError(f"--zoom or --epi names {name}, which is no scene here. Choose {listing(scenes)}.")
        if self.place and self.place not in new_views:
            raise UsageError("--show-view {},{} is no new view. Choose one that is scored.".format(*self.place))


class Details(NamedTuple):
    place: Grid
    errors: list[Floats]  # of that view, for each method
    limit: float  # the top of their colour scale
    crops: list[Crop]
    lines: list[Line]
    border: int  # that is not scored, and so not shown


def chosen_details(
    name: str, truth: LightField, models: Mapping[str, Scored], border: int, choices: Choices, note: Note
) -> Details:
    place = choices.place or most_central_new_view(next(iter(models.values())).psnr_by_view)
    errors = [luma_error(scored.result.view(*place), truth.view(*place)) for scored in models.values()]
    limit = choices.error_limit or error_limit([without_border(error, border) for error in errors])
    (height, width), views = truth.size, f"{name}'s {dimensions(truth.size)} views"
    border = (height - len(without_border(errors[0], border))) // 2  # none, in very small views
    crops, lines = [], []
    for crop in _own(choices.crops, name):
        if crop.top + crop.side <= height and crop.left + crop.side <= width:
            crops.append(crop)
        else:
            note(f"The crop at {crop.left},{crop.top} reaches outside {views}, so its figures leave it out.")
    for line in _own(choices.lines, name):
        across, along = (height, width) if line.axis == "y" else (width, height)
        line = line._replace(start=border, stop=along - border) if line.stop is None else line
        if line.at < across and line.start < (line.stop or 0) <= along:
            lines.append(line)
        else:
            note(f"The EPI at {line.axis}={line.at} lies outside {views}, so its figures leave it out.")
    if not crops:
        side = min(CROP, *without_border(errors[0], border).shape)
        crops = [Crop(y, x, side) for y, x in worst_regions(np.mean(errors, 0), side, border)]
    return Details(place, errors, limit, crops, lines or _lines_through(crops[0], truth, border), border)


def most_central_new_view(psnr_by_view: Floats) -> Grid:
    """The central view, unless it was an input and so has no error to show."""
    places = np.argwhere(~np.isnan(psnr_by_view))
    row, column = places[np.square(places - np.array(psnr_by_view.shape) // 2).sum(1).argmin()].tolist()
    return row, column


def worst_regions(error: Floats, side: int, border: int) -> list[tuple[int, int]]:
    """The top-left corners of the two squares with the most error that lie inside the border and apart, if two do."""
    scored = without_border(error, border)
    margin = (error.shape[0] - scored.shape[0]) // 2
    sums = cv2.boxFilter(np.square(scored), -1, (side, side), anchor=(0, 0))
    sums = sums[: scored.shape[0] - side + 1, : scored.shape[1] - side + 1]
    regions: list[tuple[int, int]] = []
    while len(regions) < 2 and np.isfinite(sums.max()):
        y, x = map(int, np.unravel_index(sums.argmax(), sums.shape))
        regions.append((y + margin, x + margin))
        sums[max(0, y - side + 1) : y + side, max(0, x - side + 1) : x + side] = -np.inf
    return regions


def _lines_through(crop: Crop, field: LightField, border: int) -> list[Line]:
    """One along each axis that has parallax."""

    def around(middle: int, length: int) -> tuple[int, int]:
        start = max(border, min(middle - EPI_LENGTH // 2, length - border - EPI_LENGTH))
        return start, min(start + EPI_LENGTH, length - border)

    y, x = crop.top + crop.side // 2, crop.left + crop.side // 2
    lines = Line("y", y, *around(x, field.size[1])), Line("x", x, *around(y, field.size[0]))
    return [line for line, views in zip(lines, field.grid[::-1], strict=True) if views > 1]


def _own(choices: Sequence[tuple[str | None, Choice]], scene: str) -> list[Choice]:
    """Those that name the scene replace those for every scene."""
    named = [choice for name, choice in choices if name and _is_for(name, scene)]
    return named or [choice for name, choice in choices if name is None]


def _is_for(name: str | None, scene: str) -> bool:
    return name is None or scene == name or scene.endswith(f"/{name}")


def _parts(form: re.Pattern[str], text: str, flag: str, examples: str) -> tuple[str, ...]:
    if not (found := form.fullmatch(text.strip())):
        raise UsageError(f"{flag} cannot be '{text}'. Give it as {examples}.")
    return found.groups()
