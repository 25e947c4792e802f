"""From a name, a checkpoint or a researcher's factory to a model that is ready to run."""

import inspect
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from lfsr_cli.errors import LfsrError
from lfsr_cli.models.checkpoint import Checkpoint, check_fit
from lfsr_cli.models.interface import Model
from lfsr_cli.models.precision import use_channels_last

ARCHITECTURES = {
    "sweep": "lfsr_cli.models.sweep:Sweep",
    "qeg": "lfsr_cli.models.qeg:Qeg",
    "multirep": "lfsr_cli.models.multirep:Multirep",
    "flow": "lfsr_cli.models.flow:Flow",
    "blend": "lfsr_cli.models.blend:Blend",
}
BASELINES = ("flow", "blend")  # these have no weights
FACTORY = re.compile(r"(?P<factory>[\w.]+:\w+)(@(?P<file>.+))?")


def shipped_weights(name: str) -> Path:
    """A wheel carries the weights inside the package; a checkout has them beside it."""
    package = Path(__file__).parents[1]
    folder = package / "weights" if (package / "weights").is_dir() else package.parent / "weights"
    return folder / f"{name}.safetensors"


def checkpoint_path(name: str) -> Path:
    """The file named, or the one that comes with the model named."""
    return shipped_weights(name) if name in ARCHITECTURES else Path(name)


def construct(name: str, table: Mapping[str, str], /, *arguments: Any, **settings: Any) -> Any:
    """Call an entry of a table of lazy names, or a "package.module:factory"."""
    if name not in table and not FACTORY.fullmatch(name):
        raise LfsrError(f"{name!r} is unknown. Choose {', '.join(table)}, or give package.module:factory.")
    try:
        factory: Callable[..., Any] = resolve_name(table.get(name, name))
    except (ImportError, AttributeError, ValueError) as error:
        raise LfsrError(f"cannot import {name} ({error}). Install it, or add its folder to PYTHONPATH.") from error
    try:
        inspect.signature(factory).bind(*arguments, **settings)
    except TypeError as error:
        raise LfsrError(f"{name} does not take these settings ({error}). Correct them.") from error
    try:
        return factory(*arguments, **settings)
    except (TypeError, ValueError, RuntimeError) as error:
        if name not in table:
            raise  # a researcher wants the traceback of their own code
        raise LfsrError(
            f"{name} cannot be built with {settings} ({str(error).splitlines()[0]}). Correct them."
        ) from error


def build_model(architecture: str, **settings: Any) -> Model:
    """A model with fresh weights."""
    model = construct(architecture, ARCHITECTURES, **settings)
    if not isinstance(model, Model):
        raise LfsrError(f"{architecture} gave a {type(model).__name__}. Return an lfsr_cli.models.interface.Model.")
    use_channels_last(model)
    return model


def load_model(name: str | Path, **overrides: Any) -> Model:
    """A model by name, checkpoint file, "package.module:factory" or "package.module:factory@FILE"."""
    name = str(name)
    if name in BASELINES:
        return build_model(name, **overrides).eval()
    if name in ARCHITECTURES:
        return _restore(shipped_weights(name), None, overrides)
    if Path(name).exists() or (Path(name).suffix == ".safetensors" and not FACTORY.fullmatch(name)):
        return _restore(Path(name), None, overrides)
    if not (custom := FACTORY.fullmatch(name)):
        raise LfsrError(
            f"there is no model or file called {name}. "
            f"Choose {', '.join(ARCHITECTURES)}, a checkpoint or package.module:factory."
        )
    if custom["file"]:
        return _restore(Path(custom["file"]), custom["factory"], overrides)
    return build_model(name, **overrides).eval()


def _restore(path: Path, factory: str | None, overrides: Mapping[str, Any]) -> Model:
    checkpoint = Checkpoint.read(path)
    # A file is data: only the user may name code to be imported and called.
    if factory is None and checkpoint.architecture not in ARCHITECTURES:
        raise LfsrError(
            f"{path} needs the code {checkpoint.architecture!r}, which a file may not start by itself. "
            f"If you trust that code, give --model package.module:factory@{path}."
        )
    model = build_model(factory or checkpoint.architecture, **{**checkpoint.settings, **overrides})
    check_fit(model, checkpoint.tensors, path)
    model.load_state_dict(checkpoint.tensors)
    model.provenance = checkpoint.provenance
    return model.eval()
