"""Looping animations as MP4, GIF and WebP files. They hold pixels, timing and colour tags, and no other metadata."""

import io
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import imageio.v3 as iio
import numpy as np
from PIL import Image

from lfsr_cli.lightfield import Pixels, cast
from lfsr_cli.ops import icc
from lfsr_cli.ops.alpha import flattened, has_alpha, with_channels

LOOP_SUFFIXES = (".webp", ".gif", ".mp4")
WEBP_QUALITY = 80
PALETTE_PIXELS = 2**19
# With fewer bits for flat areas, faint detail on a subject that stands still swims by most of a pixel.
X264_OPTIONS = {"crf": "17", "aq-mode": "3", "preset": "veryfast"}


def encode_loop(
    pictures: Sequence[Pixels], order: Sequence[int], suffix: str, fps: int, profile: icc.Profile = None
) -> bytes:
    """The pictures in this `order`, which may repeat them. Only WebP holds alpha and a profile."""
    kept = icc.usable(profile, "rgb") if suffix == ".webp" else None
    shown = (cast(icc.converted(picture, profile, kept), np.uint8) for picture in pictures)
    if suffix == ".webp":
        return _webp([with_channels(each, 3 + has_alpha(each)) for each in shown], order, fps, kept)
    opaque = [with_channels(flattened(each), 3) for each in shown]
    return _gif(opaque, order, fps) if suffix == ".gif" else _mp4(opaque, order, fps)


def _durations(frames: int, fps: int, tick: int) -> list[int]:
    """Each frame's milliseconds, in whole ticks. Rounding the times and not the durations keeps the rate true."""
    return (np.diff((np.arange(frames + 1) * 1000 / fps / tick).round()).astype(int) * tick).tolist()


def _webp(pictures: list[Pixels], order: Sequence[int], fps: int, profile: icc.Profile) -> bytes:
    frames, durations = [pictures[index] for index in order], _durations(len(order), fps, 1)
    return iio.imwrite(
        "<bytes>",
        np.stack(frames),
        plugin="pillow",
        extension=".webp",
        duration=durations,
        loop=0,
        quality=WEBP_QUALITY,
        icc_profile=profile or b"",
    )


def _gif(pictures: list[Pixels], order: Sequence[int], fps: int) -> bytes:
    # One palette for all frames, or colours would flicker.
    stride = 1 + len(pictures) * pictures[0].size // (3 * PALETTE_PIXELS)
    sample = np.concatenate([picture.reshape(1, -1, 3)[:, ::stride] for picture in pictures], 1)
    palette = Image.fromarray(sample).quantize()
    images = [Image.fromarray(picture).quantize(palette=palette) for picture in pictures]
    first, *rest = (images[index] for index in order)
    file, durations = io.BytesIO(), _durations(len(order), fps, 10)
    first.save(file, "gif", save_all=True, append_images=rest, duration=durations, loop=0, optimize=False)
    return file.getvalue()


def _mp4(pictures: list[Pixels], order: Sequence[int], fps: int) -> bytes:
    """H.264 as phones and browsers play it: 4:2:0, which needs even sides. Players guess at untagged colours."""
    import av  # a tenth of a second that other outputs need not wait
    from av.video.reformatter import ColorPrimaries, ColorRange, Colorspace, ColorTrc

    height, width = pictures[0].shape[:2]
    with TemporaryDirectory() as folder:  # moving the index to the front, for streaming, reopens the file by its name
        path = Path(folder, "loop.mp4")
        with av.open(path, "w", options={"movflags": "+faststart"}) as container:
            stream = container.add_stream("libx264", rate=fps, options=X264_OPTIONS)
            codec = stream.codec_context
            codec.height, codec.width, codec.pix_fmt = height, width, "yuv420p"
            codec.colorspace, codec.color_range = Colorspace.ITU709, ColorRange.MPEG
            codec.color_primaries, codec.color_trc = ColorPrimaries.BT709, ColorTrc.IEC61966_2_1  # that is, sRGB
            for index in order:
                frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pictures[index]), "rgb24")
                frame = frame.reformat(format="yuv420p", dst_colorspace="ITU709", dst_color_range="MPEG")
                container.mux(stream.encode(frame))
            container.mux(stream.encode())
        return path.read_bytes()
