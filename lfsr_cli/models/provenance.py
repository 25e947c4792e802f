"""What a checkpoint's metadata says of its training, in words."""

from lfsr_cli.models.interface import Model, Provenance
from lfsr_cli.models.plain import class_name

BETTER_WEIGHTS = {
    "qeg": "Bring the authors' with `lfsr weights import`, or run `lfsr train qeg-real` on a GPU.",
    "multirep": "For better ones, run `lfsr train multirep-real` on a GPU.",
}


def total(provenance: Provenance, key: str) -> float:
    """A figure of the training, summed over the run and those that it started from."""
    runs = [provenance.training, *(stage["training"] for stage in provenance.training.get("earlier", []))]
    return sum(run.get(key, 0) for run in runs)


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 3 * 3600 else f"{seconds / 3600:.1f} h"


def imported_from(provenance: Provenance) -> str | None:
    """The file of others' weights from which the training began, if there is one."""
    earlier = provenance.training.get("earlier")
    return (earlier[0]["training"] if earlier else provenance.training).get("imported_from")


def training_summary(provenance: Provenance) -> str:
    """Such as "7,000 steps, 18 min of CPU time"."""
    training, origin = provenance.training, imported_from(provenance)
    parts = [f"imported from {origin}"] if origin else []
    if "steps" in training:
        parts.append(f"{total(provenance, 'steps'):,.0f} steps")
        if training["device"] == "cpu":
            parts.append(f"{duration(total(provenance, 'cpu_seconds'))} of CPU time")
        else:
            parts.append(f"{duration(total(provenance, 'wall_seconds'))} on {training['processes']} GPU")
    return ", ".join(parts) or "none"


def score_summary(provenance: Provenance) -> str:
    return ", ".join(f"{scene} {psnr:.2f} dB" for scene, psnr in provenance.scores.items())


def caveat(architecture: str, provenance: Provenance) -> str | None:
    """What to know of a paper's network whose weights come from a CPU alone."""
    if architecture not in BETTER_WEIGHTS or provenance.training.get("device") != "cpu" or imported_from(provenance):
        return None
    return f"That is far less training than the paper's. {BETTER_WEIGHTS[architecture]}"


def notice(model: Model) -> str | None:
    """One line for whoever runs weights that are weak or missing."""
    provenance, name = model.provenance, class_name(model)
    if not provenance.training and list(model.parameters()):
        return f"{name} is untrained. Give its checkpoint as --model package.module:factory@FILE."
    if not (advice := caveat(name.lower(), provenance)):
        return None
    scores = list(provenance.scores.values())
    scored = f", and average {sum(scores) / len(scores):.1f} dB on {', '.join(provenance.scores)}" if scores else ""
    return f"These {name.lower()} weights had {training_summary(provenance)}{scored}. {advice}"
