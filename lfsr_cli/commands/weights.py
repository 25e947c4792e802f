"""`lfsr weights`"""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from lfsr_cli.commands.flags import Json
from lfsr_cli.commands.printing import note, print_json, print_table, say
from lfsr_cli.errors import LfsrError

if TYPE_CHECKING:
    from lfsr_cli.models.checkpoint import Checkpoint

weights = typer.Typer(no_args_is_help=True, help="List, inspect and import checkpoints.")


@weights.command("list")
def list_shipped(as_json: Json = False) -> None:
    """List the checkpoints that come with lfsr."""
    from lfsr_cli.models.checkpoint import Checkpoint
    from lfsr_cli.models.names import ARCHITECTURES, shipped_weights
    from lfsr_cli.models.provenance import score_summary, training_summary

    shipped = {path: Checkpoint.read(path) for path in map(shipped_weights, ARCHITECTURES) if path.exists()}
    if as_json:
        print_json({"weights": [_document(path, checkpoint) for path, checkpoint in shipped.items()]})
        return
    rows = [
        [one.architecture, training_summary(one.provenance), score_summary(one.provenance), f"{one.parameters:,}"]
        for one in shipped.values()
    ]
    print_table(["model", "training", "Y PSNR", "parameters"], rows, text_columns=3)


@weights.command()
def show(
    file: Annotated[str, typer.Argument(help="A checkpoint, or the name of a model that comes with one.")],
    as_json: Json = False,
) -> None:
    """Say what a checkpoint is, how it was trained and what it scores."""
    from lfsr_cli.models.checkpoint import Checkpoint
    from lfsr_cli.models.names import checkpoint_path
    from lfsr_cli.models.provenance import caveat, score_summary, training_summary

    path = checkpoint_path(file)
    checkpoint = Checkpoint.read(path)
    if as_json:
        print_json(_document(path, checkpoint))
        return
    provenance = checkpoint.provenance
    lines = {
        "file": path,
        "architecture": checkpoint.architecture,
        "settings": json.dumps(checkpoint.settings),
        "parameters": f"{checkpoint.parameters:,}",
        "recipe": provenance.recipe.get("name"),
        "training": training_summary(provenance),
        "data": "; ".join(provenance.data),
        "Y PSNR": score_summary(provenance) or "not measured; run `lfsr eval`",
        "note": caveat(checkpoint.architecture, provenance),
    }
    for label, value in lines.items():
        if value:
            say(f"{label:<14}{value}")


@weights.command("import")
def import_theirs(
    theirs: Annotated[Path, typer.Argument(help="A .pth.tar, or a safetensors file of bare tensors.")],
    out: Annotated[Path, typer.Argument(help="The checkpoint to write: NAME.safetensors.")],
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace OUT if it exists.")] = False,
) -> None:
    """Convert others' weights, such as the Qeg authors', to a checkpoint."""
    if out.suffix.lower() != ".safetensors":
        raise LfsrError(f"{out} would be a safetensors file. Give it the suffix .safetensors.")

    from lfsr_cli.formats import check_file_destination
    from lfsr_cli.models.importing import import_weights

    check_file_destination(out, overwrite=overwrite, source=theirs)
    checkpoint = import_weights(theirs)
    checkpoint.write(out, overwrite=overwrite)
    note(f"Imported {checkpoint.architecture}, {checkpoint.parameters:,} parameters. Run it with --model {out}.")


def _document(path: Path, checkpoint: "Checkpoint") -> dict[str, Any]:
    head = {"file": path, "architecture": checkpoint.architecture, "settings": checkpoint.settings}
    return head | {"parameters": checkpoint.parameters} | asdict(checkpoint.provenance)
