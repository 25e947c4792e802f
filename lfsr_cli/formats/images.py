"""One image file <-> pixels. OpenCV decodes and encodes, since it keeps 16-bit colour; others read the headers."""

import io
import logging
import re
import struct
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from math import prod
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import simplejpeg
from PIL import Image

from lfsr_cli.errors import LfsrError
from lfsr_cli.formats.limits import MAX_IMAGE_PIXELS, check_size
from lfsr_cli.lightfield import Pixels, Size, cast, dimensions, pixel_type

IMAGE_SUFFIXES = {".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".webp", ".ppm", ".pgm"}
CODECS = ("PNG", "JPEG", "BMP", "WEBP", "PPM")
EIGHT_BIT_SUFFIXES = {".jpg", ".jpeg", ".webp", ".bmp"}
LABEL_KEY = "lfsr"
PNG_HEADER_BYTES = 33  # the signature and the IHDR chunk
MOST_PIXELS_A_BYTE = 8 * 1032  # one bit a pixel, at the best ratio that deflate can reach; only WebP packs tighter
PPM_PEAK = re.compile(rb"P[56](?:(?:\s|#[^\n]*\n)+(\d+)){3}")
# libjpeg also complains of sound files from some cameras: of a few bytes of padding, or of odd headers.
JPEG_DAMAGE = re.compile(
    r"premature end|bad \w+ code|found marker|marker type|structure|\d\d extraneous", re.IGNORECASE
)
JPEG = [cv2.IMWRITE_JPEG_QUALITY, 95, cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444]
ENCODER_SETTINGS = {
    ".png": [
        *(cv2.IMWRITE_PNG_STRATEGY, cv2.IMWRITE_PNG_STRATEGY_HUFFMAN_ONLY),
        *(cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_AVG),
    ],
    ".jpg": JPEG,
    ".jpeg": JPEG,
    ".webp": [cv2.IMWRITE_WEBP_QUALITY, 101],  # past 100 is lossless
}

Image.MAX_IMAGE_PIXELS = MAX_IMAGE_PIXELS  # Pillow's own limit is below a large MacPI
warnings.filterwarnings("ignore", module=r"PIL\.(Image|\w+Plugin)$")  # of vast or broken files, which get an error
logging.getLogger("tifffile").disabled = True
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)  # a failure is reported once, by its caller


class Header(NamedTuple):
    size: Size  # as stored, before any EXIF rotation
    grey: bool
    label: str = ""  # what `with_label` put there
    shallow_tiff: bool = False  # of 8 bits or fewer


def is_lossy(path: Path) -> bool:
    return path.suffix.lower() in {".jpg", ".jpeg", ".webp"}


def is_tiff(path: Path) -> bool:
    return path.suffix.lower() in {".tif", ".tiff"}


