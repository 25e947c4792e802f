// The mouse, fingers and the wheel on the picture.

import { focusOn } from "./actions.js";
import { clamp, distance, element, grid, pair } from "./scene.js";
import { moveTo, settle, state, update } from "./state.js";
import { pixelAt, viewport, zoomBy } from "./zoom.js";

const DRAG_THRESHOLD = 6; // screen pixels; a shorter movement is a click
const DRAG_SPAN = 0.5; // the share of the picture over which a drag crosses the whole grid
const WHEEL_RATE = { wheel: 0.002, pinch: 0.01 }; // a touchpad's pinch comes as a wheel with Ctrl held
const WHEEL_UNITS = [1, 33, 800]; // pixels in a pixel, a line and a page

const pointers = new Map(); // where each one that is down was last
let gesture = null;

const pointOf = (event) => [event.clientY, event.clientX];

/** The point between the first two fingers and their distance. One finger has a grip of any constant width. */
function grip() {
  const [one, other = one] = pointers.values();
  return { middle: pair((axis) => (one[axis] + other[axis]) / 2), width: Math.max(distance(one, other), 1) };
}

/** A pinch counts from here. Step by step it would drift, since fingers report in turn and the zoom has limits. */
const takeGrip = () => (gesture.base = { zoom: state.zoom, middle: state.middle, grip: grip() });

function press(event) {
  event.currentTarget.setPointerCapture(event.pointerId);
  pointers.set(event.pointerId, pointOf(event));
  if (pointers.size > 1) {
    // The first finger of a pinch always slips a little before the second lands.
    if (gesture.kind === "move") moveTo(gesture.goal);
    gesture.kind = "pan";
  } else {
    const kind = event.target.closest("#wipe") ? "wipe" : event.button === 0 ? "click" : "pan";
    gesture = { kind, drag: state.panning || event.shiftKey ? "pan" : "move", start: pointOf(event), goal: state.goal };
  }
  takeGrip();
}

function move(event) {
  const to = pointOf(event);
  if (!pointers.has(event.pointerId)) return state.pinned || update({ point: pixelAt(to) });
  if (gesture.kind === "click") {
    if (distance(gesture.start, to) < DRAG_THRESHOLD) return;
    gesture.kind = gesture.drag;
  }
  pointers.set(event.pointerId, to);
  if (gesture.kind === "pan") {
    const [before, now] = [gesture.base.grip, grip()];
    zoomBy(now.width / before.width, before.middle, now.middle, gesture.base);
  } else if (gesture.kind === "wipe") {
    const { left, width } = element("frame").getBoundingClientRect();
    update({ wipe: clamp((to[1] - left) / width, 0, 1) });
  } else {
    // The camera moves against the hand, so that near things follow it.
    const rate = (Math.max(...grid) - 1) / (DRAG_SPAN * Math.max(...viewport().frame));
    moveTo(pair((axis) => gesture.goal[axis] - (to[axis] - gesture.start[axis]) * rate));
  }
}

function release(event) {
  if (!pointers.delete(event.pointerId)) return;
  if (pointers.size > 0) takeGrip();
  else if (gesture.kind === "click" && event.type === "pointerup") click(gesture.start);
  else if (!state.playing) settle();
}

function click(point) {
  const pixel = pixelAt(point);
  if (state.click === "pin" || state.mode === "error") return update({ point: pixel, pinned: true });
  if (!state.pinned) update({ point: pixel });
  focusOn(pixel);
  Object.assign(element("ring").style, { top: `${point[0]}px`, left: `${point[1]}px` });
  element("ring").animate({ opacity: [1, 1, 0], scale: [1.4, 1, 1] }, 700);
}

function wheel(event) {
  event.preventDefault();
  const travel = clamp(
    event.deltaY * WHEEL_UNITS[event.deltaMode] * WHEEL_RATE[event.ctrlKey ? "pinch" : "wheel"],
    -1,
    1,
  );
  zoomBy(Math.exp(-travel), pointOf(event));
}

export function listenToGestures() {
  const frame = element("frame");
  frame.addEventListener("pointerdown", press);
  frame.addEventListener("pointermove", move);
  frame.addEventListener("pointerup", release);
  frame.addEventListener("pointercancel", release);
  frame.addEventListener("contextmenu", (event) => event.preventDefault());
  // Or a quick drag would start a fling, and the next tap would only stop it.
  for (const id of ["stage", "cells"])
    element(id).addEventListener("touchmove", (event) => event.preventDefault(), { passive: false });
  element("stage").addEventListener("wheel", wheel, { passive: false });
}
