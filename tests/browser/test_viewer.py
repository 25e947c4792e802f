"""The viewer in a real browser: `chromium` on PATH, or the program that the CHROMIUM variable names."""

import base64
import os
import shutil
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from playwright.sync_api import sync_playwright
from two_planes import FAR, INSIDE, NEAR, PIXEL, SIZE, sharpness, two_planes

import lfsr_cli as lfsr
from lfsr_cli.metrics import luma, psnr

FIELD = two_planes()
SAME_VIEW = 36  # a view keeps 44 dB through JPEG; its neighbours score 28


@pytest.fixture(scope="module")
def browser():
    program = os.environ.get("CHROMIUM") or shutil.which("chromium")
    assert program, "install Chromium, or set CHROMIUM to a Chrome or Chromium program"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def open_viewer(browser, tmp_path):
    """Opens a light field's page. Any console error, dialog or request for another file fails the test."""
    context = browser.new_context(viewport={"width": 900, "height": 600}, has_touch=True, offline=True)
    page, path, faults, requests = context.new_page(), tmp_path / "page.html", [], []
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: requests.append(request.url))

    def open_page(field=FIELD, **options):
        lfsr.view(field, path, **options)
        page.goto(path.as_uri())
        settle(page)
        return page

    yield open_page
    context.close()
    assert faults == []
    assert requests == [path.as_uri()]


def likeness(shown, expected):
    """PSNR of luma alone, since JPEG halves the resolution of colour."""
    return psnr(luma(shown), luma(expected))


def settle(page):
    page.wait_for_selector("body[aria-busy=false]")


def picture(page, canvas="view"):
    settle(page)
    url = page.locator(f"#{canvas}").evaluate("canvas => canvas.toDataURL()")
    return cv2.imdecode(np.frombuffer(base64.b64decode(url.split(",")[1]), np.uint8), cv2.IMREAD_COLOR_RGB)


def shown_view(page):
    """The row and column of the one view that the page shows."""
    shown = picture(page)
    (place,) = [place for place in np.ndindex(FIELD.grid) if likeness(shown, FIELD.view(*place)) > SAME_VIEW]
    return place


def on_screen(page, x, y):
    box = page.locator("#view").bounding_box()
    return box["x"] + (x + 0.5) / SIZE[1] * box["width"], box["y"] + (y + 0.5) / SIZE[0] * box["height"]


def test_dragging_moves_the_camera_against_the_hand(open_viewer):
    page = open_viewer()
    page.fill("#aperture", "0")
    assert shown_view(page) == (3, 3)
    page.mouse.move(*on_screen(page, 40, 60))
    page.mouse.down()
    page.mouse.move(*on_screen(page, 100, 10), steps=3)
    page.mouse.up()
    assert shown_view(page) == (6, 0)


def test_a_finger_drags_too(open_viewer):
    page = open_viewer()
    page.fill("#aperture", "0")
    session = page.context.new_cdp_session(page)
    for kind, pixels in (("touchStart", [(100, 48)]), ("touchMove", [(30, 48)]), ("touchEnd", [])):
        points = [dict(zip("xy", on_screen(page, *pixel), strict=True)) for pixel in pixels]
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    assert shown_view(page) == (3, 6)


def test_arrow_keys_move_by_half_a_view(open_viewer):
    page = open_viewer()
    page.fill("#aperture", "0")
    page.focus("#view")
    page.keyboard.press("ArrowRight")
    halfway = picture(page)
    assert likeness(halfway, FIELD.view(3, 3)) == pytest.approx(likeness(halfway, FIELD.view(3, 4)), abs=0.5)
    for key in ("ArrowRight", "ArrowUp", "ArrowUp"):
        page.keyboard.press(key)
    assert shown_view(page) == (2, 4)


@pytest.mark.parametrize("steps_right", [0, 6])
def test_clicking_sharpens_the_clicked_depth(open_viewer, steps_right):
    page = open_viewer()
    for _ in range(steps_right):
        page.keyboard.press("ArrowRight")
    focused = {}
    for plane in (NEAR, FAR):
        page.mouse.click(*on_screen(page, *PIXEL[plane]))
        focused[plane] = picture(page)
        assert float(page.input_value("#focus")) == pytest.approx(plane, abs=0.1)
    assert sharpness(focused[NEAR], NEAR) > 4 * sharpness(focused[FAR], NEAR)
    assert sharpness(focused[FAR], FAR) > 4 * sharpness(focused[NEAR], FAR)


def test_the_page_refocuses_as_the_command_does(open_viewer):
    page = open_viewer()
    page.fill("#aperture", "1")
    page.mouse.click(*on_screen(page, *PIXEL[NEAR]))
    inside = np.s_[8:-8, 8:-8]
    assert likeness(picture(page)[inside], lfsr.refocus(FIELD, disparity=NEAR)[inside]) > 38


def test_epis_follow_the_pointer(open_viewer):
    page, views = open_viewer(), FIELD.array()
    for x, y in ((90, 40), (20, 80)):
        page.mouse.move(*on_screen(page, x, y))
        assert likeness(picture(page, "horizontal")[::8], views[3, :, y]) > SAME_VIEW
        assert likeness(picture(page, "vertical")[:, ::8], views[:, 3, :, x].swapaxes(0, 1)) > SAME_VIEW


def test_a_reference_gives_a_wipe_and_an_error_map(open_viewer):
    views = FIELD.array()
    views[3, 3][INSIDE[NEAR]] = 0
    page = open_viewer(lfsr.LightField.from_array(views), reference=FIELD)
    page.fill("#wipe", "1")
    assert picture(page)[INSIDE[NEAR]].mean() < 10
    page.fill("#wipe", "0.25")
    assert likeness(picture(page)[INSIDE[NEAR]], FIELD.view(3, 3)[INSIDE[NEAR]]) > SAME_VIEW
    page.select_option("#mode", "error")
    errors = picture(page)
    assert errors[INSIDE[FAR]].mean() < 5 < 80 < errors[INSIDE[NEAR]].mean()
    assert page.is_visible("#legend")


def test_a_scene_named_like_markup_shows_as_text(open_viewer):
    name = "<script>alert(1)<script><img src=x onerror=alert(2)> $scene &amp; 光"
    page = open_viewer(replace(FIELD, source=Path(f"{name}.png")))
    assert page.inner_text("h1") == page.title() == name
    assert page.locator("img").count() == 0
