"""Bringing older checkpoints and training states up to today's format. Only sweep's have changed."""

from typing import Any

from torch import Tensor, nn

from lfsr_cli.models.sweep import Sweep

PREFIXES = "", "weights/model."  # of a model's tensors, in a checkpoint and in a training state
ADDED_IN = {
    2: ("renderer.resampler.",),
    3: ("refiner.", "renderer.net.merge.2.", "quick_renderer.net.merge.1."),
    4: ("pairs.",),
}
LEVELS_BEFORE_3 = 4


def upgraded(
    tensors: dict[str, Tensor], fields: dict[str, Any], version: int
) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """What a later version added comes in a state that leaves the picture as it was, and can learn."""
    prefix = next((prefix for prefix in PREFIXES if f"{prefix}renderer.net.enter.weight" in tensors), None)
    if prefix is None or version >= max(ADDED_IN):
        return tensors, fields
    fresh = Sweep(levels=LEVELS_BEFORE_3)
    for merge in (*fresh.renderer.net.merge.parameters(), *fresh.quick_renderer.net.merge.parameters()):
        (nn.init.dirac_ if merge.ndim > 1 else nn.init.zeros_)(merge)
    parts = tuple(part for since, parts in ADDED_IN.items() if since > version for part in parts)
    added = {prefix + name: tensor for name, tensor in fresh.state_dict().items() if name.startswith(parts)}
    if version >= 3:
        return added | tensors, fields
    for name, tensor in tensors.items():
        if name.startswith(f"{prefix}matcher."):
            added[name.replace("matcher.", "gauge.", 1)] = tensor
    return added | tensors, fields | {"settings": fields.get("settings", {}) | {"levels": LEVELS_BEFORE_3}}
