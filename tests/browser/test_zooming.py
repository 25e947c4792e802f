import numpy as np
import pytest
from browser.user import likeness
from two_planes import SIZE, two_planes

from lfsr_cli.visuals.viewer import page

FIELD = two_planes()
PIXEL = 88, 45
SQUARE = 48  # a pixel's side on the screen, at the most


@pytest.fixture
def user(visit, monkeypatch):
    """At a page that holds previews, as a large light field's does."""
    monkeypatch.setattr(page, "HELD_PIXELS", 1e5)
    return visit(FIELD, orientation="auto")  # an option, so that the page is another


def shown_part(user, view):
    """The left, top, width and height of the part of a view that the picture shows as squares of its exact colours."""
    density = user.ask("body", "devicePixelRatio")
    shown = user.canvas()[::density, ::density]
    for axis in (0, 1):
        edge = np.diff(shown, axis=axis).any(2).sum(1 - axis).argmax()
        shown = shown.take(range((edge + SQUARE // 2) % SQUARE, shown.shape[axis], SQUARE), axis)
    windows = np.lib.stride_tricks.sliding_window_view(view, shown.shape)[:, :, 0]
    ((top, left),) = np.argwhere((windows == shown).all((2, 3, 4)))
    return np.array([left, top, *shown.shape[1::-1]])


def test_zoom_reaches_single_pixels_and_stays_while_the_viewpoint_moves(user):
    point = user.over(PIXEL)
    for _ in range(4):
        user.zoom_in(point)
    part, box = shown_part(user, FIELD.view(3, 3)), user.box("#view")
    assert user.text("#zoom") == "4800%"
    assert part[:2] + part[2:] * (point - box[:2]) / box[2:] == pytest.approx(np.add(PIXEL, 0.5), abs=1.5)
    user.drag(*(user.on("#view", (share, 0.5)) for share in (0.9, 0.5, 0.1)))
    assert np.array_equal(shown_part(user, FIELD.view(3, 6)), part)
    user.press("#zoom")
    assert user.shown_view(FIELD) == (3, 6)


def test_panning_carries_the_picture_with_the_hand(visit):
    user = visit(FIELD)
    for _ in range(5):
        user.press("#zoom-in")
    part, (x, y) = shown_part(user, FIELD.view(3, 3)), user.on("#view")
    if user.browser.has_touch:
        user.browser.fingers(*([(x + side - 48 * step, y + 24 * step) for step in range(3)] for side in (-30, 30)))
    else:
        user.press("#pan")
        user.drag(*((x - 48 * step, y + 24 * step) for step in range(3)))
    assert shown_part(user, FIELD.view(3, 3))[:2] - part[:2] == pytest.approx([2, -1], abs=0.01)


def test_the_saved_picture_is_the_whole_view_at_full_size(user):
    user.zoom_in(user.over(PIXEL))
    user.type("ArrowLeft", "ArrowDown", "ArrowDown")
    name, saved = user.save()
    assert name == "scene_05_02.png"
    assert np.array_equal(saved, np.dstack([FIELD.view(5, 2), np.full(SIZE, 255)]))


@pytest.mark.desktop
def test_epis_run_through_the_chosen_pixel_at_full_size(user):
    user.press("[value=pin]")
    user.click(PIXEL)
    (x, y), views = PIXEL, FIELD.array()
    assert likeness(user.canvas("#horizontal-result"), views[3, :, y]) > 33
    assert likeness(user.canvas("#vertical-result"), views[:, 3, :, x].swapaxes(0, 1)) > 33
