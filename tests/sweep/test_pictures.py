"""What the shipped weights make of scenes whose true views are known."""

from functools import cache

import numpy as np
import pytest
import torch

import lfsr_cli as lfsr
from lfsr_cli.cameras import Cameras
from lfsr_cli.lightfield import LightField
from lfsr_cli.metrics import luma, psnr
from lfsr_cli.models.registry import build_model, load_model
from lfsr_cli.ops.tiling import Window
from lfsr_cli.scenes import generate_light_field

QUALITIES = ["fast", "balanced", "best"]


@cache
def scene(size=(96, 120), seed=3, **options):
    return generate_light_field((3, 3), size, colour=False, seed=seed, **options)[0].array()


def rebuilt(views, **options):
    corners = LightField.from_array(views[::2, ::2])
    return lfsr.upscale(corners, (3, 3), orientation="upright", **options).array()


def score(views, border=12, **options):
    made, inner = rebuilt(views, **options), np.s_[border:-border, border:-border]
    return psnr(*(np.stack([luma(field[at])[inner] for at in [(0, 1), (1, 1), (1, 2)]]) for field in (made, views)))


def sliding(pattern, shift, size=(160, 192)):
    """A flat pattern that moves by `shift` px across the grid."""
    y, x = np.indices(size) + 0.5
    steps = np.array([-0.5, 0, 0.5]) * shift
    return np.array([[pattern(y + down, x + across) for across in steps] for down in steps])[..., None]


def test_each_quality_beats_the_one_before():
    views = scene((200, 232), seed=20)
    scores = [score(views, model="flow"), *(score(views, quality=quality) for quality in QUALITIES)]
    assert scores == sorted(scores), scores
    assert scores[2] > scores[0] + 3


@pytest.mark.parametrize("aspect", [1, 0.33])
def test_a_shift_of_a_quarter_of_the_width_is_found(aspect):
    views = scene((160, 224), shift=56, aspect=aspect, seed=2)
    assert score(views) > score(views, model="flow") + 2


@pytest.mark.parametrize("shift", [0.6, 2.7])
def test_the_resampler_restores_texture_that_lies_between_pixels(shift):
    rng = np.random.default_rng(0)
    waves = np.column_stack([rng.normal(0, 0.22, (200, 2)), rng.random(200)])  # cycles a pixel; some alias

    def pattern(y, x):
        return 128 + 2 * sum(np.sin(2 * np.pi * (down * y + across * x + at)) for down, across, at in waves)

    views, without = sliding(pattern, shift, (64, 80)).round().astype(np.uint8), load_model("sweep")
    torch.nn.init.zeros_(without.renderer.resampler.gates.weight)
    assert score(views) > score(views, model=without) + 1


def test_the_refiner_mends_a_cluttered_scene():
    views, without = scene((200, 232), seed=20), load_model("sweep")
    torch.nn.init.zeros_(without.refiner.net.leave.weight)
    assert score(views) > score(views, model=without) + 0.1


def test_the_gauge_measures_depth_better_than_the_matcher():
    field, truth = generate_light_field((3, 3), (256, 256), shift=16, seed=1)
    corners, without = field.select([0, 2], [0, 2]), load_model("sweep")
    without.gauge = build_model("sweep").gauge  # untrained, so that the matcher stands in
    errors = [lfsr.depth(corners, views=(2, 2), model=model) - truth[1, 1] for model in ("sweep", without)]
    with_gauge, with_matcher = ((np.abs(error) > 0.4).mean() for error in errors)
    assert with_gauge / 0.9 < with_matcher < 0.2


def square_wave(x, period):
    return np.clip(np.sin(2 * np.pi * x / period) * period / np.pi, -1, 1)


@pytest.mark.parametrize(("period", "shift"), [(16, 3), (24, -5), (10, 2), (32, 6), (16, 6)])
@pytest.mark.parametrize("kind", ["checkerboard", "stripes"])
def test_a_repeated_pattern_is_not_matched_a_period_off(kind, period, shift):
    def pattern(y, x):
        return 128 + 90 * square_wave(x, period) * (square_wave(y, period) if kind == "checkerboard" else 1)

    views = sliding(pattern, shift).round().astype(np.uint8)
    assert score(views, 22) > score(views, 22, model="flow") - 0.5


@pytest.mark.parametrize("quality", QUALITIES)
@pytest.mark.parametrize("picture", ["scene", "noise", "black"])
def test_four_identical_views_come_back_within_one_level(picture, quality):
    noise = np.random.default_rng(0).integers(256, size=(37, 50, 1), dtype=np.uint8)
    view = {"scene": scene()[0, 0], "noise": noise, "black": 0 * noise}[picture]
    made = rebuilt(np.tile(view, (3, 3, 1, 1, 1)), quality=quality)
    assert np.abs(made.astype(int) - view).max() <= 1


@pytest.mark.parametrize("quality", QUALITIES[:2])
def test_a_16_bit_ramp_is_finer_than_8_bits(quality):
    views = sliding(lambda y, x: 9000 + 171 * x + 53 * y, 3, (64, 80)).round().astype(np.uint16)
    error = (rebuilt(views, quality=quality).astype(int) - views)[:, :, 8:-8, 8:-8]
    assert np.sqrt(np.mean(error**2)) < 257 / np.sqrt(12) / 2


def test_10_bit_data_in_a_16_bit_file_scores_as_well():
    assert score(scene().astype(np.uint16) * 4) - 20 * np.log10(65535 / 1020) > score(scene()) - 0.5


def test_one_darker_corner_costs_little():
    gains = 1 - (1 - 1 / 1.3) * np.outer([0, 0.5, 1], [0, 0.5, 1])
    assert score((scene() * gains[..., None, None, None]).round().astype(np.uint8)) > score(scene()) - 0.3


@pytest.mark.parametrize("size", [(1, 1), (3, 70), (17, 23)])
@pytest.mark.parametrize("quality", QUALITIES[:2])
def test_tiny_flat_views_stay_flat(size, quality):
    assert np.all(rebuilt(np.full((3, 3, *size, 3), 77, np.uint8), quality=quality) == 77)


def render(quality, window, device="cpu"):
    corners = torch.from_numpy(luma(scene()[::2, ::2])).flatten(0, 1).to(device)
    model = load_model("sweep", quality=quality).to(device)
    with torch.inference_mode():
        state = model.prepare(corners, Cameras.square(device))
        return model.render(state, torch.tensor([[0.5, 0.5], [0, 0.3]], device=device), window).luma.cpu().numpy()


@pytest.mark.parametrize("quality", QUALITIES)
def test_a_window_matches_the_whole_view_inside_its_halo(quality):
    whole, part = render(quality, Window(0, 0, 96, 120)), render(quality, Window(16, 40, 80, 80))
    assert psnr(part[:, 24:, 24:], whole[:, 40:, 64:]) > 55


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
@pytest.mark.parametrize("quality", QUALITIES)
def test_cuda_matches_the_cpu(quality):
    assert psnr(*(render(quality, Window(0, 0, 96, 120), device) for device in ("cpu", "cuda"))) > 45
