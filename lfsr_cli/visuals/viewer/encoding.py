"""Views as text within a page, compressed no more than its size demands."""

import base64
import io
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image

from lfsr_cli.lightfield import LightField, Pixels, cast
from lfsr_cli.ops import icc
from lfsr_cli.ops.alpha import has_alpha, resampled, with_channels

MAX_BITS_PER_PIXEL = 3.3  # past the budget; it keeps the page of a 7×7 of 512×512 under 8 MB
MAX_BYTES = 40_000_000  # past this, a page takes over 3 s to open


class Codec(NamedTuple):
    quality: int | None  # None is lossless
    full_chroma: bool = False

    def encode(self, pixels: Pixels, profile: icc.Profile) -> bytes:
        """In sRGB. JPEG is the quickest to decode, but holds no alpha and is never lossless."""
        shown = resampled(icc.converted(pixels, profile), lambda same: same)  # which wipes what transparency hides
        image, file = Image.fromarray(with_channels(cast(shown, np.uint8), 3 + has_alpha(pixels))), io.BytesIO()
        if self.quality and not has_alpha(pixels):
            image.save(file, "jpeg", quality=self.quality, subsampling="4:4:4" if self.full_chroma else "4:2:0")
        else:
            image.save(file, "webp", lossless=not self.quality, quality=self.quality or 0, method=0)
        return file.getvalue()

    def __str__(self) -> str:
        return f"quality {self.quality}" if self.quality else "lossless"


FINE = Codec(None), Codec(98, full_chroma=True), Codec(95, full_chroma=True)
USUAL = tuple(map(Codec, (92, 85, 75, 60, 40, 20)))
PREVIEW = Codec(80)


def best_codec(fields: Sequence[LightField], budget: int) -> Codec:
    """The finest that keeps each field within `budget` bytes. One serves all their views, so that none stands out."""
    (rows, columns), size = fields[0].grid, fields[0].size
    count, pixels = rows * columns, rows * columns * math.prod(size)
    samples = [(each.view(*place), each.profile) for each in fields for place in ((0, 0), (rows // 2, columns // 2))]
    limits = dict.fromkeys(FINE if budget * 8 > pixels else (), budget)  # under a bit a pixel, none is worth trying
    limits |= dict.fromkeys(USUAL, max(budget, min(int(pixels * MAX_BITS_PER_PIXEL / 8), MAX_BYTES)))
    for codec, limit in limits.items():
        if all(count * len(codec.encode(*sample)) <= limit for sample in samples):
            break
    return codec


def to_base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
