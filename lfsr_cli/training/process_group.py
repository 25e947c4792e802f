"""The processes that train together: one, or those that `torchrun` starts."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass

import torch
from torch import distributed


@dataclass(frozen=True)
class ProcessGroup:
    device: torch.device
    rank: int = 0
    size: int = 1

    @property
    def leads(self) -> bool:
        """Whether this is the process that writes files and reports."""
        return self.rank == 0

    def mean(self, *values: float) -> list[float]:
        """Each value, averaged over the processes."""
        if self.size == 1:
            return list(values)
        totals = torch.tensor(values, device=self.device)
        distributed.all_reduce(totals)
        return (totals / self.size).tolist()


@contextmanager
def join_group(device: torch.device) -> Iterator[ProcessGroup]:
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        with torch.cuda.device(device) if device.type == "cuda" else nullcontext():  # graphs record on the current one
            yield ProcessGroup(device)
        return
    if device.type == "cuda":
        device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
        torch.cuda.set_device(device)
    distributed.init_process_group(distributed.get_default_backend_for_device(device))
    try:
        yield ProcessGroup(device, distributed.get_rank(), distributed.get_world_size())
    finally:
        distributed.destroy_process_group()