def damaged(path: Path) -> LfsrError:
    return LfsrError(f"{path} is damaged, cut short or not what its suffix says. Copy or export it again.")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Report whatever the system or a decoder raises as a fault of this file."""
    try:
        yield
    except LfsrError:
        raise
    except MemoryError:
        raise LfsrError(f"{path} does not fit in memory. Scale it down, or free some memory.") from None
    except Image.DecompressionBombError:
        raise LfsrError(
            f"{path} is far past the limit of {MAX_IMAGE_PIXELS // 10**6} megapixels. Scale it down or crop it."
        ) from None
    except (PermissionError, FileNotFoundError) as error:
        raise LfsrError(f"cannot read {path}: {error.strerror}. Check the path and its permissions.") from None
    except Exception as error:  # each decoder has its own set of exceptions for a broken file
        raise damaged(path) from error


def read_header(path: Path) -> Header:
    if is_tiff(path):
        return read_tiff_header(path)
    with reading(path), Image.open(path, formats=CODECS) as image:
        grey = image.mode != "P" and Image.getmodebase(image.mode) == "L"
        return Header((image.height, image.width), grey, image.info.get(LABEL_KEY, ""))


def read_tiff_header(path: Path) -> Header:
    """Pillow does not open floats in colour. OpenCV scrambles the deep samples that are refused here."""
    from tifffile import PHOTOMETRIC, PLANARCONFIG, TiffFile

    with reading(path), TiffFile(path) as file:
        page = file.pages.first
    grey, deep = page.photometric in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE), page.bitspersample > 8
    planar = page.samplesperpixel > 1 and page.planarconfig == PLANARCONFIG.SEPARATE
    half = page.dtype == np.float16
    if deep and (planar or half or page.photometric not in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.RGB)):
        raise LfsrError(
            f"{path} is a deep TIFF in separate planes, in half floats, or neither RGB nor plain grey. "
            "Save it as a 16-bit PNG, or the views as one .npy."
        )
    return Header((page.imagelength, page.imagewidth), grey, shallow_tiff=not deep)


def decode_image(path: Path, grey: bool | None = None) -> Pixels:
    """(H, W, 1 or 3) at the file's full depth, turned as its EXIF says, without any alpha."""
    header = read_header(path)
    check_size(header.size, path, MAX_IMAGE_PIXELS)
    grey = header.grey if grey is None else grey
    with reading(path):
        data = path.read_bytes()
        if not is_whole(data, header.size):
            raise damaged(path)
        if header.shallow_tiff:  # which OpenCV would darken by its alpha, and decode past any damage
            image = Image.open(io.BytesIO(data), formats=["TIFF"])
            return np.atleast_3d(np.array(image.convert("L" if grey else "RGB")))
        flags = cv2.IMREAD_ANYDEPTH | (cv2.IMREAD_GRAYSCALE if grey else cv2.IMREAD_COLOR)
        pixels = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    if pixels is None:
        raise damaged(path)
    pixels = np.asarray(pixels, pixel_type(pixels, path))
    if (stated := PPM_PEAK.match(data)) and (peak := int(stated[1])) not in (255, 65535):
        pixels = cast(pixels.astype(np.float32) / peak, pixels.dtype)
    return pixels[..., None] if grey else cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB, dst=pixels)


def is_whole(data: bytes, size: Size) -> bool:
    """Catch a broken file before OpenCV takes memory for it, prints a complaint, or makes up the missing pixels."""
    if not data.startswith(b"RIFF") and prod(size) > MOST_PIXELS_A_BYTE * len(data):
        return False
    if data.startswith(b"\x89PNG"):
        Image.open(io.BytesIO(data), formats=["PNG"]).verify()  # raises on a wrong checksum
    elif data.startswith(b"\xff\xd8"):
        try:
            simplejpeg.decode_jpeg(data, "GRAY", min_height=1, min_width=1)
        except ValueError as complaint:
            return not JPEG_DAMAGE.search(str(complaint))
    return True


def stored_type(dtype: np.dtype, suffix: str) -> np.dtype:
    """The type in which a file with this suffix holds such pixels."""
    return np.dtype(np.uint8 if dtype == np.uint8 or suffix in EIGHT_BIT_SUFFIXES else np.uint16)


def encode_image(pixels: Pixels, suffix: str) -> bytes:
    """Grey or RGB (H, W[, C]) -> a file's bytes, as deep as the format allows."""
    suffix = suffix.lower()
    if suffix not in IMAGE_SUFFIXES:
        raise LfsrError(f"lfsr cannot write '{suffix}' images. End the name in .png, .jpg, .tif or .webp.")
    pixels = cast(pixels, stored_type(pixels.dtype, suffix))
    if pixels.ndim == 3 and pixels.shape[2] == 3:
        pixels = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
    done, data = cv2.imencode(suffix, pixels, ENCODER_SETTINGS.get(suffix, []))
    if not done:
        raise LfsrError(f"a {suffix} file cannot hold this {dimensions(pixels.shape[:2])} image. Use .png.")
    return data.tobytes()


def with_label(png: bytes, label: str) -> bytes:
    """Add a text chunk, which OpenCV does not write."""
    body = f"{LABEL_KEY}\0{label}".encode()
    chunk = struct.pack(">I", len(body)) + b"tEXt" + body + struct.pack(">I", zlib.crc32(b"tEXt" + body))
    return b"".join((png[:PNG_HEADER_BYTES], chunk, memoryview(png)[PNG_HEADER_BYTES:]))
