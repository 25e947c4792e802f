from pathlib import Path

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from core.flat import wall
from safetensors.torch import save_file
from torch import nn

import lfsr_cli
from lfsr_cli.errors import LfsrError
from lfsr_cli.models.registry import load_model

NETWORKS = """
import torch
import torch.nn.functional as F
from torch import nn


class Blending(nn.Module):
    '''Bilinear across the views, packed with loops that share nothing with lfsr.'''

    def __init__(self, layout, side=7):
        super().__init__()
        self.layout, self.side, self.gain = layout, side, nn.Parameter(torch.zeros(()))

    def forward(self, x):
        if self.layout == "mosaic":
            a, b, c, d = (view for row in x.chunk(2, 2) for view in row.chunk(2, 3))
        elif self.layout == "macpi":
            a, b, c, d = F.pixel_unshuffle(x, 2).split(1, 1)
        else:
            a, b, c, d = x.split(1, 1)
        steps = torch.linspace(0, 1, self.side)
        rows = [[self.gain * a.lerp(b, x).lerp(c.lerp(d, x), y) for x in steps] for y in steps]
        if self.layout == "mosaic":
            return torch.cat([torch.cat(row, 3) for row in rows], 2)
        stack = torch.cat(sum(rows, []), 1)
        if self.layout == "new":
            return None, stack[:, [view for view in range(49) if view not in (0, 6, 42, 48)]]
        return F.pixel_shuffle(stack, self.side) if self.layout == "macpi" else stack
"""
TRAINED = {"gain": torch.ones(())}
CORNERS = wall((2, 2), (17, 23), step=3)


@pytest.fixture(autouse=True)
def research_folder(tmp_path, monkeypatch):
    (tmp_path / "theirs.py").write_text(NETWORKS)
    torch.save({"epoch": 3, "model": {"module.gain": TRAINED["gain"]}}, tmp_path / "w.pth.tar")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)


def filled(model, views=7, corners=CORNERS):
    return lfsr_cli.upscale(corners, views, model=model, orientation="upright", align=False).array().astype(float)


@pytest.mark.parametrize(
    ("name", "views"),
    [
        ("('mosaic'),layout=mosaic", 7),
        ("(layout='macpi', side=5),layout=macpi,views=5x5", 5),
        ("('stack', 9),layout=stack,views=9", 9),
        ("('new'),layout=stack,output=-1", 7),
    ],
)
def test_each_layout_puts_every_view_in_its_place(name, views):
    assert np.abs(filled(f"theirs:Blending{name}@w.pth.tar", views) - filled("blend", views)).max() <= 1


def test_tiles_of_a_module_leave_no_seams():
    torch.manual_seed(0)
    module = nn.Sequential(nn.Conv2d(4, 49, 5, padding=2), nn.Sigmoid())
    grey = wall((2, 2), (37, 45), channels=1, dtype=np.float32)
    direct = module(F.pad(torch.tensor(grey * 219 + 16).reshape(1, 4, 37, 45) / 255, (0, 3, 0, 3), "replicate"))
    tiled = filled(lfsr_cli.PlainNetwork(module, "stack", tile=8, halo=2, multiple=4), corners=grey)
    assert (tiled[2, 5, ..., 0] * 219 + 16) / 255 == pytest.approx(direct[0, 19, :37, :45].detach().numpy(), abs=1e-5)


def test_bare_safetensors_load_too_and_run_in_float32():
    save_file(TRAINED, "w.safetensors")
    engine = lfsr_cli.Engine.load("theirs:Blending('stack'),layout=stack@w.safetensors")
    assert (engine.model.state_dict(), engine.precision, engine.notice) == (TRAINED, "float32", None)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("('mosaic')", "add ,layout=mosaic"),
        ("('mosaic'),layout=macpi", "Give layout=mosaic"),
        ("('macpi'),layout=mosaic", "Give layout=macpi"),
        ("('mosaic', 5),layout=mosaic", "(1, 1, 160, 160), but a mosaic of 7×7"),
        ("('mosaic'),layout=mosaic,side=7", "in brackets"),
        ("('new'),layout=stack", "Give output="),
        ("(str(1)),layout=stack", "not plain values"),
    ],
)
def test_a_wrong_description_is_refused_with_its_remedy(name, words):
    with pytest.raises(LfsrError) as refusal:
        filled(f"theirs:Blending{name}@w.pth.tar")
    assert words in str(refusal.value)


class Marker:
    def __reduce__(self):
        return Path.touch, (Path("ran"),)


def test_objects_in_a_weights_file_are_never_built():
    torch.save({"state_dict": TRAINED, "options": Marker()}, "objects.pth")
    with pytest.raises(LfsrError, match="state_dict alone"):
        load_model("theirs:Blending('stack'),layout=stack@objects.pth")
    assert not Path("ran").exists()


def test_training_starts_from_the_authors_file_and_its_checkpoint_knows_the_layout():
    changes = "steps=1", "optimiser.rate=1e-6", "lesson.batch=1", "lesson.shelf=1", "lesson.patch=16"
    recipe = Path(__file__).parents[2] / "examples" / "mosaic_net.toml"
    name = "theirs:Blending('macpi'),layout=macpi"
    trained = lfsr_cli.train(recipe, "run", model=name, start_from="w.pth.tar", changes=changes)
    assert np.abs(filled(f"theirs:Blending@{trained}") - filled("blend")).max() <= 1
