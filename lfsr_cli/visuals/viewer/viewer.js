// Pairs of numbers are [y, x]. A point of disparity d at pixel p of the central view
// is at p - d * positions[view] + offsets[view] in another view.

const DRAG_THRESHOLD = 5; // screen pixels; a shorter movement is a click
const DRAG_SPAN = 0.5; // the share of the picture over which a drag crosses the whole grid
const GLIDE_SECONDS = 0.06;
const DOT_PITCH = 14;
const ARROWS = { ArrowUp: [-0.5, 0], ArrowDown: [0.5, 0], ArrowLeft: [0, -0.5], ArrowRight: [0, 0.5] };

const element = (id) => document.getElementById(id);
const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
const pair = (make) => [make(0), make(1)];

function bytesOf(base64) {
  const text = atob(base64);
  return new Uint8Array(text.length).map((_, at) => text.charCodeAt(at));
}

const scene = JSON.parse(element("scene").textContent);
const { grid, size, reference, focusMap } = scene;
const [rows, columns] = grid;
const [height, width] = size;
const places = scene.views.map((_, index) => [Math.floor(index / columns), index % columns]);
const centre = pair((axis) => Math.floor(grid[axis] / 2));
const disparities = new Float32Array(bytesOf(focusMap.values).buffer);

const state = {
  viewpoint: centre, // in rows and columns of views, between them too
  goal: centre, // where the viewpoint is gliding to
  pointer: pair((axis) => Math.floor(size[axis] / 2)),
  focus: 0,
};

// Geometry

/** A per-view pair, interpolated at the viewpoint. */
function atViewpoint(pairs) {
  const share = (place) => pair((axis) => Math.max(0, 1 - Math.abs(place[axis] - state.viewpoint[axis])));
  const shares = places.map(share).map(([y, x]) => y * x);
  return pair((axis) => pairs.reduce((sum, value, index) => sum + value[axis] * shares[index], 0));
}

/** Each view's share of a round, soft-edged aperture around the viewpoint. */
function apertureWeights(aperture) {
  const radius = aperture * Math.hypot(...centre);
  const [y, x] = state.viewpoint;
  return places.map(([row, column]) => clamp(radius + 1 - Math.hypot(row - y, column - x), 0, 1));
}

/** The disparity of what a pixel of the current view shows. The map is the central view's, so walk back to it. */
function disparityAt(pixel) {
  const [position, offset] = [atViewpoint(scene.positions), atViewpoint(scene.offsets)];
  let disparity = 0;
  for (let step = 0; step < 4; step++) {
    const source = pair((axis) => clamp(pixel[axis] + disparity * position[axis] - offset[axis], 0, size[axis] - 1));
    const [y, x] = source.map((value) => Math.floor(value / focusMap.stride));
    disparity = disparities[y * focusMap.width + x];
  }
  return disparity;
}

// Drawing

function surface(canvas, [surfaceHeight, surfaceWidth]) {
  return Object.assign(canvas, { width: surfaceWidth, height: surfaceHeight }).getContext("2d");
}

const view = surface(element("view"), size);
const horizontal = surface(element("horizontal"), [columns * 8, width]);
const vertical = surface(element("vertical"), [height, rows * 8]);
const cameras = surface(element("cameras"), pair((axis) => grid[axis] * DOT_PITCH));
const rowMean = surface(document.createElement("canvas"), size);
const truthMean = surface(document.createElement("canvas"), size);

/** Fold an image into a running mean. The canvas has 8 bits, so long sums are made row by row. */
function blendIn(context, image, share, [y, x] = [0, 0]) {
  context.globalAlpha = share;
  context.drawImage(image, x, y);
  context.globalAlpha = 1;
}

