"""Looping camera paths, views between a dense field's own, and WebP, GIF and MP4 files."""

import io
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import product

import imageio.v3 as iio
import numpy as np
from PIL import Image

from lfsr_cli import icc
from lfsr_cli.alpha import has_alpha, premultiplied, unpremultiplied, with_channels
from lfsr_cli.lightfield import Grid, Pixels, cast
from lfsr_cli.visuals.pixels import Floats, resample, to_screen
from lfsr_cli.visuals.posed import PosedField

PATHS = ("orbit", "sweep")
WEBP_QUALITY = 80
# H.264 that browsers and phones play, with its colour matrix stated: players guess it from the size otherwise.
MP4_OPTIONS = [
    *("-crf", "20", "-movflags", "+faststart"),
    *("-vf", "scale=out_color_matrix=bt709:out_range=tv", "-colorspace", "bt709", "-color_range", "tv"),
]


def camera_path(path: str, frames: int, grid: Grid) -> Floats:
    """One closed loop of viewpoints (frames, 2), as (y, x) from 0 to 1 across the grid."""
    # Folded, so that the way back repeats the way out to the last bit and each viewpoint is rendered once.
    steps = np.arange(frames)
    across = 0.5 - 0.5 * np.cos(2 * np.pi * np.minimum(steps, frames - steps) / frames)
    if path == "orbit" and min(grid) > 1:
        points = 0.5 - 0.5 * np.sin(2 * np.pi * steps / frames), across
    else:
        points = (np.full(frames, 0.5), across) if grid[1] > 1 else (across, np.full(frames, 0.5))
    return np.stack(points, 1).astype(np.float32)


def views_between(posed: PosedField, disparity: Floats, points: Floats) -> Iterator[Pixels]:
    """Views at `camera_path` points, each blended from its nearest four along the central view's disparity."""
    grid = np.array(posed.field.grid)
    view = lru_cache(8)(lambda place: premultiplied(posed.field.view(*place)))
    for point in points * (grid - 1):
        nearest = set(
            product(*zip(np.floor(point).astype(int).tolist(), np.ceil(point).astype(int).tolist(), strict=True))
        )
        shares = {place: float(np.prod(1 - np.abs(point - place))) for place in nearest}
        position = np.sum([share * posed.positions[place] for place, share in shares.items()], 0)
        offset = np.sum([share * posed.offsets[place] for place, share in shares.items()], 0)
        here = resample(disparity, disparity * position[0] - offset[0], disparity * position[1] - offset[1])
        frame = np.zeros((*posed.field.size, posed.field.channels), np.float32)
        for place, share in shares.items():
            step, drift = posed.positions[place] - position, posed.offsets[place] - offset
            frame += share * resample(view(place), drift[0] - here * step[0], drift[1] - here * step[1])
        yield unpremultiplied(frame)


def encode_animation(frames: Sequence[Pixels], suffix: str, fps: int, profile: icc.Profile = None) -> bytes:
    """An endless loop, but for MP4, which leaves looping to the player. Only WebP holds alpha and a profile."""
    kept = icc.usable(profile, "rgb") if suffix == ".webp" else None
    shown = (cast(icc.converted(frame, profile, kept), np.uint8) for frame in frames)
    screens = [with_channels(each, 3 + has_alpha(each)) if suffix == ".webp" else to_screen(each) for each in shown]
    if suffix == ".mp4":
        height, width = screens[0].shape[:2]
        even = np.pad(screens, ((0, 0), (0, height % 2), (0, width % 2), (0, 0)), "edge")  # as 4:2:0 needs
        return iio.imwrite(
            "<bytes>",
            even,
            extension=suffix,
            plugin="FFMPEG",
            fps=fps,
            quality=None,
            macro_block_size=1,
            output_params=MP4_OPTIONS,
        )
    images = [Image.fromarray(screen) for screen in screens]
    if suffix == ".gif":
        # One palette for all frames, or colours would flicker.
        palette = Image.fromarray(np.vstack(screens[:: -(-len(screens) // 4)])).quantize()
        images = [image.quantize(palette=palette) for image in images]
    file = io.BytesIO()
    images[0].save(
        file,
        suffix[1:],
        save_all=True,
        append_images=images[1:],
        duration=round(1000 / fps),
        loop=0,
        quality=WEBP_QUALITY,
        icc_profile=kept or b"",
    )
    return file.getvalue()
