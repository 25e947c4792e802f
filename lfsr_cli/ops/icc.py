"""ICC colour profiles, through Little CMS. A profile of None stands for sRGB."""

from collections.abc import Sequence
from functools import cache, lru_cache

import imagecodecs
import numpy as np

from lfsr_cli.lightfield import Pixels, colours_of
from lfsr_cli.ops.alpha import has_alpha, with_channels

Profile = bytes | None

SPACES = {b"GRAY": "gray", b"RGB ": "rgb", b"CMYK": "cmyk"}
SAME_COLOUR = 2  # 8-bit levels, by which the many sRGB profiles in use differ
# Chromaticities (x, y) of white, red, green and blue, by their number in ITU-T H.273.
PRIMARIES = {
    1: (0.3127, 0.329, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06),  # sRGB
    9: (0.3127, 0.329, 0.708, 0.292, 0.17, 0.797, 0.131, 0.046),  # BT.2020
    12: (0.3127, 0.329, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06),  # Display P3
}
ADOBE_RGB = (0.3127, 0.329, 0.64, 0.33, 0.21, 0.71, 0.15, 0.06), 563 / 256


def space_of(profile: bytes) -> str | None:
    return SPACES.get(profile[16:20])


def srgb_to_linear(levels: Pixels) -> Pixels:
    return np.where(levels <= 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4)


@cache
def made_profile(space: str, chromaticities: Sequence[float] = PRIMARIES[1], gamma: float | None = None) -> bytes:
    """For a file that states its colours by numbers. Without a gamma, the curve is sRGB's."""
    curve = None if gamma else srgb_to_linear(np.linspace(0, 1, 1024, dtype=np.float32))
    profile = imagecodecs.cms_profile(
        space, whitepoint=chromaticities[:2], primaries=chromaticities[2:], transferfunction=curve, gamma=gamma
    )
    return profile[:24] + np.array([2000, 1, 1, 0, 0, 0], ">u2").tobytes() + profile[36:]  # the same date in every run


def usable(profile: Profile, space: str) -> Profile:
    """None for a profile that is broken or is for other channels, which viewers ignore too."""
    return profile if profile and space_of(profile) == space and shown_probe(profile) is not None else None


@lru_cache(16)
def shown_probe(profile: bytes) -> Pixels | None:
    """How a lattice of levels looks in sRGB."""
    inks = {"gray": 1, "rgb": 3, "cmyk": 4}[space_of(profile) or "rgb"]
    probe = np.indices((6,) * inks, np.uint8).reshape(inks, 1, -1).T * np.uint8(51)
    try:
        return transformed(probe, profile, None).astype(int)
    except imagecodecs.CmsError:
        return None


def same_colours(one: Profile, other: Profile) -> bool:
    if one == other:
        return True
    space = space_of(one or other or b"")
    first, second = (shown_probe(profile or made_profile(space)) for profile in (one, other))
    if first is None or second is None or first.shape != second.shape:
        return False
    return bool(np.abs(first - second).max() <= SAME_COLOUR)


def transformed(colours: Pixels, source: bytes, target: Profile) -> Pixels:
    """(H, W, the source's channels) -> (H, W, 3), in the same type. The target is an RGB profile."""
    return imagecodecs.cms_transform(
        np.ascontiguousarray(colours[..., 0] if colours.shape[2] == 1 else colours),
        source,
        target or imagecodecs.cms_profile("srgb"),
        colorspace=space_of(source),
        outcolorspace="rgb",
        intent=imagecodecs.CMS.INTENT.RELATIVE_COLORIMETRIC,
        flags=imagecodecs.CMS.FLAGS.BLACKPOINTCOMPENSATION,
    )


def converted(pixels: Pixels, source: Profile, target: Profile = None) -> Pixels:
    """A view (H, W, C) in the colours of another profile, which is RGB or None. Alpha stays as it is."""
    if same_colours(source, target):
        return pixels
    count = colours_of(pixels.shape[2])
    source = source or made_profile("rgb")
    colours = with_channels(pixels, 3) if space_of(source) == "rgb" else pixels[..., :1]
    colours = transformed(colours, source, target)
    if colours.dtype.kind == "f":  # Little CMS gives colours outside the gamut as negative light
        colours = colours.clip(0, None)
    colours = colours[..., 1:2] if count == 1 else colours
    return np.concatenate([colours, pixels[..., count:]], 2) if has_alpha(pixels) else np.ascontiguousarray(colours)
