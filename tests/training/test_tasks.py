"""Training for another square of views, and for views outside the inputs."""

import h5py
import numpy as np
import pytest
import torch
from core.flat import wall

import lfsr_cli as lfsr
from lfsr_cli.metrics import luma
from lfsr_cli.models.blend import Blend
from lfsr_cli.models.registry import build_model
from lfsr_cli.models.task import Task
from lfsr_cli.rig import ORIENTATIONS
from lfsr_cli.training import folders
from lfsr_cli.training.views import Views

TOY = ["steps=1", "validation=0", "lesson.patch=16", "lesson.batch=1", "lesson.shelf=1", "lesson.photos=false"]


class Counting(torch.nn.Module):
    """Each of a stack's 64 views shows its own number."""

    def __init__(self):
        super().__init__()
        self.levels = torch.nn.Parameter(torch.linspace(0.2, 0.8, 64))

    def forward(self, corners):
        return 0 * corners[:, :1] + self.levels[:, None, None]


@pytest.mark.parametrize(("margin", "inputs"), [(0, [0, 7, 56, 63]), (1, [9, 14, 49, 54]), (2, [18, 21, 42, 45])])
def test_the_inputs_are_the_corners_of_the_unit_square(margin, inputs):
    task = Task.of("8x8", margin)
    assert task.inputs == inputs
    assert task.positions()[inputs].tolist() == [[0, 0], [0, 1], [1, 0], [1, 1]]
    assert task.numbers(task.positions()).tolist() == list(range(64))


def test_a_batch_of_y_from_an_h5_has_its_targets_where_the_model_is_told(tmp_path):
    y = np.uint8(255 * luma(wall((8, 8), (20, 22))))
    with h5py.File(tmp_path / "train.h5", "w") as file:
        file["LFI"] = [y, y]
    lesson = Views(build_model("multirep", width=4, views=8, margin=2), seed=0, rank=0, patch=16, folders=[tmp_path])
    corners, views, truth = lesson.batch(0)
    assert lesson.data == ["scene_0", "scene_1"] and truth.shape[1] == 60
    assert torch.allclose(255 * corners, (255 * corners).round(), atol=0.01), "Y is not converted again"
    for (down, across), view in zip((3 * lesson.positions[views]).round().int().tolist(), truth[0], strict=True):
        assert torch.equal(view[5:-5, 5:-5], corners[0, 0, 5 + down : 11 + down, 5 + across : 11 + across])


@pytest.mark.parametrize(
    ("recipe", "changes"), [("multirep-quick", ["model.width=4"]), ("qeg-quick", ["model.width=2", "model.inner=2"])]
)
def test_a_network_serves_the_task_that_it_learnt_and_no_other(tmp_path, recipe, changes):
    checkpoint = lfsr.train(recipe, tmp_path, views=8, margin=1, changes=TOY + changes, device="cpu")
    corners, engine = wall((2, 2), (16, 20)), lfsr.Engine.load(checkpoint)
    made = lfsr.upscale(corners, 8, margin=1, model=engine).array()
    assert np.abs(made[0, 7].astype(int) - corners[0, 1]).mean() < 3, "after one step it still copies the nearest input"
    for views, margin in ((8, 0), (8, 2), (7, 1)):
        with pytest.raises(lfsr.LfsrError, match="--views 8x8 --margin 1"):
            lfsr.upscale(corners, views, margin=margin, model=engine)


def test_a_plain_network_keeps_its_task_in_its_checkpoint(tmp_path):
    name = f"{__name__}:Counting"
    keywords = {"model": f"{name},layout=stack", "views": "8x8", "margin": 2, "changes": TOY, "device": "cpu"}
    checkpoint = lfsr.train("multirep-quick", tmp_path, **keywords)
    made = lfsr.upscale(np.zeros((2, 2, 16, 16), np.float32), 8, margin=2, model=f"{name}@{checkpoint}").array()
    new = Task(8, 2).new
    assert np.allclose(luma(made)[:, :, 0, 0].ravel()[new], np.linspace(0.2, 0.8, 64)[new], atol=0.004)


@pytest.mark.parametrize(("odd_ones", "most_calibrated"), [(0, 40), (60, 200)])
def test_patches_share_an_orientation_only_if_a_sample_agrees(monkeypatch, odd_ones, most_calibrated):
    turns = [ORIENTATIONS["swap-mirror-rows"]] * (160 - odd_ones) + [ORIENTATIONS["upright"]] * odd_ones
    upright, asked = np.arange(9, dtype=np.uint16).reshape(3, 3, 1, 1), []
    field = lfsr.LightField.from_array(upright, grid=3)
    patches = [turn.to_given(field).array()[..., 0] for turn in turns]
    known = dict(zip(map(id, patches), turns, strict=True))
    monkeypatch.setattr(folders, "_orientation", lambda patch: asked.append(patch) or known[id(patch)])
    assert all(np.array_equal(patch, upright) for patch in folders._upright(patches))
    assert len(asked) <= most_calibrated


def test_a_task_that_cannot_be_learnt_is_refused():
    with pytest.raises(lfsr.LfsrError, match="Blend cannot make views outside"):
        Views(Blend(), seed=0, rank=0, margin=1)
    with pytest.raises(lfsr.LfsrError, match="leaves room inside its margin"):
        build_model("multirep", margin=3)
