"""One code path for every device: torch's meta device stands in for a GPU, and a real one is used if present."""

from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from core.flat import square_rig, wall
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from benchmarks.launches import launches
from lfsr_cli import upscale
from lfsr_cli.errors import LfsrError
from lfsr_cli.lightfield import LightField
from lfsr_cli.metrics import psnr
from lfsr_cli.models.blend import Blend
from lfsr_cli.models.flow import Flow, FlowCell
from lfsr_cli.models.names import ARCHITECTURES
from lfsr_cli.models.precision import autocast
from lfsr_cli.synthesis import Engine, device
from lfsr_cli.synthesis.cell import PreparedCell, render_batch
from lfsr_cli.synthesis.device import pick_device
from lfsr_cli.synthesis.published import PublishedTiling

META = torch.device("meta")
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


class OneDevice(TorchDispatchMode):
    """Fails where devices are mixed, which some meta kernels let pass. Reading a value, a sync, fails by itself."""

    def __torch_dispatch__(self, operation, types, arguments=(), keywords=None):
        tensors = [leaf for leaf in tree_leaves((arguments, keywords)) if isinstance(leaf, torch.Tensor)]
        assert len({tensor.device for tensor in tensors if tensor.ndim}) <= 1, f"{operation} mixes devices"
        assert all(tensor.dtype != torch.float64 for tensor in tensors), f"{operation} uses float64"
        return operation(*arguments, **(keywords or {}))


class FlowWithoutOpenCv(Flow):
    def prepare(self, corners, cameras):
        return FlowCell(corners, torch.zeros_like(corners), cameras)


def render_on_meta(model, chroma, dtype=np.uint8):
    rig = square_rig(wall((2, 3), (17, 70), dtype=dtype))
    engine = Engine(model, "model", META, "float32", chroma, tile=64, batch=2)
    out = torch.empty(2, 17, 70, 3, dtype=getattr(torch, np.dtype(dtype).name), device=META)
    with OneDevice():
        cells = [PreparedCell(rig.field, rig.cell(0, column), engine) for column in range(2)]
        return render_batch(cells, torch.empty(2, 2, 2, device=META), out, engine)


@pytest.mark.parametrize(
    ("model", "chroma", "dtype"),
    [(FlowWithoutOpenCv(), "warped", np.uint8), (PublishedTiling(Blend()), "bicubic", np.uint16)],
)
def test_every_stage_stays_on_the_device_and_never_waits_for_it(model, chroma, dtype):
    assert render_on_meta(model, chroma, dtype).device == META


def test_a_tensor_made_on_the_wrong_device_is_caught():
    class Careless(Blend):
        def render(self, state, targets, window):
            return super().render(state, torch.rand(len(targets), 2), window)

    with pytest.raises(AssertionError, match="mixes devices"):
        render_on_meta(Careless(), "bicubic")


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_cuda_without_a_gpu_names_the_remedy():
    with pytest.raises(LfsrError, match="--device cpu"):
        pick_device("cuda")


def test_a_gpu_that_torch_has_no_kernels_for_is_passed_over_with_one_line(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(device, "_probe", Mock(side_effect=RuntimeError("no kernel image is available\nSearch for")))
    notes = []
    assert Engine.load("blend", note=notes.append).device.type == "cpu"
    (note,) = notes
    assert "no kernel image" in note and "\n" not in note
    with pytest.raises(LfsrError, match=r"no kernel image.*--device cpu"):
        pick_device("cuda")


def test_the_probe_passes_a_device_that_works():
    assert device._fault_of(torch.device("cpu")) is None


@pytest.mark.parametrize(
    "message", ["CUDA error: out of memory", "MPS backend out of memory", "CUBLAS_STATUS_ALLOC_FAILED"]
)
def test_bench_says_when_a_gpus_memory_runs_out(lfsr, monkeypatch, message):
    monkeypatch.setattr(PublishedTiling, "render", Mock(side_effect=RuntimeError(message)))
    assert "not enough GPU memory" in lfsr("bench", "--model=blend", "--size=32", "--repeats=1").error()


def test_float32_turns_tf32_off_and_leaves_it_as_it_was():
    with autocast("cpu", "bfloat16"):
        assert torch.backends.cudnn.allow_tf32
        with autocast("cpu", "float32"):
            assert not torch.backends.cudnn.allow_tf32 and not torch.backends.cuda.matmul.allow_tf32
    assert torch.backends.cudnn.allow_tf32 and not torch.backends.cuda.matmul.allow_tf32


def test_a_gpu_is_given_all_targets_in_a_few_launches():
    counted = launches("blend", LightField.from_array(np.zeros((2, 2, 512, 512, 3), np.uint8)), "meta")
    assert 50 < counted.operations.total() < 200
    assert counted.reads == {"numpy": 2}  # the views and their checksum


@needs_gpu
@pytest.mark.parametrize(("precision", "least_psnr"), [("float32", 50), ("auto", 40), ("float16", 40)])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("model", ARCHITECTURES)
def test_cuda_agrees_with_the_cpu(model, dtype, precision, least_psnr):
    corners = LightField.from_array(wall(dtype=dtype)[::6, ::6])
    on_cpu = upscale(corners, model=model, device="cpu", precision="float32").array()
    on_gpu = upscale(corners, model=model, device="cuda", precision=precision).array()
    assert psnr(on_gpu, on_cpu) > least_psnr
    assert np.array_equal(on_gpu[::6, ::6], corners.array())


@needs_gpu
def test_cuda_tiles_and_cells_agree_with_the_cpu():
    sparse = LightField.from_array(wall((3, 3), (150, 200), step=3))
    engine = replace(Engine.load("flow", device="cuda"), tile=64)
    assert psnr(upscale(sparse, model=engine).array(), upscale(sparse, model="flow", device="cpu").array()) > 50
