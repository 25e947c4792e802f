"""Turning others' weights, such as the Qeg authors' .pth.tar, into a checkpoint."""

import warnings
from pathlib import Path

import torch
from torch import Tensor

from lfsr_cli.errors import LfsrError
from lfsr_cli.models.checkpoint import Checkpoint, check_fit, read_safetensors
from lfsr_cli.models.interface import Provenance
from lfsr_cli.models.names import ARCHITECTURES, BASELINES, weights_digest
from lfsr_cli.models.registry import build_model


def import_weights(path: Path) -> Checkpoint:
    """The file's tensors, as a checkpoint of the architecture whose keys they have."""
    if not path.is_file():
        raise LfsrError(f"{path} is not a file. Check the path.")
    stored = read_safetensors(path)[0] if path.suffix.lower() == ".safetensors" else _read_pickled(path)
    tensors = {name.removeprefix("module."): tensor for name, tensor in stored.items()}
    models = {name: build_model(name) for name in ARCHITECTURES if name not in BASELINES}
    shared_keys = {name: len(model.state_dict().keys() & tensors) for name, model in models.items()}
    architecture = max(models, key=lambda name: shared_keys[name])
    if not shared_keys[architecture]:
        raise LfsrError(f"{path} has the keys of no network that lfsr knows. Import weights of {', '.join(models)}.")
    model = models[architecture]
    check_fit(model, tensors, path)
    model.load_state_dict(tensors)
    model.provenance = Provenance(training={"imported_from": path.name, "sha256": weights_digest(str(path.resolve()))})
    return Checkpoint.of(model, architecture)


def _read_pickled(path: Path) -> dict[str, Tensor]:
    try:
        with warnings.catch_warnings(action="ignore"):
            stored = torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:  # a damaged pickle can raise anything
        raise LfsrError(
            f"{path} is cut short, is not a PyTorch file, or holds objects that only running its code could restore. "
            "Copy it again, or save its state_dict alone."
        ) from error
    tensors = stored.get("state_dict", stored) if isinstance(stored, dict) else None
    if not isinstance(tensors, dict) or not all(isinstance(k, str) and torch.is_tensor(v) for k, v in tensors.items()):
        raise LfsrError(f"{path} holds no tensors by name. Save them at its top level, or under `state_dict`.")
    return tensors
