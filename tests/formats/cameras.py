"""Files as stereo cameras, phones and scanners write them, made without lfsr."""

import io
import re
import struct
from functools import cache

import av
import cv2
import numpy as np
import pillow_heif
from formats.samples import texture
from PIL import ExifTags, Image

SERIAL, PLACE = "SN-7731905", "+48.8577+002.2950/"


@cache
def _layers(size, seed):
    rng = np.random.default_rng(seed)
    wall, front = (texture(rng, (size[0], 2 * size[1]), 1.6) for _ in range(2))
    cover = np.zeros_like(wall)
    cover[size[0] // 4 : 3 * size[0] // 4, 3 * size[1] // 4 : 5 * size[1] // 4] = 1
    return wall, front, cover


def shot(place, size=(90, 110), seed=0):
    """A board before a wall, from `place` steps to the right: the board moves by 3 px a step, the wall by 1."""

    def seen(image, disparity):
        return cv2.warpAffine(image, np.float32([[1, 0, -size[1] // 2 - disparity * place], [0, 1, 0]]), size[::-1])

    wall, front, cover = _layers(size, seed)
    return np.rint(255 * (seen(cover, 3) * seen(front, 3) + (1 - seen(cover, 3)) * seen(wall, 1))).astype(np.uint8)


def private_exif(orientation=1):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.BodySerialNumber] = SERIAL
    exif.get_ifd(ExifTags.IFD.GPSInfo).update({1: "N", 2: (48.0, 51.0, 27.7), 27: PLACE.encode()})
    return exif


def save_frames(path, frames, **options):
    first, *rest = map(Image.fromarray, frames)
    first.save(path, **{"save_all": bool(rest), "append_images": rest, "exif": private_exif().tobytes()} | options)
    return path


def save_mpo(path, frames, types, **options):
    """With these MP types, where Pillow writes a primary picture and undefined ones."""
    data = bytearray(save_frames(io.BytesIO(), frames, format="MPO", quality=95, **options).getvalue())
    entries = re.search(rb"MPF\0.*?(\0\0\x03\0.{4}\0{8})", data, re.DOTALL).start(1)
    for number, kind in enumerate(types):
        struct.pack_into("<I", data, entries + 16 * number, kind)
    path.write_bytes(data)
    return path


def save_heic(path, frames, stereo=None):
    """`stereo` numbers the left and the right picture. libheif cannot write their group, so it is added here."""
    images = pillow_heif.HeifFile()
    for frame in frames:
        images.add_from_pillow(Image.fromarray(frame))
    images.save(path, quality=90, exif=private_exif().tobytes(), enc_params={"preset": "ultrafast"})
    if stereo:
        items = [image._c_image.item_id for image in pillow_heif.open_heif(path)]
        group = struct.pack(">I4sI4s5I", 36, b"grpl", 28, b"ster", 0, 99, 2, *(items[each] for each in stereo))
        data = bytearray(path.read_bytes())
        start = data.index(b"meta") - 4
        meta = data[start + 4 : start + int.from_bytes(data[start : start + 4])] + group
        data[start + 4 : start + 8] = b"free"  # a longer box in its place would move the pictures
        path.write_bytes(data + struct.pack(">I", len(meta) + 4) + meta)
    return path


def save_video(path, frames, rate=30, rotation=0, **codec):
    with av.open(path, "w") as container:
        container.metadata["location"] = PLACE
        stream = container.add_stream("libx264", rate, {"crf": "10", "preset": "ultrafast"})
        stream.codec_context.height, stream.codec_context.width = frames[0].shape[:2]
        stream.set_display_rotation(rotation)
        for name, value in codec.items():
            setattr(stream.codec_context, name, value)
        for frame in frames:
            picture = av.VideoFrame.from_ndarray(np.ascontiguousarray(frame))
            coding = {"dst_colorspace": codec.get("colorspace"), "dst_color_range": codec.get("color_range")}
            container.mux(stream.encode(picture.reformat(format="yuv420p", **coding)))
        container.mux(stream.encode())
    return path


def film_strip(frames, bars=(5, 11, 8, 0), border=0):
    parts = [np.pad(frame, ((0, 0), (0, bar), (0, 0))) for frame, bar in zip(frames, bars, strict=False)]
    return np.pad(np.hstack(parts), ((border, border), (border, border), (0, 0)))


def stereo_card(left, right, colour=(235, 200, 90), arch=14, angle=0):
    height, width = left.shape[:2]
    card = np.full((height + 50, 2 * width + 60, 3), colour, np.uint8)
    y, x = np.indices((height, width))
    inside = y >= arch * (2 * x / width - 1) ** 2
    for start, view in ((30, left), (30 + width, right)):
        card[15 : 15 + height, start : start + width][inside] = view[inside]
    cv2.putText(card, "112. The old mill", (width, height + 40), cv2.FONT_HERSHEY_SIMPLEX, 0.4, (0, 0, 0))
    turn = cv2.getRotationMatrix2D((width + 30, height / 2), angle, 1)
    return cv2.warpAffine(card, turn, card.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
