"""Checkpoints: one safetensors file whose metadata says what it is and how it was trained."""

import json
import zlib
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import msgspec
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor
from torch.overrides import TorchFunctionMode

from lfsr_cli.errors import LfsrError
from lfsr_cli.formats import save_file
from lfsr_cli.models.interface import Model, Provenance
from lfsr_cli.models.migrations import upgraded
from lfsr_cli.models.plain import class_name

FORMAT_VERSION = 4
ALLOCATORS = {torch.empty, torch.zeros, torch.ones, torch.full, torch.rand, torch.randn}
SPARE_NUMBERS = 2**24  # for tables and scratch tensors, and so that a near miss gets `check_fit`'s exact message
TENSOR_COST = 2**12  # in numbers, so that countless tiny layers run out too


def read_safetensors(path: Path) -> tuple[dict[str, Tensor], dict[str, str]]:
    """Any safetensors file's tensors and metadata."""
    if not path.is_file():
        raise LfsrError(f"{path} is not a file. Check the path.")
    try:
        with safe_open(path, "pt") as file:
            return {name: file.get_tensor(name) for name in file.keys()}, file.metadata() or {}  # noqa: SIM118
    except (SafetensorError, OSError) as error:
        raise LfsrError(
            f"{path} is not a whole safetensors file ({error}). Copy it again, "
            "or convert a .pth.tar with `lfsr weights import`."
        ) from error


def damaged_metadata(path: Path) -> LfsrError:
    return LfsrError(f"{path} has damaged metadata. Copy it again.")


def checksum(tensors: Mapping[str, Tensor]) -> str:
    """safetensors has none, and a file whose download left a run of zeros would load and draw wrong pictures."""
    return str(
        zlib.crc32(b"".join(tensors[name].flatten().view(torch.uint8).numpy().tobytes() for name in sorted(tensors)))
    )


def save_tensors(
    path: Path, kind: str, tensors: Mapping[str, Tensor], fields: Mapping[str, Any], overwrite: bool = True
) -> None:
    """Atomically write tensors, and fields as JSON, marked as a versioned file of this kind."""
    metadata = {name: json.dumps(value) for name, value in fields.items()}
    packed = {name: t.detach().to("cpu", copy=True).contiguous() for name, t in tensors.items()}
    metadata |= {"lfsr": kind, "format_version": str(FORMAT_VERSION), "crc32": checksum(packed)}
    save_file(path, save(packed, metadata), overwrite=overwrite)


def load_tensors(path: Path, kind: str) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """The tensors and fields that `save_tensors` wrote, in this release or an earlier one."""
    tensors, metadata = read_safetensors(path)
    if (found := metadata.pop("lfsr", None)) is None:
        raise LfsrError(f"{path} is not an lfsr {kind}. Convert others' weights with `lfsr weights import`.")
    if found != kind:
        raise LfsrError(f"{path} is a {found}, not a {kind}. A run's checkpoint is its model.safetensors.")
    if (version := metadata.pop("format_version", "")) not in map(str, range(1, FORMAT_VERSION + 1)):
        raise LfsrError(f"{path} has format version {version}; this lfsr reads up to {FORMAT_VERSION}. Upgrade lfsr.")
    if metadata.pop("crc32", None) not in (None, checksum(tensors)):
        raise LfsrError(f"{path} is damaged: its tensors do not match their checksum. Copy it again.")
    try:
        return upgraded(tensors, {name: json.loads(value) for name, value in metadata.items()}, int(version))
    except (ValueError, TypeError) as error:
        raise damaged_metadata(path) from error


@dataclass
class Checkpoint:
    architecture: str  # a name in the registry, or "package.module:factory"
    settings: dict[str, Any]
    provenance: Provenance
    tensors: dict[str, Tensor]

    @classmethod
    def of(cls, model: Model, architecture: str) -> "Checkpoint":
        return cls(architecture, model.settings, model.provenance, dict(model.state_dict()))

    @classmethod
    def read(cls, path: Path) -> "Checkpoint":
        tensors, fields = load_tensors(path, "checkpoint")
        try:
            provenance = msgspec.convert(fields["provenance"], Provenance)
            return cls(str(fields["architecture"]), dict(fields["settings"]), provenance, tensors)
        except (KeyError, TypeError, ValueError) as error:
            raise damaged_metadata(path) from error

    @property
    def parameters(self) -> int:
        return sum(tensor.numel() for tensor in self.tensors.values())

    def write(self, path: Path, dtype: torch.dtype = torch.float32, *, overwrite: bool = True) -> None:
        tensors = {name: t.to(dtype) if t.is_floating_point() else t for name, t in self.tensors.items()}
        fields = {"architecture": self.architecture, "settings": self.settings, "provenance": asdict(self.provenance)}
        save_tensors(path, "checkpoint", tensors, fields, overwrite)


class SizeGuard(TorchFunctionMode):
    """While a model is built from a file's settings, refuse to allocate much more than the file's tensors hold."""

    def __init__(self, tensors: Mapping[str, Tensor], source: Path) -> None:
        self.source = source
        self.left = SPARE_NUMBERS + 2 * sum(tensor.numel() + TENSOR_COST for tensor in tensors.values())

    def __torch_function__(self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if func in ALLOCATORS:
            shape = [kwargs["size"]] if "size" in kwargs else args[:1] if func is torch.full else args
            self.left -= torch.empty(*shape, device="meta").numel() + TENSOR_COST
            if self.left < 0:
                raise LfsrError(f"{self.source} declares a far larger network than its tensors fill. Copy it again.")
        return func(*args, **kwargs)


def check_fit(model: Model, tensors: Mapping[str, Tensor], source: Path) -> None:
    """Refuse tensors that are not exactly the model's, or not finite."""
    expected, name = model.state_dict(), class_name(model)
    for problem, keys in ("lacks", expected.keys() - tensors), ("has the unknown", tensors.keys() - expected):
        if keys:
            others = f" and {len(keys) - 1} more" if len(keys) > 1 else ""
            raise LfsrError(f"{source} {problem} tensor {min(keys)}{others}. Use a checkpoint of {name}.")
    for key, tensor in tensors.items():
        if tensor.shape != expected[key].shape:
            raise LfsrError(
                f"{source} has {key} of shape {tuple(tensor.shape)}, but {name} needs "
                f"{tuple(expected[key].shape)}. Use a checkpoint of the same size of network."
            )
        if not tensor.isfinite().all():
            raise LfsrError(f"{source} has NaN or infinity in {key}. Use a checkpoint from before training diverged.")
