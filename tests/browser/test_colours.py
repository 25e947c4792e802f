from dataclasses import replace

import numpy as np
import pytest
from two_planes import NEAR, SQUARE, two_planes

import lfsr_cli as lfsr
from lfsr_cli.ops import icc

FIELD = two_planes()
WIDE_GAMUT = replace(FIELD, profile=icc.made_profile("rgb", icc.PRIMARIES[12]))
GREEN = 0, 255, 0


def cut_out():
    """The near square alone, over a hidden green."""
    views = np.zeros((*FIELD.grid, *FIELD.size, 4), np.uint8)
    views[..., :3] = GREEN
    for row, column in np.ndindex(FIELD.grid):
        shifts = NEAR * (3 - row), NEAR * (3 - column)
        square = tuple(slice(span.start + by, span.stop + by) for span, by in zip(SQUARE, shifts, strict=True))
        views[row, column][square] = 255
        views[row, column][square][..., :3] = FIELD.view(row, column)[square] // 4 + 96
    return lfsr.LightField.from_array(views)


CUT_OUT = cut_out()


def is_greyish(picture):
    """Whether all that shows has the square's muted colours, with no hidden green and no dark fringe."""
    return bool((np.abs(picture[picture[..., 3] > 40, :3] - 128.0) < 40).all())


@pytest.mark.desktop
def test_a_wide_gamut_scene_is_saved_in_srgb(visit):
    saved, view = visit(WIDE_GAMUT).save()[1][..., :3], FIELD.view(3, 3)
    assert np.array_equal(saved, icc.converted(view, WIDE_GAMUT.profile))
    assert np.abs(saved - view.astype(int)).max() > 20


@pytest.mark.desktop
def test_transparency_stays_and_hides_its_colours(visit):
    user = visit(CUT_OUT, orientation="upright")
    saved, view = user.save()[1], CUT_OUT.view(3, 3)
    assert np.array_equal(saved[..., 3], view[..., 3])
    assert np.array_equal(saved[SQUARE], view[SQUARE])
    assert "gradient" in user.ask("#view", "getComputedStyle(it).backgroundImage")

    for setting in ("#aperture", "#focus"):  # between views: first through a pinhole, then blurred
        user.browser.mouse(user.on("#cells"), "down", user.on("#cells", (4 / 7, 4 / 7)))
        between = user.rgba()
        user.browser.mouse("up")
        assert is_greyish(between)
        assert 0.17 < between[..., 3].mean() / 255 < 0.2  # the square is 0.1875 of the picture
        user.press(setting, (0.5 if setting == "#aperture" else 0.03, 0.5))
    blurred = user.save()[1]
    assert is_greyish(blurred)
    assert ((blurred[..., 3] > 40) & (blurred[..., 3] < 215)).sum() > 100
