"""Turning others' weights, such as the Qeg authors' .pth.tar, into a checkpoint."""

from pathlib import Path

from lfsr_cli.errors import LfsrError
from lfsr_cli.models.checkpoint import Checkpoint, check_fit
from lfsr_cli.models.names import ARCHITECTURES, BASELINES
from lfsr_cli.models.registry import build_model
from lfsr_cli.models.state_dicts import read_weights


def import_weights(path: Path) -> Checkpoint:
    """The file's tensors, as a checkpoint of the architecture whose keys they have."""
    theirs = read_weights(path)
    tensors = theirs.tensors
    models = {name: build_model(name) for name in ARCHITECTURES if name not in BASELINES}
    shared_keys = {name: len(model.state_dict().keys() & tensors) for name, model in models.items()}
    architecture = max(models, key=lambda name: shared_keys[name])
    if not shared_keys[architecture]:
        raise LfsrError(
            f"{path} has the keys of no network that lfsr knows. Import weights of {', '.join(models)}; "
            f"run your own as --model package.module:Class,layout=mosaic@{path}."
        )
    model = models[architecture]
    check_fit(model, tensors, path)
    model.load_state_dict(tensors)
    model.provenance = theirs.provenance
    return Checkpoint.of(model, architecture)
