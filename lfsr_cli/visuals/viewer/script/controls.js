// Buttons, sliders and readouts. Lengths are given in the pixels of the user's own views.

import { flip, focusAt, save, togglePin } from "./actions.js";
import { scoreText, viewScore } from "./cameras.js";
import { map } from "./disparity.js";
import { axes, comparison, element, nearestView, scene, viewName } from "./scene.js";
import { state, togglePlaying, update } from "./state.js";
import { viewport, zoomBy } from "./zoom.js";

const BUTTONS = {
  save,
  flip,
  play: togglePlaying,
  pin: togglePin,
  pan: () => update({ panning: !state.panning }),
  "zoom-in": () => zoomBy(2),
  "zoom-out": () => zoomBy(1 / 2),
  zoom: () => zoomBy(0),
};
const choices = [...document.querySelectorAll("button[name]")]; // each sets the state's `name` to its `value`

export function buildControls() {
  const { classList } = element("app");
  classList.toggle("compared", Boolean(comparison));
  classList.toggle("transparent", scene.transparent);
  classList.toggle("one-row", !axes.includes(0));
  classList.toggle("one-column", !axes.includes(1));
  if (comparison) {
    element("mean").value = scoreText(comparison.mean);
    element("limit").value = `≥ ${comparison.limit}`;
    element("ramp").style.background =
      `linear-gradient(to right, ${comparison.errorColours.map((rgb) => `rgb(${rgb})`)})`;
  }
  const [far, near] = map.range;
  const slack = Math.max(0.1, (near - far) / 10);
  Object.assign(element("focus"), { min: far - slack, max: near + slack });

  for (const [id, action] of Object.entries(BUTTONS)) element(id).addEventListener("click", () => action());
  for (const choice of choices) choice.addEventListener("click", () => update({ [choice.name]: choice.value }));
  element("aperture").addEventListener("input", ({ target }) => update({ aperture: target.valueAsNumber }));
  element("focus").addEventListener("input", ({ target }) => focusAt(target.valueAsNumber));
}

function say(id, text) {
  if (element(id).textContent !== text) element(id).textContent = text;
}

export function drawControls() {
  const { frame, scale } = viewport();
  const index = nearestView(state.viewpoint);
  const [y, x] = state.point.map((at) => Math.floor((at + 0.5) * scene.reduction));
  Object.assign(element("frame").style, { height: `${frame[0]}px`, width: `${frame[1]}px` });
  element("wipe").style.left = `${100 * state.wipe}%`;
  Object.assign(element("app").dataset, { mode: state.mode, zoomed: state.zoom > 1, panning: state.panning });

  say("place", viewName(index));
  say("point", `x ${x}, y ${y}`);
  say("zoom", state.zoom > 1 ? `${Math.round((100 * scale) / scene.reduction)}%` : "Fit");
  say("aperture-value", state.aperture > 0 ? state.aperture.toFixed(2) : "pinhole");
  say("focus-value", `${(Math.round(100 * state.focus * scene.reduction) / 100).toFixed(2)} px`);
  if (comparison) say("score", viewScore(index));

  const focus = element("focus"); // a click may find something nearer or farther than the map knew of
  Object.assign(focus, { min: Math.min(focus.min, state.focus), max: Math.max(focus.max, state.focus) });
  for (const id of ["aperture", "focus"])
    Object.assign(element(id), { value: state[id], disabled: state.mode === "error" });
  for (const choice of choices) choice.setAttribute("aria-pressed", state[choice.name] === choice.value);
  for (const [id, pressed] of [
    ["play", state.playing],
    ["pin", state.pinned],
    ["pan", state.panning],
  ]) {
    element(id).setAttribute("aria-pressed", pressed);
  }
  element("pan").disabled = element("zoom-out").disabled = state.zoom === 1;
}
