"""Transparency. A view of 2 or 4 channels ends in straight alpha, as in PNG, which may hide any colour."""

from collections.abc import Callable

import numpy as np

from lfsr_cli.lightfield import Pixels, cast, colours_of, peak_of


def has_alpha(pixels: Pixels) -> bool:
    return pixels.shape[-1] in (2, 4)


def premultiplied(pixels: Pixels) -> Pixels:
    """As float32, in the form in which pixels can be averaged without hidden colours showing."""
    unit = cast(pixels, np.float32)
    if not has_alpha(pixels):
        return unit
    return np.concatenate([unit[..., :-1] * unit[..., -1:], unit[..., -1:]], -1)


def unpremultiplied(unit: Pixels) -> Pixels:
    if not has_alpha(unit):
        return unit
    alpha = unit[..., -1:]
    colours = np.divide(unit[..., :-1], alpha, out=np.zeros_like(unit[..., :-1]), where=alpha > 1e-6)
    return np.concatenate([colours, alpha.clip(0, 1)], -1)


def resampled(pixels: Pixels, resample: Callable[[Pixels], Pixels]) -> Pixels:
    """Scale or warp a view, or a plain (H, W) plane, so that what is transparent does not bleed into its outline."""
    if pixels.ndim < 3 or not has_alpha(pixels):
        return resample(pixels)
    return cast(unpremultiplied(resample(premultiplied(pixels))), pixels.dtype)


def flattened(pixels: Pixels) -> Pixels:
    """What shows against white: grey or RGB, in the same type."""
    if not has_alpha(pixels):
        return pixels
    unit = premultiplied(pixels)
    return cast(unit[..., :-1] + (1 - unit[..., -1:]), pixels.dtype)


def with_channels(pixels: Pixels, channels: int) -> Pixels:
    """The same picture in so many channels: grey as RGB or back, and with or without an opaque alpha."""
    if pixels.shape[-1] == channels:
        return pixels
    held, wanted = colours_of(pixels.shape[-1]), colours_of(channels)
    colours = pixels[..., :wanted] if held >= wanted else pixels[..., :1].repeat(3, -1)
    alpha = pixels[..., -1:] if has_alpha(pixels) else np.full_like(pixels[..., :1], peak_of(pixels.dtype))
    return np.concatenate([colours, alpha][: 1 + (channels in (2, 4))], -1)
