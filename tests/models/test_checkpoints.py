"""Checkpoints, importing others' weights, and loading a model by name."""

import os
from pathlib import Path

import pytest
import torch
from safetensors.torch import save_file

from lfsr_cli.errors import LfsrError
from lfsr_cli.models.checkpoint import Checkpoint
from lfsr_cli.models.interface import Provenance
from lfsr_cli.models.provenance import notice
from lfsr_cli.models.registry import build_model, load_model

TRAINED = {"steps": 300, "cpu_seconds": 600.0, "wall_seconds": 900.0, "device": "cpu", "processes": 1}


@pytest.fixture
def checkpoint() -> Checkpoint:
    model = build_model("multirep", width=4, refinement=False)
    earlier = [{"training": TRAINED, "data": []}]
    model.provenance = Provenance({"name": "mine"}, ["kitchen"], TRAINED | {"earlier": earlier}, {"garden": 31.25})
    return Checkpoint.of(model, "multirep")


@pytest.fixture(scope="module")
def theirs() -> dict[str, torch.Tensor]:
    return dict(build_model("qeg").state_dict())


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16])
def test_a_checkpoint_brings_back_its_network(checkpoint, tmp_path, dtype):
    checkpoint.write(tmp_path / "model.safetensors", dtype)
    model = load_model(tmp_path / "model.safetensors")
    assert (model.settings, model.provenance, model.training) == (checkpoint.settings, checkpoint.provenance, False)
    assert all(torch.equal(t, checkpoint.tensors[name].to(dtype).float()) for name, t in model.state_dict().items())


def test_show_and_the_notice_give_the_whole_training_and_the_scores(lfsr, checkpoint, tmp_path):
    path = tmp_path / "model.safetensors"
    checkpoint.write(path)
    for text in lfsr("weights", "show", path).stdout, notice(load_model(path)):
        assert all(part in text for part in ("600 steps", "20 min of CPU time", "garden", "31.2", "lfsr train"))
    assert lfsr("weights", "show", path, "--json").json()["data"] == ["kitchen"]
    assert notice(load_model("blend")) is None


@pytest.mark.parametrize("width", [2000, 10**7])
def test_a_small_file_that_declares_a_huge_network_is_refused_before_it_is_built(checkpoint, tmp_path, width):
    checkpoint.settings["width"] = width
    checkpoint.write(tmp_path / "model.safetensors")
    with pytest.raises(LfsrError, match=r"model\.safetensors declares a far larger network"):
        load_model(tmp_path / "model.safetensors")


def test_list_names_the_shipped_checkpoints(lfsr):
    shipped = lfsr("weights", "list", "--json").json()["weights"]
    assert [entry["architecture"] for entry in shipped] == ["sweep", "qeg", "multirep"]
    assert all(entry["training"]["steps"] > 0 for entry in shipped)
    assert "2,647,572" in lfsr("weights", "list").stdout


def test_a_checkpoint_that_ends_in_zeros_is_refused(checkpoint, tmp_path):
    checkpoint.write(path := tmp_path / "model.safetensors")
    path.write_bytes(path.read_bytes()[:-1000] + bytes(1000))
    with pytest.raises(LfsrError, match="do not match their checksum"):
        load_model(path)


def test_a_checkpoint_cannot_name_code_to_run(checkpoint, tmp_path):
    checkpoint.architecture, checkpoint.settings = "os:mkdir", {"path": str(tmp_path / "ran")}
    checkpoint.write(tmp_path / "model.safetensors")
    with pytest.raises(LfsrError, match="If you trust that code"):
        load_model(tmp_path / "model.safetensors")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"settings": {"width": 8, "refinement": False}}, "shape"),
        ({"settings": {"width": 4}}, "lacks"),
        ({"settings": {"width": "wide"}}, "cannot be built"),
        ({"settings": {"depth": 3}}, "depth"),
        ({"provenance": Provenance(training=[])}, "damaged"),
    ],
)
def test_a_checkpoint_that_contradicts_itself_is_refused(checkpoint, tmp_path, change, cause):
    Checkpoint(**vars(checkpoint) | change).write(tmp_path / "model.safetensors")
    with pytest.raises(LfsrError, match=cause):
        load_model(tmp_path / "model.safetensors")


