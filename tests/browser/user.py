"""Someone at the page, with a mouse or with fingers. The picture's pixels are (x, y)."""

import base64

import cv2
import numpy as np

from lfsr_cli.metrics import luma, psnr

IDLE = """new Promise(function wait(resolve) {
  const isIdle = () => document.body.getAttribute("aria-busy") === "false";
  requestAnimationFrame(() => requestAnimationFrame(() => (isIdle() ? resolve() : wait(resolve))));
})"""


def decode(png):
    pixels = cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_UNCHANGED)
    return cv2.cvtColor(pixels, cv2.COLOR_BGRA2RGBA if pixels.shape[2] == 4 else cv2.COLOR_BGR2RGBA)


def scaled(shown, size):
    return cv2.resize(shown, size[::-1], interpolation=cv2.INTER_AREA)


def likeness(shown, expected):
    """Y PSNR, once what is shown is scaled to the size of what was expected."""
    return psnr(luma(scaled(shown, expected.shape[:2])), luma(expected))


class User:
    def __init__(self, browser, size):
        self.browser, self.size = browser, size

    def ask(self, selector, expression, nth=0):
        """Something about an element, `it`, once the page is idle."""
        return self.browser.run(
            f"{IDLE}.then(() => ((it) => {expression})(document.querySelectorAll('{selector}')[{nth}]))"
        )

    def text(self, selector):
        return self.ask(selector, "it.textContent")

    def texts(self, selector):
        return self.ask("body", f"[...document.querySelectorAll('{selector}')].map((each) => each.textContent)")

    def box(self, selector, nth=0):
        """Left, top, width and height, which are 0 for what is not shown."""
        return np.array(
            self.ask(selector, "['x', 'y', 'width', 'height'].map((key) => it.getBoundingClientRect()[key])", nth)
        )

    def rgba(self, selector="#view"):
        return decode(base64.b64decode(self.ask(selector, "it.toDataURL()").split(",")[1]))

    def canvas(self, selector="#view"):
        return self.rgba(selector)[..., :3]

    def shown_view(self, field):
        """The row and column of the view that the whole picture shows."""
        shown = scaled(self.canvas(), field.size)
        scores = {place: likeness(shown, field.view(*place)) for place in np.ndindex(field.grid)}
        second, best = sorted(scores, key=scores.get)[-2:]
        assert scores[best] > max(33, scores[second] + 5)
        return best

    def on(self, selector, share=(0.5, 0.5), nth=0):
        box = self.box(selector, nth)
        return tuple(box[:2] + box[2:] * share)

    def over(self, pixel):
        """Where a pixel is while the whole picture fits."""
        return self.on("#view", (np.array(pixel) + 0.5) / self.size[::-1])

    def drag(self, *points):
        if self.browser.has_touch:
            self.browser.fingers(points)
        else:
            self.browser.mouse(points[0], "down", *points[1:], "up")

    def press(self, selector, share=(0.5, 0.5), nth=0):
        self.drag(self.on(selector, share, nth))

    def click(self, pixel):
        self.drag(self.over(pixel))

    def type(self, *keys):
        for key in keys:
            self.browser.key(key)

    def zoom_in(self, point):
        """By a pinch or the wheel, to about 2.7 times."""
        if self.browser.has_touch:
            self.browser.fingers(*([(point[0] + side * gap, point[1]) for gap in (18, 30, 49)] for side in (-1, 1)))
        else:
            for _ in range(4):
                self.browser.wheel(point, -125)

    def save(self):
        """The file's name, and its RGBA."""
        name, png = self.browser.download(lambda: self.press("#save"))
        return name, decode(png)
