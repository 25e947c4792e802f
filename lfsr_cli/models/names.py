"""What a model's name stands for. No torch, so a batch can tell which scenes are done without loading a model."""

import hashlib
import re
from pathlib import Path

ARCHITECTURES = {
    "sweep": "lfsr_cli.models.sweep:Sweep",
    "qeg": "lfsr_cli.models.qeg:Qeg",
    "multirep": "lfsr_cli.models.multirep:Multirep",
    "flow": "lfsr_cli.models.flow:Flow",
    "blend": "lfsr_cli.models.blend:Blend",
}
BUILT_IN = ARCHITECTURES | {"sweep2": "lfsr_cli.models.sweep2:Sweep2"}  # which comes only as a part of sweep
BASELINES = ("flow", "blend")  # these have no weights
FIXED_GRID = ("qeg", "multirep")
# As in model:Net(2, 7),layout=mosaic@weights.pth, where all after Net may be left out.
FACTORY = re.compile(r"(?P<factory>[\w.]+:\w+)(?P<arguments>\(.*?\))?(?P<packing>(, ?\w+=[\w-]+)*)(@(?P<file>.+))?")


def shipped_weights(name: str) -> Path:
    """A wheel carries the weights inside the package; a checkout has them beside it."""
    package = Path(__file__).parents[1]
    folder = package / "weights" if (package / "weights").is_dir() else package.parent / "weights"
    return folder / f"{name}.safetensors"


def checkpoint_path(name: str) -> Path:
    """The file named, or the one that comes with the model named."""
    if name in ARCHITECTURES:
        return shipped_weights(name)
    custom = FACTORY.fullmatch(name)
    return Path(custom["file"] if custom and custom["file"] else name).expanduser()


def weights_digest(name: str) -> str | None:
    """The SHA-256 of a model's checkpoint, if it has one."""
    if not (path := checkpoint_path(name)).is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
