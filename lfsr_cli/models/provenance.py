"""What a checkpoint's metadata says of its training, in words."""

from lfsr_cli.models.grid_network import GridNetwork
from lfsr_cli.models.interface import Model, Provenance


def total(provenance: Provenance, key: str) -> float:
    """A figure of the training, summed over the run and those that it started from."""
    runs = [provenance.training, *(stage["training"] for stage in provenance.training.get("earlier", []))]
    return sum(run.get(key, 0) for run in runs)


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 3 * 3600 else f"{seconds / 3600:.1f} h"


def training_summary(provenance: Provenance) -> str:
    """Such as "7,000 steps, 18 min of CPU time"."""
    if "steps" not in provenance.training:
        return "imported" if "imported_from" in provenance.training else "untrained"
    steps = f"{total(provenance, 'steps'):,.0f} steps"
    if provenance.training.get("device") == "cpu":
        return f"{steps}, {duration(total(provenance, 'cpu_seconds'))} of CPU time"
    return f"{steps}, {duration(total(provenance, 'wall_seconds'))} on {provenance.training.get('processes', 1)} GPU"


def score_summary(provenance: Provenance) -> str:
    return ", ".join(f"{scene} {psnr:.2f} dB" for scene, psnr in provenance.scores.items())


def notice(model: Model) -> str | None:
    """A line for whoever runs a paper's network with weights from a CPU, or any network with none."""
    provenance, name = model.provenance, type(model).__name__
    if not provenance.training and any(True for _ in model.parameters()):
        return f"note: {name} has no trained weights. Give them as --model package.module:factory@FILE."
    if not isinstance(model, GridNetwork) or provenance.training.get("device") != "cpu":
        return None
    scores = f" ({score_summary(provenance)})" if provenance.scores else ""
    return (
        f"note: these {name.lower()} weights had {training_summary(provenance)}{scores}, far less than the paper's. "
        "For better ones see `lfsr weights import` and `lfsr train`."
    )