@pytest.mark.parametrize(
    ("metadata", "cause"),
    [
        (None, "lfsr weights import"),
        ({"lfsr": "checkpoint", "format_version": "99"}, "Upgrade"),
        ({"lfsr": "checkpoint", "format_version": "1"}, "damaged"),
        ({"lfsr": "training state", "format_version": "1"}, "model.safetensors"),
    ],
)
def test_other_safetensors_files_are_refused(lfsr, tmp_path, metadata, cause):
    save_file({"x": torch.zeros(1)}, tmp_path / "x.safetensors", metadata)
    assert cause in lfsr("weights", "show", tmp_path / "x.safetensors").error()


@pytest.mark.parametrize(
    ("name", "cause"),
    [("qge", "sweep, qeg"), ("gone.safetensors", "not a file"), ("gone:Net", "PYTHONPATH"), ("torch.nn:ReLU", "macpi")],
)
def test_a_wrong_name_says_what_to_try(name, cause):
    with pytest.raises(LfsrError, match=cause):
        load_model(name)


def test_import_recognises_the_architecture_and_keeps_the_numbers(lfsr, tmp_path):
    tensors, out = build_model("multirep").state_dict(), tmp_path / "ours.safetensors"
    torch.save(tensors, tmp_path / "bare.pt", _use_new_zipfile_serialization=False)
    assert "multirep" in lfsr("weights", "import", tmp_path / "bare.pt", out).stderr
    model = load_model(out)
    assert all(torch.equal(tensor, tensors[name]) for name, tensor in model.state_dict().items())
    assert notice(model) is None
    assert "--overwrite" in lfsr("weights", "import", tmp_path / "bare.pt", out).error()
    assert "is the input" in lfsr("weights", "import", out, out, "--overwrite").error()


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda tensors: {"encoder.weight": torch.zeros(1)}, "keys of no network"),
        (lambda tensors: dict(list(tensors.items())[1:]), "lacks tensor init_fe.HV_init_conv.weight"),
        (lambda tensors: tensors | {"extra": torch.zeros(1)}, "unknown tensor extra"),
        (lambda tensors: tensors | {"UpSample.6.weight": torch.zeros(1, 32, 1, 1)}, "(1, 32, 1, 1)"),
        (lambda tensors: tensors | {"UpSample.6.weight": torch.full((1, 64, 1, 1), torch.nan)}, "NaN"),
        (lambda tensors: [1, 2], "no tensors by name"),
    ],
)
def test_import_refuses_wrong_weights(lfsr, theirs, tmp_path, spoil, cause):
    torch.save({"state_dict": spoil(theirs)}, tmp_path / "theirs.pth.tar")
    message = lfsr("weights", "import", tmp_path / "theirs.pth.tar", tmp_path / "ours.safetensors").error()
    assert "theirs.pth.tar" in message and cause in message
    assert not (tmp_path / "ours.safetensors").exists()


@pytest.mark.parametrize("kept", [0, 0.001, 0.5, 0.999])
def test_a_truncated_file_is_refused(lfsr, checkpoint, tmp_path: Path, kept):
    pickled, ours = tmp_path / "theirs.pth.tar", tmp_path / "ours.safetensors"
    torch.save(checkpoint.tensors, pickled)
    checkpoint.write(ours)
    for path in pickled, ours:
        os.truncate(path, int(kept * path.stat().st_size))
    assert "cut short" in lfsr("weights", "import", pickled, tmp_path / "new.safetensors").error()
    assert "not a whole" in lfsr("weights", "show", ours).error()


def test_import_runs_no_pickled_code(lfsr, tmp_path):
    class Trap:
        def __reduce__(self):
            return Path.mkdir, (tmp_path / "ran",)

    torch.save({"state_dict": {}, "trap": Trap()}, tmp_path / "theirs.pth.tar")
    assert "code" in lfsr("weights", "import", tmp_path / "theirs.pth.tar", tmp_path / "ours.safetensors").error()
    assert not (tmp_path / "ran").exists()
