"""Weights as others save them: a `state_dict` in a PyTorch file, or bare tensors in a safetensors file."""

import warnings
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from lfsr_cli.errors import LfsrError, listing
from lfsr_cli.models.checkpoint import Checkpoint, read_safetensors
from lfsr_cli.models.interface import Provenance
from lfsr_cli.models.names import weights_digest

WRAPPERS = ("module.", "_orig_mod.")  # what DataParallel and torch.compile put before every key


def read_weights(path: Path) -> Checkpoint:
    """One of lfsr's checkpoints, or others' weights as one that names no architecture."""
    if not path.is_file():
        raise LfsrError(f"{path} is not a file. Check the path.")
    tensors, metadata = read_safetensors(path) if _is_safetensors(path) else (_read_pytorch(path), {})
    if "lfsr" in metadata:
        return Checkpoint.read(path)
    while wrapper := next((each for each in WRAPPERS if tensors and all(key.startswith(each) for key in tensors)), ""):
        tensors = {key.removeprefix(wrapper): tensor for key, tensor in tensors.items()}
    origin = {"imported_from": path.name, "sha256": weights_digest(str(path.resolve()))}
    return Checkpoint("", {}, Provenance(training=origin), tensors)


def _is_safetensors(path: Path) -> bool:
    with path.open("rb") as file:
        return path.suffix.lower() == ".safetensors" or file.read(9)[8:] == b"{"  # its header's length, then JSON


def _read_pytorch(path: Path) -> dict[str, Tensor]:
    try:
        with warnings.catch_warnings(action="ignore"):
            stored = torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:  # a damaged pickle can raise anything
        raise LfsrError(
            f"{path} is cut short, is not a PyTorch file, or holds objects that only running its code could restore. "
            "Copy it again, or save its state_dict alone."
        ) from error
    if _is_state_dict(stored):
        return stored
    found = {key: value for key, value in stored.items() if _is_state_dict(value)} if isinstance(stored, dict) else {}
    if "state_dict" in found or len(found) == 1:
        return found.get("state_dict") or next(iter(found.values()))
    held = f"several sets of tensors ({listing([*map(str, found)])})" if found else "no tensors by name"
    raise LfsrError(f"{path} holds {held}. Save one set at its top level, or under `state_dict`.")


def _is_state_dict(value: Any) -> bool:
    named = value.items() if isinstance(value, dict) else ()
    return bool(named) and all(isinstance(key, str) and torch.is_tensor(tensor) for key, tensor in named)
