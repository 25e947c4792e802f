"""The file from which a run resumes."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
from torch import Tensor

from lfsr_cli.models.checkpoint import damaged_metadata, load_tensors, save_tensors

STATE = "state.safetensors"
KIND = "training state"


class Metadata(msgspec.Struct, frozen=True):
    identity: dict[str, Any]  # what a resumed run must share with this one
    step: int
    earlier: list[dict[str, Any]]  # the provenance of the runs whose weights this one started from
    scores: dict[str, float]
    wall_seconds: float
    cpu_seconds: float
    scaler: dict[str, Any]
    settings: dict[str, Any] = {}  # that the model was built with; its defaults may have changed since
    machine: dict[str, Any] = {}  # that took the last step; another may score the weights


@dataclass(frozen=True)
class State:
    path: Path
    tensors: dict[str, Tensor]  # the weights, their average and the optimiser's moments
    metadata: Metadata

    @classmethod
    def read(cls, folder: Path) -> "State | None":
        """None if no run has begun in the folder."""
        if not (path := folder / STATE).exists():
            return None
        tensors, fields = load_tensors(path, KIND)
        try:
            return cls(path, tensors, msgspec.convert(fields, Metadata))
        except msgspec.ValidationError as error:
            raise damaged_metadata(path) from error

    def write(self) -> None:
        save_tensors(self.path, KIND, self.tensors, msgspec.structs.asdict(self.metadata))