/** Average the views, shifted so that the plane in focus lines up. */
function drawRefocused(context, images, weights) {
  const [position, offset] = [atViewpoint(scene.positions), atViewpoint(scene.offsets)];
  const shift = (index) =>
    pair((axis) => {
      const step = scene.positions[index][axis] - position[axis];
      return state.focus * step + offset[axis] - scene.offsets[index][axis];
    });
  const nearest = images[Math.round(state.viewpoint[0]) * columns + Math.round(state.viewpoint[1])];
  let total = 0;
  for (let row = 0; row < rows; row++) {
    let rowTotal = 0;
    for (let index = row * columns; index < (row + 1) * columns; index++) {
      if (weights[index] === 0) continue;
      if (rowTotal === 0) rowMean.drawImage(nearest, 0, 0); // fills the border that a shift uncovers
      rowTotal += weights[index];
      blendIn(rowMean, images[index], weights[index] / rowTotal, shift(index));
    }
    total += rowTotal;
    if (rowTotal > 0) blendIn(context, rowMean.canvas, rowTotal / total);
  }
}

function drawWipe(weights) {
  const edge = Math.round(element("wipe").valueAsNumber * width);
  if (edge === width) return;
  drawRefocused(truthMean, truths, weights);
  view.drawImage(truthMean.canvas, edge, 0, width - edge, height, edge, 0, width - edge, height);
  view.fillStyle = "white";
  if (edge > 0) view.fillRect(edge, 0, Math.ceil(width / 800), height);
}

function drawEpis(images) {
  const [y, x] = state.pointer;
  const [row, column] = state.viewpoint.map(Math.round);
  horizontal.imageSmoothingEnabled = vertical.imageSmoothingEnabled = false;
  places.forEach(([r, c], index) => {
    if (r === row) horizontal.drawImage(images[index], 0, y, width, 1, 0, c * 8, width, 8);
    if (c === column) vertical.drawImage(images[index], x, 0, 1, height, r * 8, 0, 8, height);
  });
  element("epi-label").textContent = `EPIs\n↑ x = ${x}\n← y = ${y}`;
}

function drawCameras(weights) {
  cameras.clearRect(0, 0, cameras.canvas.width, cameras.canvas.height);
  places.forEach(([row, column], index) => {
    cameras.fillStyle = `rgb(110 180 255 / ${0.15 + 0.85 * weights[index]})`;
    cameras.fillRect(column * DOT_PITCH + 1, row * DOT_PITCH + 1, DOT_PITCH - 2, DOT_PITCH - 2);
  });
}

const showingErrors = () => reference && element("mode").value === "error";

function drawView() {
  const aperture = showingErrors() ? 0 : element("aperture").valueAsNumber;
  const weights = apertureWeights(aperture);
  drawRefocused(view, showingErrors() ? errors : results, weights);
  if (reference && !showingErrors()) drawWipe(weights);
  drawCameras(weights);

  const [row, column] = state.viewpoint;
  element("place").value = `row ${row.toFixed(1)}, column ${column.toFixed(1)}`;
  element("aperture-value").value = aperture.toFixed(2);
  element("focus-value").value = `${state.focus.toFixed(2)} px`;
  if (reference) {
    const score = reference.psnr[Math.round(row) * columns + Math.round(column)];
    element("score").value = score < 100 ? `nearest view: ${score.toFixed(2)} dB` : "nearest view: exact";
    element("aperture").disabled = element("wipe-controls").hidden = element("wipe-labels").hidden = showingErrors();
    element("legend").hidden = !showingErrors();
  }
}

let lastFrame = null; // the time of the latest frame, while another is due
let viewIsStale = true;

function frame(now) {
  const ease = 1 - Math.exp(-Math.max(now - lastFrame, 0) / 1000 / GLIDE_SECONDS);
  const gap = pair((axis) => state.goal[axis] - state.viewpoint[axis]);
  const arrived = Math.hypot(...gap) < 0.01;
  state.viewpoint = arrived ? state.goal : pair((axis) => state.viewpoint[axis] + gap[axis] * ease);
  if (viewIsStale) drawView();
  drawEpis(showingErrors() ? errors : results);
  viewIsStale = !arrived;
  lastFrame = arrived ? null : now;
  document.body.ariaBusy = String(!arrived);
  if (!arrived) requestAnimationFrame(frame);
}

