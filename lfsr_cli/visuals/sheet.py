"""A figure laid out in pixels, so that pictures keep their scale and line up with one another."""

import io
import textwrap
import warnings
from typing import Any, NamedTuple

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from lfsr_cli.lightfield import Floats, Pixels, Size
from lfsr_cli.visuals.pixels import to_screen

FIGURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".pdf")
DPI = 100
MARKS = ("#e6194b", "#0082c8", "#f58231", "#3cb44b", "#911eb4")
ERROR_LABEL = "error in Y (8-bit levels)"
SHORTEST_SIDE, LONGEST_SIDE = 512, 1024


class Box(NamedTuple):
    left: float
    top: float
    width: float
    height: float


def shown_size(size: Size) -> tuple[float, float]:
    """A view's height and width on a sheet: a small one grows by a whole factor, a large one shrinks."""
    scale = min(-(-SHORTEST_SIDE // max(size)), LONGEST_SIDE / max(size))
    return size[0] * scale, size[1] * scale


def mark(index: int) -> str:
    return MARKS[index % len(MARKS)]


def fitted(name: str, length: int = 36, lines: int = 1) -> str:
    """A name short enough for a title of so many lines. Paths differ at their ends, so the end stays."""
    name = " ".join(name.encode(errors="replace").decode().split())  # a file's name need not be valid Unicode
    if len(wrapped := textwrap.wrap(name, length)) <= lines:
        return "\n".join(wrapped)
    return textwrap.fill(f"…{name[1 - length * lines :]}", length)


class Sheet:
    """Panels may be put anywhere; the page is cut to fit them, with `padding` all round."""

    def __init__(self, points: float = 10, padding: float = 15) -> None:
        self.figure, self.points, self.padding = Figure(figsize=(1, 1), dpi=DPI), points, padding

    def panel(self, box: Box, title: str = "", colour: str = "black") -> Axes:
        axes = self.figure.add_axes(
            (box.left / DPI, -(box.top + box.height) / DPI, box.width / DPI, box.height / DPI), xticks=[], yticks=[]
        )
        # Without parse_math=False, a name between two dollar signs would be typeset, or fail to be.
        axes.set_title(title, fontsize=self.points, color=colour, pad=self.points / 2, y=1, parse_math=False)
        axes.tick_params(labelsize=0.8 * self.points)
        axes.spines[:].set_color(colour)
        return axes

    def picture(self, box: Box, pixels: Pixels, title: str = "", colour: str = "black") -> Axes:
        axes = self.panel(box, title, colour)
        axes.imshow(to_screen(pixels), aspect="auto", interpolation=_interpolation(box, pixels))
        return axes

    def map(self, box: Box, values: Floats, title: str, colour: str = "black", **scale: Any) -> AxesImage:
        axes = self.panel(box, title, colour)
        return axes.imshow(values, aspect="auto", interpolation=_interpolation(box, values), **scale)

    def error_map(self, box: Box, error: Floats, limit: float, title: str, colour: str = "black") -> AxesImage:
        return self.map(box, error, title, colour, cmap="inferno", vmin=0, vmax=limit)

    def scale(self, beside: Box, image: ScalarMappable, label: str, extend: str = "neither") -> None:
        """A colour bar to the right of a box."""
        self.scale_in(
            Box(beside.left + beside.width + 14, beside.top, 14, max(beside.height, 200)), image, label, extend
        )

    def scale_in(self, box: Box, image: ScalarMappable, label: str, extend: str) -> None:
        self.figure.colorbar(image, self.panel(box), extend=extend).set_label(label, fontsize=0.9 * self.points)

    def encode(self, suffix: str) -> bytes:
        """In a PDF, type and lines are vectors, and pictures keep their own pixels."""
        file, kind = io.BytesIO(), suffix[1:].lower()
        for image in self.figure.findobj(AxesImage) if kind == "pdf" else ():
            image.set_interpolation("none")
        # Publishers refuse matplotlib's default, Type 3 fonts.
        with warnings.catch_warnings(), rc_context({"pdf.fonttype": 42}):
            warnings.filterwarnings("ignore", "Glyph .* missing")  # such a letter of a name is drawn as a box
            self.figure.savefig(file, format=kind, bbox_inches="tight", pad_inches=self.padding / DPI, dpi=DPI)
        return file.getvalue()


def _interpolation(box: Box, image: Pixels) -> str:
    return "auto" if image.shape[0] > box.height and image.shape[1] > box.width else "nearest"
