"""Animations play at their stated rate, in their own colours."""

import io

import av
import numpy as np
import pytest
from PIL import Image, ImageSequence

from lfsr_cli.formats.loops import encode_loop

COLOURS = np.array([[200, 40, 40], [40, 200, 40], [40, 40, 200]], np.uint8)
PICTURES = list(np.broadcast_to(COLOURS[:, None, None], (3, 18, 24, 3)))
ORDER = [0, 1, 2, 1, 0, 2]


@pytest.mark.parametrize("suffix", [".webp", ".gif"])
def test_a_loop_keeps_its_colours_and_a_rate_that_its_clock_does_not_divide(suffix):
    image = Image.open(io.BytesIO(encode_loop(PICTURES, ORDER, suffix, fps=30)))
    frames = [(np.array(each.convert("RGB"), int), each.info["duration"]) for each in ImageSequence.Iterator(image)]
    assert np.abs([pixels[9, 12] for pixels, _ in frames] - COLOURS[ORDER]).max() <= 6
    assert (sum(duration for _, duration in frames), image.info["loop"]) == (200, 0)


def test_a_video_is_h264_that_streams_and_states_its_colours():
    data = encode_loop(PICTURES, ORDER, ".mp4", fps=30)
    assert data.index(b"moov") < data.index(b"mdat")
    with av.open(io.BytesIO(data)) as container:
        (stream,) = container.streams
        codec, frames = stream.codec_context, list(container.decode(stream))
        assert (codec.name, codec.pix_fmt, stream.average_rate, container.duration) == ("h264", "yuv420p", 30, 200_000)
        assert (codec.color_primaries, codec.color_trc, codec.colorspace, codec.color_range) == (1, 13, 1, 1)
    luma = 16 + COLOURS[ORDER] @ (0.2126, 0.7152, 0.0722) * 219 / 255  # BT.709
    assert np.abs([frame.to_ndarray()[9, 12] for frame in frames] - luma).max() <= 2
    assert np.abs([frame.to_ndarray(format="rgb24")[9, 12].astype(int) for frame in frames] - COLOURS[ORDER]).max() <= 6
