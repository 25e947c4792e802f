"""The few things that the tests ask of a browser. Points are (x, y) in the window.

Playwright drives Chromium. It needs its own builds of Firefox and WebKit, so WebDriver drives the installed ones.
"""

import base64
import os
import shutil
from contextlib import contextmanager

SCREENS = {"desktop": {"width": 1100, "height": 720}, "phone": {"width": 390, "height": 664}}


def installed(program):
    path = os.environ.get(program.upper()) or shutil.which(program)
    assert path, f"install {program}, or set {program.upper()} to its path"
    return path


class Chromium:
    def __init__(self, browser, screen):
        self.has_touch = screen == "phone"
        phone = {"has_touch": True, "is_mobile": True, "device_scale_factor": 2}
        device = phone if self.has_touch else {"reduced_motion": "reduce"}  # not gliding saves time
        self.page = browser.new_context(viewport=SCREENS[screen], offline=True, **device).new_page()
        self.session, self.seen = self.page.context.new_cdp_session(self.page), []
        self.page.on("console", lambda message: message.type == "error" and self.seen.append(message.text))
        self.page.on("pageerror", lambda error: self.seen.append(error))
        self.page.on("dialog", lambda dialog: (self.seen.append(dialog.message), dialog.dismiss()))
        self.page.on("request", lambda request: request.is_navigation_request() or self.seen.append(request.url))

    def open(self, path):
        self.seen.clear()
        self.page.goto(path.as_uri())

    def faults(self):
        """Errors, dialogs and requests for other files."""
        return self.seen

    def run(self, expression):
        return self.page.evaluate(expression)

    def mouse(self, *steps):
        """Each step is a point, "down" or "up"."""
        for step in steps:
            getattr(self.page.mouse, step)() if isinstance(step, str) else self.page.mouse.move(*step)

    def fingers(self, *paths):
        for index, points in enumerate([*zip(*paths, strict=True), ()]):
            kind = "touchStart" if index == 0 else "touchMove" if points else "touchEnd"
            touches = [{"x": x, "y": y, "id": finger} for finger, (x, y) in enumerate(points)]
            self.session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": touches})

    def wheel(self, point, travel):
        self.mouse(point)
        self.page.mouse.wheel(0, travel)

    def key(self, name):
        self.page.keyboard.press(name)

    def download(self, start):
        with self.page.expect_download() as download:
            start()
        return download.value.suggested_filename, download.value.path().read_bytes()


class WebDriver:
    def __init__(self, driver, has_touch):
        self.driver, self.has_touch = driver, has_touch

    def open(self, path):
        self.driver.get(path.as_uri())
        self.run(
            "window.seen = [], onerror = onunhandledrejection = (fault) => seen.push(`${fault.reason ?? fault}`), 0"
        )

    def faults(self):
        return self.run("seen")

    def run(self, expression):
        return self.driver.execute_script(f"return ({expression})")

    def perform(self, *sources):
        self.driver.execute("actions", {"actions": list(sources)})

    @staticmethod
    def pointer(name, kind, steps):
        actions = [
            {"type": f"pointer{step.title()}", "button": 0}
            if isinstance(step, str)
            else {"type": "pointerMove", "x": round(step[0]), "y": round(step[1]), "duration": 0}
            for step in steps
        ]
        return {"type": "pointer", "id": name, "parameters": {"pointerType": kind}, "actions": actions}

    def mouse(self, *steps):
        self.perform(self.pointer("mouse", "mouse", steps))

    def fingers(self, *paths):
        steps = [[first, "down", *rest, "up"] for first, *rest in paths]
        self.perform(*(self.pointer(f"finger {index}", "touch", each) for index, each in enumerate(steps)))

    def wheel(self, point, travel):
        scroll = {"type": "scroll", "x": round(point[0]), "y": round(point[1]), "deltaX": 0, "deltaY": travel}
        self.perform({"type": "wheel", "id": "wheel", "actions": [scroll]})
        self.driver.execute("clearActionState")  # or WebKit takes an equal scroll for no change

    def key(self, name):
        from selenium.webdriver import Keys

        keys = [getattr(Keys, key.upper().replace("ARROW", "")) if key[1:] else key for key in name.split("+")]
        actions = [{"type": "keyDown", "value": key} for key in keys]
        actions += [{"type": "keyUp", "value": key} for key in keys[::-1]]
        self.perform({"type": "key", "id": "keys", "actions": actions})

    def download(self, start):
        """WebDriver has no downloads, so this takes the file that the page offers."""
        self.run("""void (window.offered = new Promise((resolve) => {
            let file;
            URL.createObjectURL = (blob) => ((file = blob), "");
            HTMLAnchorElement.prototype.click = function () {
                const reader = new FileReader();
                reader.onload = () => resolve([this.download, reader.result]);
                reader.readAsDataURL(file);
            };
        }))""")
        start()
        name, url = self.run("offered")
        return name, base64.b64decode(url.split(",")[1])


@contextmanager
def chromium(screen):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic"]
        yield Chromium(playwright.chromium.launch(executable_path=installed("chromium"), args=flags), screen)


@contextmanager
def firefox(screen):
    from selenium import webdriver

    options = webdriver.FirefoxOptions()
    options.add_argument("-headless")
    options.enable_bidi = True
    with webdriver.Firefox(options, webdriver.FirefoxService(installed("geckodriver"))) as driver:
        driver.browsing_context.set_viewport(driver.current_window_handle, SCREENS[screen])
        yield WebDriver(driver, has_touch=screen == "phone")


@contextmanager
def webkit(screen):
    """WebKitGTK needs a display, its driver has no touch, and its window is at least 447 px wide."""
    from selenium import webdriver

    with webdriver.WebKitGTK(service=webdriver.WebKitGTKService(installed("WebKitWebDriver"))) as driver:
        bars = driver.execute_script("return outerHeight - innerHeight")
        driver.set_window_size(SCREENS[screen]["width"], SCREENS[screen]["height"] + bars)
        yield WebDriver(driver, has_touch=False)


BROWSERS = {"chromium": chromium, "firefox": firefox, "webkit": webkit}
