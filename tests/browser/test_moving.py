from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from browser.user import likeness, scaled
from two_planes import SIZE, two_planes

from lfsr_cli.rig import ORIENTATIONS

FIELD = two_planes()
GANTRY = two_planes((25, 25))
WIDE = GANTRY.select(range(0, 25, 4), range(0, 25, 4))  # 8 px of parallax between neighbours
STANFORD = GANTRY.central((17, 17))
PAIR, COLUMN = FIELD.select([3], [0, 6]), FIELD.select(range(7), [3])
TURNED = {name: ORIENTATIONS[name].to_given(two_planes((7, 9))) for name in ("mirror-both", "swap-mirror-rows")}


def test_dragging_moves_the_camera_against_the_hand(visit):
    user = visit(FIELD)
    assert user.shown_view(FIELD) == (3, 3)
    user.drag(user.over((40, 60)), user.over((70, 40)), user.over((100, 10)))
    assert user.shown_view(FIELD) == (6, 0)
    assert user.text("#place") == "Row 6, column 0"


def test_a_wide_scene_opens_sharp_and_has_no_ghosts_between_views(visit):
    user, inside = visit(WIDE), np.s_[6:-6, 6:-6]
    assert user.shown_view(WIDE) == (3, 3)
    user.browser.mouse(user.on("#cells"), "down", user.on("#cells", (4 / 7, 4 / 7)))
    shown, between = scaled(user.canvas(), SIZE), GANTRY.view(14, 14)
    user.browser.mouse("up")
    blend = WIDE.array()[3:5, 3:5].mean((0, 1)).astype(np.uint8)
    assert likeness(shown[inside], between[inside]) > likeness(blend[inside], between[inside]) + 8
    assert set(user.shown_view(WIDE)) <= {3, 4}  # let go, it comes to rest on a real view


@pytest.mark.parametrize("name", TURNED)
def test_views_go_by_the_users_own_numbers(visit, name):
    user = visit(TURNED[name])
    user.type("ArrowUp", "ArrowUp", "ArrowRight")
    row, column = user.shown_view(TURNED[name])
    assert (row, column) == {"mirror-both": (5, 3), "swap-mirror-rows": (5, 5)}[name]
    assert user.text("#place") == f"Row {row}, column {column}"
    assert user.texts("#row-numbers span") == list("6543210")


@pytest.mark.desktop
def test_a_central_block_keeps_its_numbers(visit):
    user = visit(GANTRY, crop=(7, 7))
    assert user.text("#place") == "Row 12, column 12"


def test_arrow_keys_work_after_every_control(visit):
    user = visit(FIELD, reference=FIELD)
    for control, key, column in (("#aperture", "Right", 4), ("#focus", "Right", 5), ("[value=truth]", "Left", 4)):
        user.press(control)
        settings = user.text("#settings")
        user.type(f"Arrow{key}")
        assert (user.text("#place"), user.text("#settings")) == (f"Row 3, column {column}", settings)


@pytest.mark.desktop
def test_a_slider_that_was_reached_by_tab_keeps_its_arrows(visit):
    user = visit(FIELD)
    user.type("Tab")
    user.ask("#aperture", "it.focus()")
    user.type("ArrowRight")
    assert (user.text("#aperture-value"), user.text("#place")) == ("0.01", "Row 3, column 3")


@pytest.mark.desktop
def test_playing_moves_by_itself_and_stops_on_a_view(visit):
    user = visit(FIELD)
    button = user.on("#play")
    user.drag(button)
    user.browser.run("""new Promise(function wait(resolve) {
      place.textContent === "Row 3, column 3" ? requestAnimationFrame(() => wait(resolve)) : resolve();
    })""")
    user.drag(button)
    assert user.text("#place") == "Row {}, column {}".format(*user.shown_view(FIELD))


def test_a_stereo_pair_has_controls_for_one_axis(visit):
    user = visit(PAIR, views=(1, 2))
    assert user.box("#vertical")[2] == 0 < user.box("#horizontal")[3]
    assert user.box("#cells")[2] > 5 * user.box("#cells")[3]
    user.drag(user.over((20, 10)), user.over((60, 50)), user.over((110, 90)))
    user.type("ArrowDown")
    assert (user.shown_view(PAIR), user.text("#place")) == ((0, 0), "View 0")
    user.press(".cell", nth=1)
    assert (user.shown_view(PAIR), user.text("#place")) == ((0, 1), "View 1")


@pytest.mark.desktop
def test_a_column_of_views_moves_up_and_down_only(visit):
    user = visit(COLUMN)
    assert user.box("#horizontal")[3] == 0 < user.box("#vertical")[2]
    user.type("ArrowRight", "ArrowDown")
    assert (user.shown_view(COLUMN), user.text("#place")) == ((4, 0), "View 4")


@pytest.mark.parametrize(("field", "reference"), [(FIELD, FIELD), (COLUMN, COLUMN), (STANFORD, None)])
def test_everything_fits_the_screen_and_dragging_does_not_scroll(visit, field, reference):
    user = visit(field, reference=reference)
    before = user.box("#view")
    user.drag(*(user.on("#view", (0.5, share)) for share in (0.9, 0.6, 0.3, 0.05)))
    assert np.array_equal(user.box("#view"), before)
    assert before[2] > 0.55 * user.ask("body", "innerWidth")
    assert user.ask("html", "[scrollY, it.scrollWidth - innerWidth, it.scrollHeight - innerHeight]") == [0, 0, 0]
    out_of_reach = """[...document.querySelectorAll("button, input, #cells")].filter((each) => {
        const { left, top, right, bottom } = each.getBoundingClientRect();
        const reached = ([x, y]) => each.contains(document.elementFromPoint(x, y));
        return right > left && ![[left + 4, top + 4], [right - 4, bottom - 4]].every(reached);
    }).map((each) => each.outerHTML)"""
    assert user.ask("body", out_of_reach) == []


@pytest.mark.desktop
def test_a_scene_named_like_markup_shows_as_text(visit):
    name = "<script>alert(1)<script><img src=x onerror=alert(2)> $scene &amp; 光"
    user = visit(replace(FIELD, source=Path(f"{name}.png")))
    assert user.text("h1") == user.text("title") == name
    assert user.texts("img") == []
