import numpy as np
import pytest
from browser.user import likeness
from two_planes import FAR, NEAR, PIXEL, sharpness, two_planes

import lfsr_cli as lfsr

FIELD = two_planes()
WIRE, WIRE_X = 3, 40  # its disparity, and its place in the central view


def with_wire():
    views = FIELD.array()
    for row, column in np.ndindex(FIELD.grid):
        left, top = WIRE_X - WIRE * (column - 3), 16 + WIRE * (row - 3)
        views[row, column, :, left : left + 3] = np.roll(FIELD.view(0, 0)[:, :3], -top, 0) // 2
    return lfsr.LightField.from_array(views)


WIRED = with_wire()


def focus(user):
    return float(user.text("#focus-value").split()[0])


def test_clicking_sharpens_the_clicked_depth(visit):
    user, focused = visit(FIELD), {}
    for plane in (NEAR, FAR):
        user.click(PIXEL[plane])
        assert focus(user) == pytest.approx(plane, abs=0.1)
        focused[plane] = user.save()[1][..., :3]
    assert sharpness(focused[NEAR], NEAR) > 4 * sharpness(focused[FAR], NEAR)
    assert sharpness(focused[FAR], FAR) > 4 * sharpness(focused[NEAR], FAR)


def test_a_click_on_a_wire_from_a_corner_focuses_on_the_wire(visit):
    user = visit(WIRED)
    user.press(".cell", nth=0)
    user.click((WIRE_X + 3 * WIRE + 1, 50))
    assert focus(user) == pytest.approx(WIRE, abs=0.15)
    user.click((WIRE_X + 1, 50))  # where the central view has it
    assert focus(user) == pytest.approx(FAR, abs=0.15)


@pytest.mark.desktop
def test_the_page_refocuses_as_the_command_does(visit):
    user, inside = visit(FIELD), np.s_[8:-8, 8:-8]
    user.drag(*(user.on("#aperture", (share, 0.5)) for share in (0.02, 0.5, 1.02)))
    user.click(PIXEL[NEAR])
    name, saved = user.save()
    assert name == "scene_03_03_refocused.png"
    assert likeness(saved[inside][..., :3], lfsr.refocus(FIELD, disparity=NEAR)[inside]) > 50
    assert likeness(user.canvas(), saved[..., :3]) > 33


@pytest.mark.desktop
def test_a_page_that_was_scaled_down_counts_in_the_users_pixels(visit):
    user = visit(FIELD, max_size=64)
    user.click(PIXEL[NEAR])
    assert focus(user) == pytest.approx(NEAR, abs=0.15)
    x, y = (int(part.split()[1]) for part in user.text("#point").split(","))
    assert (x, y) == pytest.approx(PIXEL[NEAR], abs=1)
