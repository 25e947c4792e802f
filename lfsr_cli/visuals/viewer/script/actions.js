// What a button, a key or a click can ask for.

import { disparityAt } from "./autofocus.js";
import { fullSizePicture } from "./picture.js";
import { comparison, nearestView, scene } from "./scene.js";
import { busyWith, idle, settle, state, update } from "./state.js";

const OPEN_APERTURE = 0.5;

/** It opens a pinhole, through which focusing would seem to do nothing. */
export const focusAt = (focus) => update({ focus, aperture: state.aperture || OPEN_APERTURE });

export function focusOn(pixel) {
  settle();
  busyWith(disparityAt(nearestView(state.goal), pixel).then(focusAt));
}

export const togglePin = () => update({ pinned: !state.pinned });

export function flip() {
  if (comparison) update({ mode: state.mode === "truth" ? "result" : "truth" });
}

export async function save() {
  settle();
  await idle();
  const numbers = scene.numbers[nearestView(state.viewpoint)].map((number) => String(number).padStart(2, "0"));
  const refocused = state.aperture > 0 && state.mode !== "error";
  const name = [document.title, ...numbers, comparison && state.mode, refocused && "refocused"]
    .filter(Boolean)
    .join("_");
  fullSizePicture().toBlob((png) => {
    const link = Object.assign(document.createElement("a"), {
      href: URL.createObjectURL(png),
      download: `${name}.png`,
    });
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000); // a phone asks before it downloads
  });
}
