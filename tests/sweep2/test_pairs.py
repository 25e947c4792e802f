"""What the shipped weights make of stereo pairs whose true views are known."""

from functools import cache

import imageio.v3 as iio
import numpy as np
import pytest
import torch

import lfsr_cli as lfsr
from lfsr_cli.errors import LfsrError
from lfsr_cli.metrics import psnr
from lfsr_cli.models.registry import build_model, load_model
from lfsr_cli.models.sweep2 import parts
from lfsr_cli.rig import Rig
from lfsr_cli.scenes import generate_light_field
from lfsr_cli.synthesis import render_views
from lfsr_cli.training.middlebury import find_rows, real_shot

engine = cache(lambda model="sweep", quality=None: lfsr.Engine.load(model, quality=quality, device="cpu"))


@cache
def row():
    """Seven views, of which the pair is 1 and 5."""
    return generate_light_field((1, 7), (72, 152), shift=30, seed=3)[0].array()[0]


def made(pair, places=(0.5,), using=None, upright=False):
    field = lfsr.LightField.from_array(pair[:, None] if upright else pair[None])
    viewpoints = [(at, 0) if upright else (0, at) for at in places]
    views = dict(render_views(Rig.ideal(field), viewpoints, using or engine()))
    return np.stack([views[index] for index in range(len(places))])


def score(views, truth):
    return psnr(views / 255, truth / 255)


@pytest.mark.parametrize(("places", "truth"), [((0.25, 0.5), [2, 3]), ((-0.25, 1.25), [0, 6])])
@pytest.mark.parametrize("quality", ["fast", "balanced"])
def test_it_beats_optical_flow_between_the_views_and_beyond_them(quality, places, truth):
    ours, flows = (made(row()[[1, 5]], places, using) for using in (engine(quality=quality), engine("flow")))
    assert score(ours, row()[truth]) > score(flows, row()[truth]) + 1


def test_a_near_object_before_a_plain_wall_is_kept_whole():
    wall, patch = (
        np.linspace(90, 130, 400),
        np.random.default_rng(0).integers(20, 240, (20, 20)).repeat(3, 0).repeat(3, 1),
    )
    views = np.stack([np.tile(wall[10 * step : 10 * step + 256], (96, 1)) for step in range(3)])
    for step, view in enumerate(views):
        view[18:78, 120 - 24 * step : 180 - 24 * step] = patch
    views = (views + np.random.default_rng(1).normal(0, 1, views.shape)).round().astype(np.uint8)[..., None]
    assert score(made(views[::2]), views[1:2]) > score(made(views[::2], using=engine("flow")), views[1:2]) + 15


def test_a_checkpoint_without_pair_networks_gives_pairs_to_the_first_design(monkeypatch):
    older = load_model("sweep")
    older.pairs = build_model("sweep").pairs  # untrained, as in a file of format version 3
    picture = made(row()[[1, 5]], using=lfsr.Engine.load(older, device="cpu"))
    assert not np.array_equal(picture, made(row()[[1, 5]]))
    monkeypatch.setattr(type(older), "serving", lambda model, cameras: model)
    assert np.array_equal(picture, made(row()[[1, 5]]))


def test_an_upright_pair_is_a_level_one_on_its_side_alpha_and_all():
    pair = np.concatenate([row()[[1, 5]], 128 + row()[[1, 5], ..., :1] // 2], 3)
    level, upright = made(pair), made(pair.swapaxes(1, 2), upright=True)
    assert np.abs(level.astype(int) - upright.swapaxes(1, 2)).max() <= 1
    assert score(level[0, ..., 3], 128 + row()[3, ..., 0] // 2) > 30


@pytest.mark.parametrize("quality", ["fast", "balanced"])
@pytest.mark.parametrize("picture", ["scene", "noise", "black", "tiny"])
def test_two_identical_views_come_back_within_one_level(picture, quality):
    noise = np.random.default_rng(0).integers(256, size=(37, 50, 1), dtype=np.uint8)
    view = {"scene": row()[0], "noise": noise, "black": 0 * noise, "tiny": noise[:3, :5]}[picture]
    assert np.abs(made(np.stack([view, view]), using=engine(quality=quality)).astype(int) - view).max() <= 1


def test_a_darker_view_costs_little():
    darkened = (row() * np.linspace(1, 0.7, 7)[:, None, None, None]).round().astype(np.uint8)
    assert score(made(darkened[[1, 5]])[0], darkened[3]) > score(made(row()[[1, 5]])[0], row()[3])


def test_16_bit_views_are_made_finer_than_8_bits():
    """On a bare ramp, a shift could not be told from a change of exposure."""
    y, x = np.indices((40, 80))
    shifted = x + np.array([0, 2, 4])[:, None, None]
    views = (20000 + 53 * y + 6000 * np.sin(shifted / 7 + y / 9)).round().astype(np.uint16)[..., None]
    error = (made(views[::2])[0].astype(int) - views[1])[:, 8:-8]
    assert np.sqrt(np.mean(error**2)) < 257 / np.sqrt(12) / 2


def test_small_parts_and_tiles_score_as_the_whole_does(monkeypatch):
    whole, tiled = made(row()[[1, 5]])[0], engine()
    monkeypatch.setattr(parts, "CPU_VOLUME", 60_000)
    pieces = made(row()[[1, 5]], using=type(tiled)(**vars(tiled) | {"tile": 56}))[0]
    assert 0 < abs(score(pieces, row()[3]) - score(whole, row()[3])) < 0.3


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
def test_cuda_matches_the_cpu():
    pictures = (made(row()[[1, 5]], using=lfsr.Engine.load(device=on, precision="float32")) for on in ("cpu", "cuda"))
    assert score(*pictures) > 45


def test_a_crop_of_a_real_row_keeps_its_disparity_true(tmp_path):
    with pytest.raises(LfsrError, match="Middlebury"):
        find_rows(tmp_path)
    (folder := tmp_path / "wall").mkdir()
    wall = 128 + 100 * np.sin(np.arange(300) / 9) * np.ones((60, 1))
    for index in range(7):
        iio.imwrite(folder / f"view{index}.png", np.dstack([wall[:, 5 * index : 5 * index + 200].astype(np.uint8)] * 3))
    for index in 1, 5:
        iio.imwrite(folder / f"disp{index}.png", np.full((60, 200), 2 * 20, np.uint8))
    for seed in range(6):
        shot, x = real_shot(np.random.default_rng(seed), *find_rows(tmp_path), (24, 64)), np.arange(64)
        for view, place in zip([shot.views[1, 0], *shot.truth], [1, *shot.targets[:, 1]], strict=True):
            expected = np.interp(x + place * shot.disparity[0, 0, 0], x, shot.views[0, 0, 0])
            assert np.abs(view[0] - expected)[20:-20].max() < 0.015
