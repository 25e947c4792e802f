"""torch's tensors as sources. A result goes back to its source's device, type and place of channels."""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any, TypeGuard, TypeVar, cast

import numpy as np

from lfsr_cli.errors import UsageError
from lfsr_cli.lightfield import Grid, LightField, Pixels
from lfsr_cli.pipeline.options import Options

if TYPE_CHECKING:
    from torch import Tensor

Function = TypeVar("Function", bound=Callable[..., Any])


def is_tensor(value: object) -> TypeGuard[Tensor]:
    """Whoever has one has imported torch already."""
    return isinstance(value, getattr(sys.modules.get("torch"), "Tensor", ()))


def channel_axis(shape: tuple[int, ...], grid: Grid | None) -> int | None:
    """-1, -3 as torch has it, or None for grey views without one. No picture is 4 pixels wide."""
    if len(shape) < 4 or shape[-1] <= 4:
        return -1 if len(shape) >= 4 else None
    if len(shape) > 4:
        return -3
    if shape[:2] == (3, 3) and grid is None:
        raise UsageError(f"a tensor of shape {shape} is 3×3 grey views or three in colour. Give grid=3 or grid=(1, 3).")
    return -3 if shape[0] > 1 and shape[1] in (1, 3) and shape[:2] != grid else None


def to_array(tensor: Tensor, grid: Grid | None) -> Pixels:
    """On the host, where the rig is found, with any channels last."""
    host = tensor.detach().cpu()
    array = (host.float() if host.is_floating_point() else host).numpy()
    return np.moveaxis(array, -3, -1) if channel_axis(array.shape, grid) == -3 else array


def like(source: Tensor, axis: int | None, result: Any) -> Any:
    """A light field, a picture, a map of disparity, or a list of pairs with them. Anything else stays as it is."""
    import torch

    if isinstance(result, list) or type(result) is tuple:
        return type(result)(like(source, axis, each) for each in result)
    if not isinstance(result, LightField | np.ndarray):
        return result
    tensor = torch.from_numpy(np.ascontiguousarray(result)).to(source.device)
    if tensor.ndim == 2:
        return tensor
    return (tensor[..., 0] if axis is None else tensor.movedim(-1, axis)).to(source.dtype).contiguous()


def tensor_for_tensor(function: Function) -> Function:
    """Let a public function answer a tensor with a tensor. Unless told otherwise, the model runs on its GPU."""

    @wraps(function)
    def run(field: Any, *arguments: Any, **keywords: Any) -> Any:
        if not is_tensor(field):
            return function(field, *arguments, **keywords)
        from lfsr_cli.synthesis import Engine

        stated: Any = {name: keywords[name] for name in keywords.keys() & {"options", "grid", "rig", "model", "device"}}
        options = Options.of(stated)
        if field.is_cuda and options.device == "auto" and not isinstance(options.model, Engine):
            keywords["device"] = field.device
        axis = channel_axis(tuple(field.shape), options.grid)
        return like(field, axis, function(field, *arguments, **keywords))

    return cast(Function, run)
