"""The page: its markup, its style and its script, around the scene as JSON."""

import hashlib
import html
import json
import math
import re
from concurrent.futures import ThreadPoolExecutor
from graphlib import TopologicalSorter
from importlib.resources import files
from string import Template
from typing import Any, NamedTuple

import cv2
import numpy as np

from lfsr_cli.lightfield import Grid, LightField, Size, as_text, colours_of, dimensions
from lfsr_cli.metrics import MAX_PSNR
from lfsr_cli.ops.scaling import shrunk
from lfsr_cli.rig import Orientation, Rig
from lfsr_cli.visuals.disparity import LONGEST_SIDE, disparity_range, rough_disparity
from lfsr_cli.visuals.viewer.encoding import PREVIEW, Codec, best_codec, to_base64
from lfsr_cli.visuals.viewer.scores import Comparison

MAX_PIXELS = 320_000_000  # over the result and the truth; a 17×17 of 1024×1024 fits
MAX_SIDE = 4096  # of a canvas on an iPhone
HELD_PIXELS = 40_000_000  # that the browser keeps decoded, at four bytes each
BYTES_TO_SHARE = 5_000_000  # for all the views
BYTES_TO_JUDGE = 26_000_000  # for the result's, and again for the truth's: most benchmarks' fit without loss
IMPORT = re.compile(r'^import \{[^}]*\} from "\./(.+)";\n', re.MULTILINE)
FILES = files(__package__)


class Numbering(NamedTuple):
    """How the user counts the views."""

    orientation: Orientation
    first: Grid  # the row and column at which the shown block starts


def longest_side_for(grid: Grid, size: Size, fields: int) -> int:
    """The longest view with which so many light fields fit a page."""
    return min(_side_within(MAX_PIXELS / fields, grid, size), MAX_SIDE)


def viewer_page(rig: Rig, numbering: Numbering, reduction: float, comparison: Comparison | None) -> str:
    """The user's own views, in whose pixels the page gives its figures, are `reduction` times as long."""
    field, turn = rig.field, numbering.orientation
    pictured = [field, comparison.truth] if comparison else [field]
    codec = best_codec(pictured, BYTES_TO_JUDGE if comparison else BYTES_TO_SHARE)
    held_side = _side_within(HELD_PIXELS / (3 if comparison else 1), field.grid, field.size)
    numbers = np.add([turn.given_place(*place, field.grid) for place in rig.field.places], numbering.first)
    with ThreadPoolExecutor() as pool:
        disparity = pool.submit(_disparity_map, rig)
        scene: dict[str, Any] = {
            "grid": field.grid,
            "size": field.size,
            "reduction": reduction,
            "transparent": any(each.channels > colours_of(each.channels) for each in pictured),
            "positions": rig.cameras.positions.reshape(-1, 2).tolist(),
            "offsets": rig.cameras.offsets.reshape(-1, 2).tolist(),
            "numbers": numbers.tolist(),
            "swapped": turn.swapped,
            "result": _layer(field, codec, held_side, pool),
            "disparity": disparity.result(),
        }
        if comparison:
            scene["comparison"] = _figures(comparison) | {
                "truth": _layer(comparison.truth, codec, held_side, pool),
                "error": _layer(comparison.errors, best_codec([comparison.errors], BYTES_TO_SHARE), held_side, pool),
            }
    script, scaled = _script(), f", scaled to {1 / reduction:.0%}" * (reduction > 1)
    return Template((FILES / "viewer.html").read_text("utf-8")).substitute(
        name=html.escape(field.name),
        summary=f"{as_text(turn.turn_grid(field.grid))} views of {dimensions(field.size)}{scaled}, {codec}",
        script=script,
        script_hash=to_base64(hashlib.sha256(script.encode()).digest()),
        style=(FILES / "viewer.css").read_text("utf-8"),
        scene=json.dumps(scene),  # numbers and base64 only, so nothing in it can end its element
    )


def _layer(field: LightField, codec: Codec, held_side: int, pool: ThreadPoolExecutor) -> dict[str, Any]:
    """Every view, and a preview of each if they are longer than the browser can hold."""
    side = max(field.size)

    def encode(place: Grid) -> tuple[str, str | None]:
        view = field.view(*place)
        preview = held_side < side and PREVIEW.encode(shrunk(view, min(held_side, side // 2)), field.profile)
        return to_base64(codec.encode(view, field.profile)), to_base64(preview) if preview else None

    views, previews = zip(*pool.map(encode, np.ndindex(field.grid)), strict=True)
    return {"views": views, "previews": previews if held_side < side else None}


def _side_within(pixels: float, grid: Grid, size: Size) -> int:
    return int(max(size) * (pixels / math.prod([*grid, *size])) ** 0.5)


def _script() -> str:
    """The modules as one, each after those that it imports. Their top-level names must therefore differ."""
    sources = {file.name: file.read_text("utf-8") for file in (FILES / "script").iterdir() if file.name.endswith(".js")}
    order = TopologicalSorter({name: IMPORT.findall(sources[name]) for name in sorted(sources)}).static_order()
    return "\n".join(IMPORT.sub("", sources[name]) for name in order)


def _figures(comparison: Comparison) -> dict[str, Any]:
    def colours(colour_map: int) -> Any:
        return cv2.applyColorMap(np.arange(256, dtype=np.uint8), colour_map).reshape(256, 3)[:, ::-1].tolist()

    return {
        "psnr": comparison.psnr_by_view.ravel().tolist(),
        "mean": comparison.psnr_by_view[~comparison.is_input].mean(),
        "maxPsnr": MAX_PSNR,
        "inputs": comparison.is_input.ravel().tolist(),
        "limit": comparison.limit,
        "errorColours": colours(cv2.COLORMAP_INFERNO),
        "scoreColours": colours(cv2.COLORMAP_VIRIDIS),
    }


def _disparity_map(rig: Rig) -> dict[str, Any]:
    """As 16-bit levels from 1 up, at the size at which it was measured."""
    disparity = rough_disparity(rig.shrunk(LONGEST_SIDE))
    disparity *= max(rig.field.size) / max(disparity.shape)
    farthest, step = float(disparity.min()), max(float(np.ptp(disparity)) / 65000, 1e-4)
    levels = np.rint((disparity - farthest) / step + 1).astype("<u2")
    scale = {"farthest": farthest, "step": step, "range": disparity_range(disparity)}
    return {"size": levels.shape, "levels": to_base64(levels.tobytes()), **scale}
