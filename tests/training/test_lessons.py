"""The examples that the papers' networks learn from."""

import numpy as np
import pytest
import torch

from lfsr_cli import formats
from lfsr_cli.errors import LfsrError
from lfsr_cli.lightfield import LightField
from lfsr_cli.metrics import luma
from lfsr_cli.models.registry import build_model
from lfsr_cli.scenes import generate_light_field
from lfsr_cli.training.folders import StoredScenes
from lfsr_cli.training.muon import Muon, orthogonalised
from lfsr_cli.training.patches import random_patches
from lfsr_cli.training.process_group import ProcessGroup
from lfsr_cli.training.recipe import load_recipe
from lfsr_cli.training.trainer import Trainer
from lfsr_cli.training.views import Views


def test_all_eight_poses_keep_a_flat_scenes_disparity():
    rng = np.random.default_rng(0)
    wall = rng.random((15, 15))
    scene = np.array([[wall[row : row + 9, column : column + 9] for column in range(7)] for row in range(7)])
    scenes = torch.from_numpy(scene[..., :8]).flatten(0, 1).expand(200, -1, -1, -1)
    patches = random_patches(rng, scenes, list(range(49)), 8).numpy().reshape(-1, 7, 7, 8, 8)
    assert len({patch.tobytes() for patch in patches}) == 8 * 2  # a patch has two places in the scene
    for patch in patches:
        assert np.array_equal(patch[1:, :, :-1], patch[:-1, :, 1:])
        assert np.array_equal(patch[:, 1:, :, :-1], patch[:, :-1, :, 1:])


def test_examples_depend_on_the_seed_the_rank_and_the_step_alone():
    def corners(seed, rank, *steps):
        lesson = Views(build_model("multirep", width=4), seed=seed, rank=rank, patch=8, batch=1, shelf=1)
        return [lesson.batch(step) for step in steps][-1][0]

    first = corners(0, 0, 9)
    assert torch.equal(first, corners(0, 0, 0, 9))
    assert not any(torch.equal(first, other) for other in (corners(1, 0, 9), corners(0, 1, 9), corners(0, 0, 10)))


def test_stored_scenes_are_the_central_views_upright(tmp_path):
    views = generate_light_field((9, 9), (80, 96), shift=10, colour=False)[0].array()
    np.save(tmp_path / "mirrored.npy", views[:, ::-1])
    (stored,) = StoredScenes([tmp_path / "mirrored.npy"], 16).scenes
    np.testing.assert_allclose(stored / 65535, luma(views[1:8, 1:8]), atol=1e-5)


@pytest.mark.parametrize(("grid", "patch"), [((2, 2), 8), ((7, 7), 32)])
def test_a_scene_with_too_few_views_or_pixels_is_refused(tmp_path, grid, patch):
    formats.write(LightField.from_array(np.zeros((*grid, 17, 23), np.uint8)), tmp_path / "small")
    with pytest.raises(LfsrError, match=r"small has .* views of 23×17"):
        StoredScenes([tmp_path / "small"], patch)


def test_a_sleeping_block_changes_nothing_and_learns_once_woken():
    toy = ["lesson.patch=8", "lesson.batch=1", "lesson.shelf=1", "model.width=4", "model.inner=4"]
    recipe = load_recipe("qeg-quick", [*toy, "steps=6", f"lesson.wake_at={[0] + [3] * 7}"])
    trainer = Trainer(recipe, ProcessGroup(torch.device("cpu")))
    last = trainer.model.get_parameter("DeepConvNet.group.1.in_Block.3.RB.14.weight")
    for step in range(3):
        trainer.step(step, 1e-3)
    corners, views, truth = trainer.lesson.batch(2)
    torch.testing.assert_close(
        trainer.lesson(corners, views, truth), (trainer.model(corners, views) - truth).abs().mean()
    )
    assert not last.any()
    trainer.step(3, 1e-3)
    assert last.any()


@pytest.mark.parametrize("shape", [(6, 20), (20, 6)])
def test_muon_levels_singular_values_and_keeps_directions(shape):
    left, values, right = torch.linalg.svd(torch.randn(shape, generator=torch.manual_seed(0)), full_matrices=False)
    levelled = left.T @ orthogonalised((left * torch.logspace(0, -1.5, len(values)) @ right)[None])[0] @ right.T
    torch.testing.assert_close(levelled, levelled.diag().diag(), atol=1e-3, rtol=0)
    assert levelled.diag().min() > 0.6 and levelled.diag().max() < 1.25


def test_muon_moves_each_kernel_along_its_own_gradient_in_any_layout():
    torch.manual_seed(0)
    kernels = [torch.randn(shape) for shape in [(6, 4, 3, 3)] * 3 + [(40, 2, 1, 3), (5, 7), (4, 2, 3, 3, 3)]]
    kernels[0] = kernels[0].contiguous(memory_format=torch.channels_last)
    expected = []
    for kernel in kernels:
        kernel.grad = torch.randn_like(kernel)
        rows = kernel.grad.flatten(1)
        expected.append(
            0.95 * kernel - 0.02 * max(rows.shape) ** 0.5 * orthogonalised(rows[None]).reshape(kernel.shape)
        )
    Muon(kernels, torch.tensor(0.1), 0.5, torch.float32).step()
    torch.testing.assert_close(kernels, expected, atol=1e-4, rtol=0)
