"""The two published networks."""

from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from lfsr_cli import upscale
from lfsr_cli.cameras import Cameras
from lfsr_cli.errors import LfsrError
from lfsr_cli.evaluation.rebuilding import model_psnr
from lfsr_cli.lightfield import LightField
from lfsr_cli.models import grid_network
from lfsr_cli.models.interface import Model
from lfsr_cli.models.precision import autocast
from lfsr_cli.models.qeg import Block
from lfsr_cli.models.registry import build_model, load_model
from lfsr_cli.models.task import Task
from lfsr_cli.ops.tiling import Window
from lfsr_cli.scenes import generate_light_field
from lfsr_cli.training.recipe import load_recipe

PAPERS = ["qeg", "multirep"]
QEG_PARAMETERS = 2_647_572
NO_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


def small(architecture: str, **settings: object) -> Model:
    """A narrow network in which no layer is silent."""
    torch.manual_seed(0)
    model = build_model(
        architecture, **{"qeg": {"width": 4, "inner": 4}, "multirep": {"width": 4}}[architecture] | settings
    )
    for parameter in model.parameters():
        if not parameter.any():
            torch.nn.init.normal_(parameter, std=0.05)
    return model


@torch.no_grad()
def render(model: Model, corners: torch.Tensor, window: Window | None = None, views=slice(None)):
    state = model.prepare(corners, Cameras.square(corners.device))
    return model.render(state, Task().positions()[views].to(corners.device), window or Window(0, 0, *corners.shape[1:]))


def parameters(model: Model) -> int:
    return sum(parameter.numel() for parameter in model.parameters())


def test_qeg_has_the_papers_parameter_count():
    assert parameters(build_model("qeg")) == QEG_PARAMETERS


@pytest.mark.parametrize("ablation", ["horizontal-only", "no-diagonals", "plain-skips", "no-attention", "unshared"])
def test_qegs_ablations_differ_but_keep_the_parameter_count(ablation):
    count = parameters(build_model(**load_recipe(f"qeg-{ablation}").model))
    assert count != QEG_PARAMETERS
    assert count == pytest.approx(QEG_PARAMETERS, rel=0.012)


@pytest.mark.parametrize("as_pickle", [False, True])
def test_imported_qeg_matches_the_authors_code(lfsr, real_data: Path, tmp_path: Path, as_pickle: bool):
    theirs = real_data / "qeg_parity" / "random_weights.safetensors"
    if as_pickle:
        tensors, theirs = load_file(theirs), tmp_path / "Qeg_ASR_HCI_2x2-7x7.pth.tar"
        torch.save({"epoch": 80, "state_dict": {f"module.{k}": t.float() for k, t in tensors.items()}}, theirs)
    assert lfsr("weights", "import", theirs, tmp_path / "ours.safetensors").status == 0
    case = load_file(real_data / "qeg_parity" / "case.safetensors")
    luma = render(load_model(tmp_path / "ours.safetensors"), case["input"].flatten(0, 1)).luma
    assert (luma - case["output"].flatten(0, 1)).abs().max() < 1e-4


def test_a_block_in_strips_equals_the_whole_block(monkeypatch):
    block, features = Block(2, 2).double(), torch.rand(1, 2, 90, 3, dtype=torch.float64)
    for weight in block.parameters():
        torch.nn.init.constant_(weight, 0.1)  # so that the farthest row that it sees still counts
    whole = block(features)
    monkeypatch.setattr(grid_network, "CPU_CHUNK_PIXELS", 1)
    torch.testing.assert_close(block(features), whole, atol=0, rtol=1e-12)


def test_qeg_gives_its_corners_back():
    corners = torch.rand(4, 9, 13)
    assert torch.equal(render(small("qeg"), corners).luma[Task().inputs], corners)


def test_with_horizontal_pairs_only_the_top_rows_features_ignore_the_bottom_row():
    corners = torch.rand(1, 4, 9, 13)
    changed = torch.cat([corners[:, :2], 1 - corners[:, 2:]], 1)
    for directions, ignores in (["horizontal"], True), (["horizontal", "vertical"], False):
        initial = small("qeg", directions=directions).init_fe
        assert torch.equal(initial(corners)[:2], initial(changed)[:2]) == ignores


