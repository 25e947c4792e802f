"""From a name, a checkpoint or a researcher's factory to a model that is ready to run."""

import ast
import inspect
import re
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import torch
from torch import Tensor, nn

from lfsr_cli.errors import LfsrError
from lfsr_cli.models.checkpoint import Checkpoint, SizeGuard, check_fit
from lfsr_cli.models.interface import Model, Provenance
from lfsr_cli.models.names import ARCHITECTURES, BASELINES, BUILT_IN, FACTORY, checkpoint_path
from lfsr_cli.models.plain import PlainNetwork
from lfsr_cli.models.precision import use_channels_last
from lfsr_cli.models.state_dicts import read_weights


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
    """A model with fresh weights. A factory may give a plain `nn.Module`, if its name goes on to give the layout."""
    custom = FACTORY.fullmatch(architecture)
    if custom and custom["file"]:
        raise LfsrError(f"{architecture} names weights as well as a network. Give those as --start-from.")
    arguments, keywords = _literals(custom["arguments"] or "()") if custom else ([], {})
    model = construct(custom["factory"] if custom else architecture, BUILT_IN, *arguments, **keywords | settings)
    if isinstance(model, Model) and not (custom and custom["packing"]):
        use_channels_last(model)
        return model
    if isinstance(model, Model) or not isinstance(model, nn.Module):
        raise LfsrError(
            f"{architecture} gave a {type(model).__name__}. Return a plain nn.Module and give its layout, "
            "or an lfsr_cli.models.interface.Model and give none."
        )
    assert custom, "every architecture of the table is a Model"
    wrapped = _wrapped(model, custom["factory"], custom["packing"])
    wrapped.settings, wrapped.provenance = settings, Provenance()
    return wrapped


def _literals(arguments: str) -> tuple[list[Any], dict[str, Any]]:
    """Such as "(2, 7, width=64)". They are read, not run: they may come from a checkpoint."""
    try:
        call: Any = ast.parse(f"factory{arguments}", mode="eval").body
        return [*map(ast.literal_eval, call.args)], {each.arg: ast.literal_eval(each.value) for each in call.keywords}
    except (SyntaxError, ValueError, AttributeError) as error:
        raise LfsrError(
            f"the arguments {arguments} are not plain values. Give numbers, or text in quotes; "
            "for anything else, name a function that builds the network."
        ) from error


def _wrapped(network: nn.Module, name: str, packing: str) -> PlainNetwork:
    """`packing` is such as ",layout=mosaic,views=7x7"."""
    pairs = re.findall(r"(\w+)=([\w-]+)", packing)
    keywords: dict[str, Any] = {key: int(text) if re.fullmatch(r"-?[0-9]+", text) else text for key, text in pairs}
    if "layout" not in keywords:
        raise LfsrError(
            f"{name} is a plain nn.Module, so say how its tensors hold the views: "
            "add ,layout=mosaic or ,layout=macpi or ,layout=stack before any @FILE."
        )
    known = list(inspect.signature(PlainNetwork).parameters)[1:]
    if unknown := keywords.keys() - known:
        raise LfsrError(f"{min(unknown)}= is none of {', '.join(known)}. Put arguments of {name} in brackets after it.")
    return PlainNetwork(network, **keywords)


def build_stored_model(
    architecture: str, settings: Mapping[str, Any], tensors: Mapping[str, Tensor], source: Path
) -> Model:
    """The same from a file's settings, which may not ask for much more memory than its tensors fill."""
    with SizeGuard(tensors, source) if architecture in BUILT_IN else nullcontext():  # others' needs are unknown
        return build_model(architecture, **settings)


@torch.random.fork_rng(devices=[])  # layers draw initial weights, which would shift the caller's seeded sequence
def load_model(name: str | Path, **overrides: Any) -> Model:
    """A model by name, checkpoint file, "package.module:factory" or "package.module:factory@FILE"."""
    name = str(name)
    if name in BASELINES:
        return build_model(name, **overrides).eval()
    path, custom = checkpoint_path(name), FACTORY.fullmatch(name)
    if custom:
        return _restore_custom(path, custom, overrides) if custom["file"] else build_model(name, **overrides).eval()
    if not path.exists() and path.suffix != ".safetensors":
        raise LfsrError(
            f"there is no model or file called {name}. "
            f"Choose {', '.join(ARCHITECTURES)}, a checkpoint or package.module:factory."
        )
    checkpoint = Checkpoint.read(path)
    # A file is data: only the user may name code to be imported and called.
    if checkpoint.architecture not in BUILT_IN:
        raise LfsrError(
            f"{path} needs the code {checkpoint.architecture!r}, which a file may not start by itself. "
            f"If you trust that code, give --model package.module:factory@{path}."
        )
    return _restore(path, checkpoint, checkpoint.architecture, overrides)


def _restore_custom(path: Path, named: re.Match[str], overrides: Mapping[str, Any]) -> Model:
    """The code is what the user names. A checkpoint supplies the arguments and packing that the name leaves out."""
    checkpoint = read_weights(path)
    stored = FACTORY.fullmatch(checkpoint.architecture) or named
    arguments = named["arguments"] or stored["arguments"] or ""
    return _restore(path, checkpoint, named["factory"] + arguments + stored["packing"] + named["packing"], overrides)


def _restore(path: Path, checkpoint: Checkpoint, architecture: str, overrides: Mapping[str, Any]) -> Model:
    model = build_stored_model(architecture, {**checkpoint.settings, **overrides}, checkpoint.tensors, path)
    check_fit(model, checkpoint.tensors, path)
    model.load_state_dict(checkpoint.tensors)
    model.provenance = checkpoint.provenance
    return model.eval()
