"""A Lytro Illum's spherical aberration: when it is assumed, and what it does."""

from functools import cache

import numpy as np
import pytest

import lfsr_cli
from lfsr_cli.lightfield import LightField
from lfsr_cli.metrics import luma, psnr, without_border
from lfsr_cli.rig import calibrate
from lfsr_cli.rig.homography import in_pixels, warp_view
from lfsr_cli.rig.lens import ILLUM_ABERRATION
from lfsr_cli.scenes.layers import random_layers, view_of
from lfsr_cli.scenes.sensor import develop

ILLUM = (376, 541)
COMA = 0.4


@cache
def layers():
    return random_layers(np.random.default_rng(4), ILLUM, 4, plain=True)


@cache
def view(y, x):
    """Through a lens whose rays at u, from -1 to 1, land too far out by a multiple of u|u|²."""
    u = 2 * np.array([y, x]) - 1
    return develop(view_of(layers(), np.array([y, x]), ILLUM, ILLUM_ABERRATION * u * (u @ u), crisp=True)[0], 1.0)


def through_coma(y, x, coma):
    """Coma's twist: a view at (u, v) is sheared by a multiple of uv, which grows with the square of the baseline."""
    shear = coma * (2 * y - 1) * (2 * x - 1) / 4 / (ILLUM[1] / 2)
    return warp_view(view(y, x), in_pixels(np.array([[1, -shear, 0], [-shear, 1, 0], [0, 0, 1]]), ILLUM))


@cache
def shot(coma=COMA):
    views = np.array([[through_coma(y, x, coma) for x in (0, 1)] for y in (0, 1)])
    return (views + np.random.default_rng(0).normal(0, 0.004, views.shape)).clip(0, 1).astype(np.float32)


def test_an_illums_new_views_land_where_its_lens_puts_them():
    def score(**options):
        made = lfsr_cli.upscale(LightField.from_array(shot()), (2, 3), quality="fast", **options)
        return psnr(*(without_border(luma(pixels)) for pixels in (made.view(0, 1), view(0, 0.5))))

    assert score() > score(ideal_lens=True) + 0.3


@pytest.mark.parametrize("flags", [[], ["--ideal-lens"]])
def test_the_command_says_and_records_what_it_allowed_for(lfsr, tmp_path, flags):
    np.save(tmp_path / "in.npy", shot())
    ran = lfsr("upscale", tmp_path / "in.npy", tmp_path / "out", "--views=2x3", "--quality=fast", "--json", *flags)
    assert ("aberration" in ran.json()["rig"]) == ("Lytro Illum" in ran.stderr) == (not flags)


@pytest.mark.parametrize("turn", [lambda views: views[::-1, ::-1], lambda views: views.transpose(1, 0, 3, 2, 4)])
def test_a_mirrored_or_portrait_capture_is_recognised(turn):
    rig = calibrate(LightField.from_array(turn(shot())))
    assert rig.record["aberration"] == ILLUM_ABERRATION
    assert "--ideal-lens" in rig.notes[-1]


def test_the_aberration_shrinks_with_the_views():
    rig = calibrate(LightField.from_array(shot()), max_size=270)
    assert rig.cameras.aberration == pytest.approx(ILLUM_ABERRATION / 2, rel=0.01)


@pytest.mark.parametrize(
    "change",
    [lambda views: views[:, :, :, :500], lambda views: views[:1], lambda views: views[[0, 0]][:, [0, 0]]],
    ids=["another size", "a pair", "identical views"],
)
def test_other_views_are_taken_to_have_an_ideal_lens(change):
    assert "aberration" not in calibrate(LightField.from_array(change(shot())), orientation="upright").record


@pytest.mark.parametrize("coma", [COMA / 9, 0], ids=["the central 3×3", "another camera"])
def test_views_of_an_illums_size_without_its_coma_are_left_alone(coma):
    rig = calibrate(LightField.from_array(shot(coma)))
    assert (rig.cameras.aberration, rig.notes) == (0, ())
