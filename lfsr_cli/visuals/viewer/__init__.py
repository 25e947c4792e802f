"""One self-contained web page that shows a light field."""

import base64
import hashlib
import html
import json
import math
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files
from string import Template
from typing import Any

import cv2
import numpy as np

from lfsr_cli.lightfield import Grid, LightField, Pixels, Size
from lfsr_cli.metrics import luma, psnr, without_border
from lfsr_cli.visuals.disparity import disparity_range, rough_disparity
from lfsr_cli.visuals.pixels import error_limit, luma_error, to_screen
from lfsr_cli.visuals.posed import PosedField

MAX_PIXELS = 64_000_000  # over all views: a browser holds four bytes for each
JPEG_QUALITIES = (92, 85, 75, 60, 40, 20)
JPEG_BITS_PER_PIXEL = 3.3  # keeps the page of a 7×7 of 512×512 under 8 MB
FOCUS_MAP_SIDE = 256


def longest_side_for(grid: Grid, size: Size) -> int:
    """The size of view at which the whole grid stays within `MAX_PIXELS`."""
    return int(max(size) * (MAX_PIXELS / math.prod([*grid, *size])) ** 0.5)


def viewer_page(posed: PosedField, reference: LightField | None = None) -> str:
    """`reference` has the same grid, order and size as the field."""
    field, folder = posed.field, files(__name__)
    scene: dict[str, Any] = {
        "grid": field.grid,
        "size": field.size,
        "positions": posed.positions.reshape(-1, 2).tolist(),
        "offsets": posed.offsets.reshape(-1, 2).tolist(),
    }
    with ThreadPoolExecutor() as pool:
        focus_map = pool.submit(_focus_map, posed)
        scene["views"] = list(pool.map(lambda place: _jpeg(field.view(*place)), posed.places))
        if reference:
            scene["reference"] = _comparison(posed, reference, pool)
        scene["focusMap"] = focus_map.result()
    script, style = ((folder / name).read_text("utf-8") for name in ("viewer.js", "viewer.css"))
    return Template((folder / "viewer.html").read_text("utf-8")).substitute(
        name=html.escape(field.name),
        script=script,
        script_hash=_base64(hashlib.sha256(script.encode()).digest()),
        style=style,
        scene=json.dumps(scene),  # numbers and base64 only, so nothing in it can end its element
    )


def _comparison(posed: PosedField, reference: LightField, pool: ThreadPoolExecutor) -> dict[str, Any]:
    # Errors are found here, since in the browser JPEG's own would swamp them.
    limit = error_limit([luma_error(posed.field.view(*posed.centre), reference.view(*posed.centre))])

    def compare(place: Grid) -> tuple[str, str, float]:
        result, truth = posed.field.view(*place), reference.view(*place)
        score = psnr(without_border(luma(result)), without_border(luma(truth)))
        return _jpeg(truth), _jpeg(luma_error(result, truth)[..., None] / limit), score

    views, errors, scores = zip(*pool.map(compare, posed.places), strict=True)
    colours = cv2.applyColorMap(np.arange(256, dtype=np.uint8), cv2.COLORMAP_INFERNO).reshape(256, 3)[:, ::-1]
    return {"views": views, "errors": errors, "psnr": scores, "limit": limit, "colours": colours.tolist()}


def _focus_map(posed: PosedField) -> dict[str, Any]:
    disparity = rough_disparity(posed)
    stride = -(-max(disparity.shape) // FOCUS_MAP_SIDE)
    small = disparity[::stride, ::stride]
    values = _base64(small.astype("<f4").tobytes())
    return {"stride": stride, "width": small.shape[1], "range": disparity_range(disparity), "values": values}


def _jpeg(pixels: Pixels) -> str:
    screen = to_screen(pixels)
    for quality in JPEG_QUALITIES:
        data = cv2.imencode(".jpg", screen[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()
        # Small views make a light page at any quality.
        if len(data) <= max(screen[..., 0].size * JPEG_BITS_PER_PIXEL / 8, 50_000):
            break
    return _base64(data)


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
