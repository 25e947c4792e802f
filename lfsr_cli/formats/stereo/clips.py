"""Animations and short videos. They can only be decoded from the start, so frames are asked for a set at a time."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from math import prod
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from PIL import ImageSequence

from lfsr_cli.errors import LfsrError
from lfsr_cli.formats.codecs import pillow
from lfsr_cli.formats.codecs.header import HLG, Header, coded_profile
from lfsr_cli.formats.images import finished
from lfsr_cli.formats.limits import (
    MAX_ANIMATION_PIXELS,
    MAX_CLIP_FRAMES,
    MAX_VIDEO_PIXELS,
    MAX_VIDEO_SECONDS,
    check_size,
)
from lfsr_cli.formats.storage import UnsupportedError, open_file, reading
from lfsr_cli.lightfield import LightField, Pixels, Size, dimensions
from lfsr_cli.ops import icc
from lfsr_cli.ops.scaling import shrunk, size_within

if TYPE_CHECKING:
    from av import VideoFrame, VideoStream
    from av.container import InputContainer

VIDEO_SUFFIXES = {".mp4", ".m4v", ".mov", ".webm", ".mkv", ".avi"}
DEMUXERS = "mov,matroska,avi"  # FFmpeg would also follow a playlist to other files and to URLs
SDR = 1  # BT.709's curve, in ITU-T H.273


class Clip(NamedTuple):
    length: int  # frames
    size: Size  # as shown
    channels: int
    profile: icc.Profile
    frames: Callable[[Collection[int], int], Iterator[Pixels]]  # (numbers, longest side) -> those frames, in turn

    def first_frame(self, path: Path) -> LightField:
        def view(row: int, column: int) -> Pixels:
            return next(self.frames({0}, max(self.size)))

        shape = (1, 1), self.size, self.channels, np.dtype(np.uint8)
        return LightField(*shape, view, path, layout="clip", profile=self.profile)


def check_length(path: Path, count: int, size: Size, most_pixels: int, seconds: float = 0) -> None:
    check_size(size, f"each frame of {path}")
    most = min(MAX_CLIP_FRAMES, most_pixels // prod(size))
    if seconds > MAX_VIDEO_SECONDS:
        cause = f"runs for {seconds:.0f} s, past the limit of {MAX_VIDEO_SECONDS} s"
    elif count > most:
        cause = f"is past the limit of {most:,} frames of {dimensions(size)}"
    else:
        return
    raise LfsrError(
        f"{path} {cause}. Trim it to the second or two in which the camera slides sideways: in your phone's editor, "
        f'or with ffmpeg -ss START -t 2 -i "{path.name}" short.mp4'
    )


def open_animation(path: Path, header: Header) -> Clip:
    """GIF, WebP, PNG or AVIF."""
    with reading(path), open_file(path) as file:
        count = getattr(pillow.opened(file), "n_frames", 1)
    check_length(path, count, header.size, MAX_ANIMATION_PIXELS)

    def frames(numbers: Collection[int], side: int) -> Iterator[Pixels]:
        with reading(path), open_file(path) as file:
            for number, frame in enumerate(islice(ImageSequence.Iterator(pillow.opened(file)), max(numbers) + 1)):
                if number in numbers:
                    pixels = np.asarray(frame.convert(pillow.MODES[header.channels]))
                    yield shrunk(finished(pixels, header, path), side)

    return Clip(count, header.shown_size, header.channels, header.profile, frames)


@contextmanager
def video_stream(path: Path) -> Iterator[tuple["InputContainer", "VideoStream"]]:
    import av

    with (
        reading(path),
        open_file(path) as file,
        av.open(file, "r", container_options={"format_whitelist": DEMUXERS}) as container,
    ):
        if (stream := container.streams.best("video")) is None:
            raise UnsupportedError("holds no picture. Give a video.")
        assert isinstance(stream, av.VideoStream)
        yield container, stream


def open_video(path: Path) -> Clip:
    with video_stream(path) as (container, stream):
        size = stream.codec_context.height, stream.codec_context.width
        check = partial(check_length, path, size=size, most_pixels=MAX_VIDEO_PIXELS)
        check(stream.frames, seconds=(container.duration or 0) / 1e6)
        # A header may state no count, or one that includes what an edit has trimmed away.
        packets = (packet for packet in container.demux(stream) if packet.size and not packet.is_discard)
        count = sum(1 for _ in islice(packets, MAX_CLIP_FRAMES + 1))
        check(count)
    with video_stream(path) as (container, stream):
        first = next(container.decode(stream))
        stored = first.height, round(first.width * (stream.sample_aspect_ratio or 1))
        check_size(stored, f"each frame of {path}")
        turns = round(first.rotation / 90)
        # Phones film in HLG, which is made to look right on an ordinary screen too.
        profile = coded_profile(first.color_primaries, SDR if first.color_trc == HLG else first.color_trc, 3)

    def frames(numbers: Collection[int], side: int) -> Iterator[Pixels]:
        with video_stream(path) as (container, stream):
            stream.codec_context.thread_type = "AUTO"
            decoded, as_rgb = container.decode(stream), converter(size_within(stored, side), side >= max(stored))
            for number in range(max(numbers) + 1):
                frame = next(decoded)
                if number in numbers:
                    yield np.ascontiguousarray(np.rot90(as_rgb(frame), turns))

    return Clip(count, stored[::-1] if turns % 2 else stored, 3, profile, frames)


def converter(size: Size, careful: bool) -> Callable[["VideoFrame"], Pixels]:
    """To RGB of this size. Unless told to be careful, FFmpeg repeats each colour sample and rounds roughly."""
    from av.video.reformatter import Interpolation, VideoReformatter

    flags = Interpolation.BICUBIC | Interpolation.FULL_CHR_H_INT | Interpolation.ACCURATE_RND
    reformat = partial(VideoReformatter().reformat, interpolation=flags if careful else Interpolation.AREA)
    return lambda frame: reformat(frame, size[1], size[0], "rgb24", src_color_range=frame.color_range).to_ndarray()
