// The keyboard.

import { flip, save, togglePin } from "./actions.js";
import { comparison, pair } from "./scene.js";
import { moveTo, state, togglePlaying, update } from "./state.js";
import { panBy, zoomBy } from "./zoom.js";

const PAN_PIXELS = 80;
const WIPE_STEP = 0.05;
const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
const KEYS = {
  "+": () => zoomBy(2),
  "=": () => zoomBy(2),
  "-": () => zoomBy(1 / 2),
  0: () => zoomBy(0),
  " ": togglePlaying,
  "[": () => update({ wipe: Math.max(state.wipe - WIPE_STEP, 0) }),
  "]": () => update({ wipe: Math.min(state.wipe + WIPE_STEP, 1) }),
  e: () => comparison && update({ mode: state.mode === "error" ? "result" : "error" }),
  f: flip,
  p: togglePin,
  s: save,
};

export function listenToKeys() {
  // A control keeps the keys that work it only if it was reached by Tab, not after it was clicked or touched.
  let tabbed = false;
  document.addEventListener("pointerdown", () => (tabbed = false), true);
  document.addEventListener("keydown", (event) => {
    tabbed ||= event.key === "Tab";
    const [step, action] = [ARROWS[event.key], KEYS[event.key.toLowerCase()]];
    if (event.altKey || event.ctrlKey || event.metaKey || !(step || action)) return;
    if (tabbed && (step ? event.target.matches("input") : event.key === " " && event.target.matches("button, summary")))
      return;
    event.preventDefault();
    if (action) action();
    else if (event.shiftKey) panBy(step.map((sign) => -sign * PAN_PIXELS));
    else moveTo(pair((axis) => Math.round(state.goal[axis]) + step[axis]));
  });
}
