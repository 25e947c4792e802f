"""From a name, a checkpoint or a researcher's factory to a model that is ready to run."""

import inspect
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from torch import Tensor

from lfsr_cli.errors import LfsrError
from lfsr_cli.models.checkpoint import Checkpoint, SizeGuard, check_fit
from lfsr_cli.models.interface import Model
from lfsr_cli.models.names import ARCHITECTURES, BASELINES, FACTORY, checkpoint_path
from lfsr_cli.models.precision import use_channels_last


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


def build_stored_model(
    architecture: str, settings: Mapping[str, Any], tensors: Mapping[str, Tensor], source: Path
) -> Model:
    """The same from a file's settings, which may not ask for much more memory than its tensors fill."""
    with SizeGuard(tensors, source) if architecture in ARCHITECTURES else nullcontext():  # others' needs are unknown
        return build_model(architecture, **settings)


def load_model(name: str | Path, **overrides: Any) -> Model:
    """A model by name, checkpoint file, "package.module:factory" or "package.module:factory@FILE"."""
    name = str(name)
    if name in BASELINES:
        return build_model(name, **overrides).eval()
    path, custom = checkpoint_path(name), FACTORY.fullmatch(name)
    if custom:
        return _restore(path, custom["factory"], overrides) if custom["file"] else build_model(name, **overrides).eval()
    if not path.exists() and path.suffix != ".safetensors":
        raise LfsrError(
            f"there is no model or file called {name}. "
            f"Choose {', '.join(ARCHITECTURES)}, a checkpoint or package.module:factory."
        )
    return _restore(path, None, overrides)


def _restore(path: Path, factory: str | None, overrides: Mapping[str, Any]) -> Model:
    checkpoint = Checkpoint.read(path)
    # A file is data: only the user may name code to be imported and called.
    if factory is None and checkpoint.architecture not in ARCHITECTURES:
        raise LfsrError(
            f"{path} needs the code {checkpoint.architecture!r}, which a file may not start by itself. "
            f"If you trust that code, give --model package.module:factory@{path}."
        )
    settings = {**checkpoint.settings, **overrides}
    model = build_stored_model(factory or checkpoint.architecture, settings, checkpoint.tensors, path)
    check_fit(model, checkpoint.tensors, path)
    model.load_state_dict(checkpoint.tensors)
    model.provenance = checkpoint.provenance
    return model.eval()