@pytest.mark.parametrize("architecture", PAPERS)
def test_a_view_depends_on_neither_its_batch_nor_the_chunks(architecture, monkeypatch):
    model, corners, views = small(architecture), torch.rand(3, 4, 56, 8), torch.tensor([30, 2, 17])
    together = model(corners, views)
    monkeypatch.setattr(grid_network, "CPU_CHUNK_PIXELS", 200)
    torch.testing.assert_close(render(model, corners[1], views=views).luma, together[1])


@pytest.mark.parametrize("architecture", PAPERS)
def test_every_weight_takes_part(architecture):
    model = small(architecture)
    model(torch.rand(2, 4, 8, 12), torch.tensor([10])).sum().backward()
    assert [name for name, weight in model.named_parameters() if weight.grad is None] == []


def test_multirep_moves_a_flat_scene_by_its_disparity():
    model = build_model("multirep", width=4)
    with torch.no_grad():
        model.sub_aperture.disparity.bias[-1] = 1.5  # 6 px across the grid: one pixel a view
    wall = torch.rand(30, 38)
    views = torch.stack([wall[row : row + 24, column : column + 32] for row in range(7) for column in range(7)])
    rendering, inside = render(model, views[Task().inputs]), Window(6, 6, 12, 20).crop
    torch.testing.assert_close(inside(rendering.luma), inside(views), atol=1e-4, rtol=0)
    chroma = rendering.follow(views[Task().inputs, None], "bicubic")[:, 0]
    torch.testing.assert_close(inside(chroma), inside(views), atol=1e-4, rtol=0)


def test_multireps_halo_holds_all_that_it_sees():
    model, corners = small("multirep"), torch.rand(4, 8, 80)
    whole, part = render(model, corners, views=[24]), render(model, corners, Window(0, 16, 8, 64), views=[24])
    torch.testing.assert_close(part.luma[..., model.halo :], whole.luma[..., 16 + model.halo :])


@pytest.mark.parametrize("architecture", PAPERS)
def test_no_tensor_is_left_on_another_device(architecture):
    rendering = render(small(architecture).to("meta"), torch.empty(4, 8, 12, device="meta"), views=[3, 24])
    assert rendering.luma.shape == (2, 8, 12)
    assert rendering.luma.is_meta
    assert not rendering.follow or rendering.follow(torch.empty(4, 2, 8, 12, device="meta"), "bilinear").is_meta


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=NO_GPU)])
@pytest.mark.parametrize("architecture", PAPERS)
def test_reduced_precision_stays_within_a_level_of_float32(architecture, device):
    model, corners = small(architecture), 0.5 + 0.1 * torch.rand(4, 8, 12)
    exact = render(model, corners).luma
    with autocast(device, "bfloat16" if device == "cpu" else "auto"):
        luma = render(model.to(device), corners.to(device)).luma
    assert luma.dtype == torch.float32
    assert (luma.cpu() - exact).abs().max() < 1 / 255


@pytest.mark.parametrize("architecture", PAPERS)
def test_odd_sizes_work_and_other_grids_point_to_sweep(architecture):
    corners, _ = generate_light_field((2, 2), (17, 23), shift=2)
    dense = upscale(corners, (7, 7), model=small(architecture), orientation="upright").array()
    assert dense.shape == (7, 7, 17, 23, 3)
    assert np.array_equal(dense[::6, ::6], corners.array())
    with pytest.raises(LfsrError, match="--model sweep"):
        upscale(corners, (5, 5), model=small(architecture), orientation="upright")


@pytest.fixture(scope="module")
def scene() -> LightField:
    return generate_light_field((7, 7), (72, 72), shift=6, seed=3, colour=False)[0]


@pytest.mark.parametrize("architecture", PAPERS)
def test_the_shipped_weights_beat_blending(architecture, scene):
    assert model_psnr(load_model(architecture), scene) > model_psnr(load_model("blend"), scene) + 2
