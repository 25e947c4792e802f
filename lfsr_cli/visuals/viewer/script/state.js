// What the user has chosen, and the frames that follow a change.

import { centre, clamp, comparison, distance, element, grid, pair, places, size } from "./scene.js";

const GLIDE_SECONDS = matchMedia("(prefers-reduced-motion)").matches ? 1e-6 : 0.05;
const ORBIT_SECONDS = 2.5;

// An input has no error to judge, so a comparison opens at the most central new view.
const candidates = places.filter((_, index) => !comparison?.inputs[index]);
const home = candidates.reduce((best, place) => (distance(place, centre) < distance(best, centre) ? place : best));
const middle = pair((axis) => size[axis] / 2);

export const state = {
  viewpoint: home, // in rows and columns of views; between them only while it moves
  goal: home, // where the viewpoint is gliding to
  playing: false,
  aperture: 0,
  focus: 0, // the disparity that is sharp
  mode: comparison ? "wipe" : "result", // or "truth", or "error"
  wipe: 0.5, // the share of the frame that shows the result
  zoom: 1, // at 1, the whole picture fits
  middle, // the point of the picture in the middle of the frame
  point: middle.map(Math.floor), // the pixel that the EPIs run through
  pinned: false,
  click: comparison ? "pin" : "focus",
  panning: false, // whether a plain drag pans
};

let draw = null;
let lastFrame = null; // the time of the latest frame, while another is due
let tasks = 0;
const whenIdle = [];

export function drawFramesWith(drawer) {
  draw = drawer;
  update();
}

export function update(changes = {}) {
  Object.assign(state, changes);
  if (lastFrame !== null || !draw) return;
  lastFrame = performance.now();
  element("app").setAttribute("aria-busy", true);
  requestAnimationFrame(frame);
}

export function moveTo(goal) {
  update({ playing: false, goal: pair((axis) => clamp(goal[axis], 0, grid[axis] - 1)) });
}

/** The viewpoint always comes to rest on a real view, so that a still picture holds nothing that the page made up. */
export const settle = () => moveTo(state.goal.map(Math.round));

export const togglePlaying = () => (state.playing ? settle() : update({ playing: true }));

/** The page counts as busy until the work is done. */
export async function busyWith(work) {
  tasks++;
  try {
    return await work;
  } finally {
    tasks--;
    update();
  }
}

export const idle = () => new Promise((resolve) => (whenIdle.push(resolve), update()));

function orbit(now) {
  const angle = (2 * Math.PI * now) / 1000 / ORBIT_SECONDS;
  return pair((axis) => ((grid[axis] - 1) * (1 - (axis ? Math.cos(angle) : Math.sin(angle)))) / 2);
}

async function frame(now) {
  if (state.playing) state.goal = orbit(now);
  const { viewpoint, goal } = state;
  const ease = 1 - Math.exp(-Math.max(now - lastFrame, 0) / 1000 / GLIDE_SECONDS);
  const moving = state.playing || distance(viewpoint, goal) > 0.01;
  state.viewpoint = moving ? pair((axis) => viewpoint[axis] + (goal[axis] - viewpoint[axis]) * ease) : goal;
  lastFrame = moving ? now : null;
  if (moving) requestAnimationFrame(frame);
  await draw(now);
  if (lastFrame !== null || tasks > 0) return;
  element("app").setAttribute("aria-busy", false);
  for (const resolve of whenIdle.splice(0)) resolve();
}
