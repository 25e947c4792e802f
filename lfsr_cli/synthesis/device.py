"""Choosing a device, and moving pixels to and from it without stalling it."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from lfsr_cli.errors import LfsrError


def pick_device(name: str | torch.device = "auto") -> torch.device:
    """The device named, or for "auto" a GPU if there is one."""
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    count = torch.cuda.device_count()
    usable = ["cpu", *["cuda"][:count], *(f"cuda:{index}" for index in range(count))]
    if str(name) in usable:
        return torch.device(name)
    if str(name).startswith("cuda") and not count:
        raise LfsrError("torch finds no CUDA GPU here. Use --device cpu, or install a CUDA build of torch.")
    raise LfsrError(f"there is no device '{name}'. Choose auto, {', '.join(usable)}.")


def synchronise(device: torch.device) -> None:
    """Wait for all the work that is queued on the device."""
    torch.get_device_module(device).synchronize(device)


def to_device(tensor: Tensor, device: torch.device) -> Tensor:
    """Only a copy from pinned memory joins a GPU's queue: any other first waits for the work that is in it."""
    pinned = tensor.pin_memory() if tensor.is_cpu and device.type == "cuda" else tensor
    return pinned.to(device, non_blocking=device.type == "cuda")


def upload(values: NDArray[Any], device: torch.device) -> Tensor:
    # torch takes neither read-only arrays nor negative strides.
    return to_device(torch.from_numpy(np.require(values, requirements=["C", "W"])), device)


class Download:
    """Tensors on their way to the host. From a GPU they go to pinned memory, behind the work that is queued."""

    def __init__(self, *tensors: Tensor) -> None:
        backend = torch.get_device_module(tensors[0].device)
        self._copies = [tensor.to("cpu", non_blocking=True) for tensor in tensors]
        self._arrived = backend.Event()
        self._arrived.record(backend.current_stream(tensors[0].device))

    def wait(self) -> list[NDArray[Any]]:
        self._arrived.synchronize()
        return [copy.numpy() for copy in self._copies]
