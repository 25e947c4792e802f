"""Choosing a device, and moving pixels to and from it without stalling it."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor

from lfsr_cli.errors import LfsrError
from lfsr_cli.progress import Note, ignore

# Only CUDA's own allocator raises an error of a type of its own.
LACK_OF_MEMORY = "out of memory", "_ALLOC_FAILED", "DefaultCPUAllocator"


def pick_device(name: str | torch.device = "auto", note: Note = ignore) -> torch.device:
    """The device named, or for "auto" a CUDA GPU if there is one that works."""
    if name == "auto":
        if not torch.cuda.is_available():
            return torch.device("cpu")
        if fault := _fault_of(torch.device("cuda")):
            note(f"running on the CPU, since {fault}.")
        return torch.device("cpu" if fault else "cuda")
    count = torch.cuda.device_count()
    usable = ["cpu", *["cuda"][:count], *(f"cuda:{index}" for index in range(count))]
    usable += ["mps", "mps:0"] * torch.mps.is_available()
    if str(name) not in usable:
        if str(name).startswith("cuda") and not count:
            raise LfsrError("torch finds no CUDA GPU here. Use --device cpu, or install a CUDA build of torch.")
        raise LfsrError(f"there is no device '{name}'. Choose auto, {', '.join(usable)}.")
    if str(name) != "cpu" and (fault := _fault_of(torch.device(name))):
        raise LfsrError(f"{fault}. Use --device cpu, or install a torch that supports this GPU.")
    return torch.device(name)


def _fault_of(device: torch.device) -> str | None:
    """torch lists a GPU even where it has no kernels for it, or lacks the sampling that every warp needs."""
    try:
        with warnings.catch_warnings(action="ignore"):  # torch's own runs to many lines
            _probe(device)
    except RuntimeError as error:
        return f"torch {torch.__version__} cannot run on {device} ({str(error).strip().splitlines()[0]})"
    return None


@cache
def _probe(device: torch.device) -> None:
    ones = torch.ones(1, 2, 2, 2, device=device)
    F.grid_sample(F.conv2d(ones, ones), ones, "bicubic", "border", align_corners=False).cpu()


def lacks_memory(error: RuntimeError) -> bool:
    return isinstance(error, torch.OutOfMemoryError) or any(sign in str(error) for sign in LACK_OF_MEMORY)


@contextmanager
def memory_error(what: str, remedy: str) -> Iterator[None]:
    """Within this, a lack of memory for `what` is a message, and no traceback."""
    try:
        yield
    except RuntimeError as error:
        if not lacks_memory(error):
            raise
        on_gpu = "DefaultCPUAllocator" not in str(error)
        raise LfsrError(
            f"there is not enough {'GPU ' * on_gpu}memory for {what}. {remedy}{', or use --device cpu' * on_gpu}."
        ) from error


def synchronise(device: torch.device) -> None:
    """Wait for all the work that is queued on the device."""
    if device.type != "cpu":
        torch.accelerator.synchronize(device)


def to_device(tensor: Tensor, device: torch.device) -> Tensor:
    """Only a copy from pinned memory joins a GPU's queue: any other first waits for the work that is in it."""
    pinned = tensor.pin_memory() if tensor.is_cpu and device.type == "cuda" else tensor
    return pinned.to(device, non_blocking=device.type == "cuda")


def upload(values: NDArray[Any], device: torch.device) -> Tensor:
    # torch takes neither read-only arrays nor negative strides.
    return to_device(torch.from_numpy(np.require(values, requirements=["C", "W"])), device)


class Download:
    """Tensors on their way to the host. With CUDA they go to pinned memory, beside the work that is queued later."""

    def __init__(self, *tensors: Tensor) -> None:
        self._tensors, self._arrived = tensors, None  # while they are held, no later work can take their memory
        if tensors[0].is_cuda:
            stream = _copying_stream(tensors[0].device)
            stream.wait_stream(torch.cuda.current_stream(tensors[0].device))
            with torch.cuda.stream(stream):
                self._copies = [tensor.to("cpu", non_blocking=True) for tensor in tensors]
            self._arrived = stream.record_event()
        else:
            self._copies = [tensor.cpu() for tensor in tensors]

    def wait(self) -> list[NDArray[Any]]:
        if self._arrived is not None:
            self._arrived.synchronize()
        self._tensors = ()
        return [copy.numpy() for copy in self._copies]


@cache
def _copying_stream(device: torch.device) -> torch.cuda.Stream:
    return torch.cuda.Stream(device)
