"""Bringing the tensors of older checkpoints and training states up to today's format."""

from torch import Tensor

from lfsr_cli.models.sweep.renderer import Renderer

RENDERER_PREFIXES = "renderer.", "weights/model.renderer."  # in a checkpoint, and in a training state


def upgraded(tensors: dict[str, Tensor], version: int) -> dict[str, Tensor]:
    """Version 1 of sweep's renderer has no resampler. A fresh one adds nothing to the picture, and can learn."""
    for prefix in RENDERER_PREFIXES:
        if version == 1 and f"{prefix}net.enter.weight" in tensors:
            return Renderer().resampler.state_dict(prefix=f"{prefix}resampler.") | tensors
    return tensors
