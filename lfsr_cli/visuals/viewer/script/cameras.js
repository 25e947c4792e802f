// The grid of cameras, as they stood, under the user's own numbers. It shows the viewpoint, the aperture and the scores.

import { apertureRadius } from "./refocus.js";
import { axes, comparison, element, grid, nearestView, numberedAlong, pair, places, scene, viewName } from "./scene.js";
import { moveTo, settle, state } from "./state.js";

const MAX_LABELS = 9; // along a side; cells of a larger grid are too small for figures

export const scoreText = (psnr) => (psnr >= comparison.maxPsnr ? "exact" : `${psnr.toFixed(2)} dB`);
export const viewScore = (index) => (comparison.inputs[index] ? "input" : scoreText(comparison.psnr[index]));

function child(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function colourByScore(cells) {
  const scores = comparison.psnr.filter((_, index) => !comparison.inputs[index]);
  const [low, high] = [Math.min(...scores), Math.max(...scores)];
  cells.forEach((cell, index) => {
    const [psnr, isInput] = [comparison.psnr[index], comparison.inputs[index]];
    cell.title += `: ${viewScore(index)}`;
    if (grid[0] <= MAX_LABELS && grid[1] <= MAX_LABELS)
      cell.textContent = isInput ? "in" : psnr.toFixed(psnr < 99.95 ? 1 : 0);
    if (isInput) return;
    const share = high > low ? (psnr - low) / (high - low) : 1;
    cell.style.background = `rgb(${comparison.scoreColours[Math.round(share * 255)]})`;
    cell.style.color = share > 0.55 ? "black" : "white";
  });
}

export function buildCameras() {
  const pad = element("cells");
  element("cameras").style.cssText = `--rows: ${grid[0]}; --columns: ${grid[1]}`;
  const cells = places.map((_, index) => child(pad, "span", { className: "cell", title: viewName(index) }));
  if (comparison) colourByScore(cells);
  for (const axis of axes) {
    const every = Math.ceil(grid[axis] / MAX_LABELS);
    for (let at = 0; at < grid[axis]; at++) {
      const number = scene.numbers[nearestView(axis ? [0, at] : [at, 0])][numberedAlong(axis)];
      child(element(axis ? "column-numbers" : "row-numbers"), "span", { textContent: number % every ? "" : number });
    }
  }

  function placeUnder({ clientY, clientX }) {
    const { top, left, height, width } = pad.getBoundingClientRect();
    return [((clientY - top) / height) * grid[0] - 0.5, ((clientX - left) / width) * grid[1] - 0.5];
  }
  pad.addEventListener("pointerdown", (event) => {
    pad.setPointerCapture(event.pointerId);
    moveTo(placeUnder(event).map(Math.round));
  });
  pad.addEventListener("pointermove", (event) => pad.hasPointerCapture(event.pointerId) && moveTo(placeUnder(event)));
  pad.addEventListener("lostpointercapture", settle);
}

export function drawCameras() {
  const radius = state.mode === "error" ? 0 : apertureRadius(state.aperture);
  for (const [id, side] of [
    ["marker", 1],
    ["pupil", 2 * radius + 1],
  ]) {
    const [height, width] = pair((axis) => `${(100 * side) / grid[axis]}%`);
    const [down, across] = pair((axis) => `${(100 * (state.viewpoint[axis] + 0.5 - side / 2)) / side}%`);
    Object.assign(element(id).style, { height, width, transform: `translate(${across}, ${down})` });
  }
  element("pupil").hidden = radius === 0;
}
