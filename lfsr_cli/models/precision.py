"""The number type and memory layout in which convolutions run fastest."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import torch
from torch import Tensor, nn

from lfsr_cli.errors import LfsrError

PRECISIONS = {"float32": torch.float32, "bfloat16": torch.bfloat16, "float16": torch.float16}


def compute_type(device: torch.device | str, precision: str = "auto") -> torch.dtype:
    """The type named, or for "auto" the fastest that the device runs natively: emulated bfloat16 is slow."""
    if precision in PRECISIONS:
        return PRECISIONS[precision]
    if precision != "auto":
        raise LfsrError(f"there is no precision called {precision!r}. Choose auto, {', '.join(PRECISIONS)}.")
    kind = torch.device(device).type
    if kind == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    native = kind == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16", False)
    return torch.bfloat16 if native else torch.float32


@contextmanager
def autocast(device: torch.device | str, precision: str = "auto", cache: bool | None = None) -> Iterator[None]:
    """A context in which convolutions run in `compute_type`, whatever the context around it."""
    kind, dtype = torch.device(device).type, compute_type(device, precision)
    half, available = dtype != torch.float32, torch.amp.is_autocast_available(kind)
    with (
        torch.autocast(kind, dtype if half else None, half, cache) if available else nullcontext(),
        without_tf32(dtype),
    ):
        yield


@contextmanager
def without_tf32(dtype: torch.dtype) -> Iterator[None]:
    """Under float32, keep CUDA from rounding its operands to TF32's 10 bits, as cuDNN does unless it is told."""
    cudnn, matmul = torch.backends.cudnn, torch.backends.cuda.matmul
    # torch has two sets of switches. Only the new can always be read, and only the old keep both sets in step.
    switches: list[tuple[Any, Any]] = [(cudnn, cudnn.conv), (matmul, matmul)]  # type: ignore[attr-defined]
    rounding = [old for old, new in switches if dtype == torch.float32 and new.fp32_precision == "tf32"]
    for library in rounding:
        library.allow_tf32 = False
    try:
        yield
    finally:
        for library in rounding:
            library.allow_tf32 = True


def active_type(tensor: Tensor) -> torch.dtype:
    """The type in which a convolution of this tensor would run here."""
    kind = tensor.device.type
    casting = torch.amp.is_autocast_available(kind) and torch.is_autocast_enabled(kind)
    return torch.get_autocast_dtype(kind) if casting else tensor.dtype


def use_channels_last(module: nn.Module) -> None:
    """Lay every kernel out channels-last. `Module.to` cannot, where 2D and 3D kernels are mixed."""
    layouts = {4: torch.channels_last, 5: torch.channels_last_3d}
    for parameter in module.parameters():
        if parameter.ndim in layouts:
            parameter.data = parameter.data.to(memory_format=layouts[parameter.ndim])