function redraw({ episOnly = false } = {}) {
  viewIsStale ||= !episOnly;
  if (lastFrame !== null) return;
  lastFrame = performance.now();
  document.body.ariaBusy = "true";
  requestAnimationFrame(frame);
}

// Input

function moveTo(goal) {
  state.goal = pair((axis) => clamp(goal[axis], 0, grid[axis] - 1));
  redraw();
}

function focusOn(disparity) {
  state.focus = element("focus").value = disparity;
  redraw();
}

function listen() {
  const canvas = view.canvas;
  let drag = null;
  const point = (event) => {
    const box = canvas.getBoundingClientRect();
    const share = [(event.clientY - box.top) / box.height, (event.clientX - box.left) / box.width];
    state.pointer = pair((axis) => clamp(Math.floor(share[axis] * size[axis]), 0, size[axis] - 1));
    redraw({ episOnly: true });
  };
  canvas.addEventListener("pointerdown", (event) => {
    if (!event.isPrimary || event.button !== 0) return;
    canvas.setPointerCapture(event.pointerId);
    drag = { start: [event.clientY, event.clientX], goal: state.goal, moved: false };
    point(event);
  });
  canvas.addEventListener("pointermove", (event) => {
    if (!event.isPrimary) return;
    point(event);
    if (!drag) return;
    const travel = [event.clientY - drag.start[0], event.clientX - drag.start[1]];
    drag.moved ||= Math.hypot(...travel) > DRAG_THRESHOLD;
    // The camera moves against the hand, so that near things follow it.
    const span = DRAG_SPAN * canvas.clientWidth;
    if (drag.moved) moveTo(pair((axis) => drag.goal[axis] - (travel[axis] / span) * (grid[axis] - 1)));
  });
  canvas.addEventListener("pointerup", (event) => {
    if (!event.isPrimary) return;
    if (drag && !drag.moved) {
      // Through a pinhole, focusing would seem to do nothing.
      if (element("aperture").valueAsNumber === 0) element("aperture").value = element("aperture").defaultValue;
      focusOn(disparityAt(state.pointer));
    }
    drag = null;
  });
  canvas.addEventListener("pointercancel", () => (drag = null));
  document.addEventListener("keydown", (event) => {
    const step = ARROWS[event.key];
    if (!step || event.altKey || event.metaKey || event.target.matches("input, select")) return;
    event.preventDefault();
    moveTo(pair((axis) => state.goal[axis] + step[axis]));
  });
  element("focus").addEventListener("input", (event) => focusOn(event.target.valueAsNumber));
  for (const id of ["aperture", "mode", "wipe"]) element(id).addEventListener("input", () => redraw());
}

// Start

function decode(jpeg) {
  return createImageBitmap(new Blob([bytesOf(jpeg)], { type: "image/jpeg" }));
}

/** A grey error map, in the colours of its scale. */
async function decodeError(jpeg) {
  const context = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
  context.drawImage(await decode(jpeg), 0, 0);
  const image = context.getImageData(0, 0, width, height);
  const { data } = image;
  for (let at = 0; at < data.length; at += 4) [data[at], data[at + 1], data[at + 2]] = reference.colours[data[at]];
  return createImageBitmap(image);
}

element("pictures").style.setProperty("--aspect", width / height);
element("summary").textContent = `${rows}×${columns} views of ${width}×${height}`;
const results = await Promise.all(scene.views.map(decode));
const truths = await Promise.all((reference?.views ?? []).map(decode));
const errors = await Promise.all((reference?.errors ?? []).map(decodeError));
if (reference) {
  element("comparison").hidden = false;
  element("aperture").value = 0; // blur would hide the differences
  element("limit").value = `≥ ${reference.limit}`;
  element("ramp").style.background = `linear-gradient(to right, ${reference.colours.map((rgb) => `rgb(${rgb})`)})`;
}
const [far, near] = focusMap.range;
const slack = Math.max(0.1, (near - far) / 10);
Object.assign(element("focus"), { min: far - slack, max: near + slack });
listen();
focusOn(disparityAt(state.pointer));
