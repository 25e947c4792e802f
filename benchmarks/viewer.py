"""How large the viewer's page is, how soon it opens and how fast it redraws, in Chromium without a GPU.

python benchmarks/viewer.py [PAGE.html]... [--keep DIR]

With no pages, it makes those of generated scenes; `--keep` saves making the scenes again. Beside each frame rate stands
the width of the picture that was drawn, since the page draws less finely where it must. CPU time is the browser's.
"""

import argparse
import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import psutil
from playwright.sync_api import Browser, Page, sync_playwright

import lfsr_cli as lfsr
from lfsr_cli.scenes import generate_light_field

# grid, size, shift
SCENES = {
    "7x7-512": ((7, 7), (512, 512), 12),
    "17x17-512": ((17, 17), (512, 512), 24),
    "17x17-1024": ((17, 17), (1024, 1024), 48),
    "7x7-1080p": ((7, 7), (1080, 1920), 40),
}
WINDOW = {"width": 1440, "height": 900}
SECONDS = 3
# What each action does once, and then at every frame; `wave` swings from 0 to 1.
ACTIONS = {
    "move": ("press(' ')", ""),
    "move at 4×": ("press('+'); press('+'); press(' ')", ""),
    "zoom": ("", "wheel(wave > 0.5 ? 20 : -20)"),
    "refocus": ("slide('aperture', 1)", "slide('focus', wave)"),
}
MEASURE = """async (seconds) => {
  const press = (key) => document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  const wheel = (deltaY) => stage.dispatchEvent(new WheelEvent("wheel", { deltaY, clientX: 500, clientY: 400 }));
  const slide = (id, share) => {
    const slider = document.getElementById(id);
    slider.value = +slider.min + share * (slider.max - slider.min);
    slider.dispatchEvent(new Event("input"));
  };
  const screen = view.getContext("2d"), draw = screen.drawImage, widths = [];
  let drawn = null;
  screen.drawImage = (image, ...box) => (drawn = image.width, draw.call(screen, image, ...box));
  START;
  for (let start = performance.now(), now = start; now < start + 1000 * seconds; ) {
    const wave = 0.5 - 0.5 * Math.cos((now - start) / 300);
    STEP;
    now = await new Promise(requestAnimationFrame);
    if (drawn) widths.push(drawn);
    drawn = null;
  }
  return widths.sort((a, b) => a - b);
}"""


def make_page(name: str, folder: Path) -> Path:
    """Dense grids are filled by optical flow, which is many times as quick as generating each view."""
    grid, size, shift = SCENES[name]
    if not (scene := folder / f"{name}.npy").exists():
        corners, _ = generate_light_field((2, 2), size, shift=shift, seed=7)
        lfsr.write(lfsr.upscale(corners, grid, model="flow"), scene)
    lfsr.view(scene, page := folder / f"{name}.html", overwrite=True)
    return page


def browser_seconds() -> float:
    return sum(sum(process.cpu_times()[:4]) for process in psutil.Process().children(recursive=True))


def open_page(browser: Browser, path: Path) -> tuple[Page, float, float]:
    """The page once its first picture is finished, and the seconds that took on the clock and on the CPU."""
    page = browser.new_page(viewport=WINDOW)
    start, cpu = perf_counter(), browser_seconds()
    page.goto(path.resolve().as_uri())
    page.wait_for_function("() => document.body.ariaBusy === 'false'")
    return page, perf_counter() - start, browser_seconds() - cpu


def measure(browser: Browser, path: Path) -> list[str]:
    openings, cells = [], []
    for start, step in ACTIONS.values():
        page, *opening = open_page(browser, path)
        openings.append(opening)
        cpu = browser_seconds()
        widths = page.evaluate(MEASURE.replace("START", start).replace("STEP", step), SECONDS)
        cost = 1000 * (browser_seconds() - cpu) / len(widths)
        cells.append(f"{len(widths) / SECONDS:.0f} ({widths[len(widths) // 2]} px, {cost:.0f} ms CPU)")
        page.close()
    seconds, cpu = sorted(openings)[len(openings) // 2]
    return [path.stem, f"{path.stat().st_size / 1e6:.1f}", f"{seconds:.1f} ({cpu:.1f} CPU)", *cells]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", nargs="*", type=Path)
    parser.add_argument("--keep", type=Path)
    chosen = parser.parse_args()
    with TemporaryDirectory() as scratch, sync_playwright() as playwright:
        pages = chosen.pages or [make_page(name, chosen.keep or Path(scratch)) for name in SCENES]
        program = os.environ.get("CHROMIUM") or shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])
        columns = ["MB", "seconds to open", *(f"{action}, frames/s" for action in ACTIONS)]
        print("| page |", " | ".join(columns), "|\n|---|" + "--:|" * len(columns))
        for path in pages:
            print("|", " | ".join(measure(browser, path)), "|", flush=True)


if __name__ == "__main__":
    main()
