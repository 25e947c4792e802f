// Refocusing: shift the views until one depth lines up, then average them.
// A lens is a `viewpoint`, an `aperture` from 0 to 1, and the disparity that is in `focus`.

import { pixelsOf, resize, surface } from "./canvas.js";
import {
  cameraAt,
  centre,
  clamp,
  distance,
  nearestView,
  pair,
  parallax,
  places,
  scene,
  size,
  weighViews,
} from "./scene.js";

const DRAFT_VIEWS = 50;

const group = surface();

/** In steps between views. An aperture of 1 takes in every view from the central one. */
export const apertureRadius = (aperture) => aperture * Math.hypot(...centre);

/** The views within a round, soft-edged aperture, each with its weight and the shift that puts it in focus. */
function viewsInLens({ viewpoint, aperture, focus }) {
  const camera = cameraAt(viewpoint);
  return weighViews((place) => clamp(apertureRadius(aperture) + 1 - distance(place, viewpoint), 0, 1)).map((view) => {
    const { baseline, drift } = parallax(camera, view.index);
    return { ...view, shift: pair((axis) => focus * baseline[axis] - drift[axis]) };
  });
}

/** Of too many views, an evenly spread part. */
export function draftViewsInLens(lens) {
  const [views, nearest] = [viewsInLens(lens), lens.viewpoint.map(Math.round)];
  for (let stride = 1; ; stride++) {
    const kept = views.filter(({ index }) => places[index].every((at, axis) => (at - nearest[axis]) % stride === 0));
    if (kept.length <= DRAFT_VIEWS) return kept;
  }
}

/** Fills a canvas with a region of the picture. The canvas does the sums, on a GPU if it has one, but in 8 bits. */
export function refocusQuickly(context, { origin, extent }, viewpoint, views, pictures) {
  const { width, height } = context.canvas;
  const scale = [height / extent[0], width / extent[1]];
  const boxAt = (shift) => {
    const [top, left] = pair((axis) => (shift[axis] - origin[axis]) * scale[axis]);
    return [left, top, size[1] * scale[1], size[0] * scale[0]];
  };
  // A long running mean would stall in 8 bits, so groups are averaged first.
  const groupSize = Math.ceil(Math.sqrt(views.length));
  let total = 0;
  for (let start = 0; start < views.length; start += groupSize) {
    // Pictures that are much reduced do without smoothing, which would take most of the time.
    resize(group, [height, width]).imageSmoothingEnabled = 1.5 * scale[1] * size[1] > pictures[0].width;
    group.drawImage(pictures[nearestView(viewpoint)], ...boxAt([0, 0])); // fills the border that a shift uncovers
    let groupTotal = 0;
    for (const { index, weight, shift } of views.slice(start, start + groupSize)) {
      groupTotal += weight;
      mixIn(group, pictures[index], weight / groupTotal, boxAt(shift));
    }
    total += groupTotal;
    mixIn(context, group.canvas, groupTotal / total, [0, 0, width, height]);
  }
}

/** Mixes a picture into a running mean, over the box that it covers. */
function mixIn(context, picture, share, box) {
  context.save();
  context.globalAlpha = share;
  if (scene.transparent) {
    // Plain drawing would leave the old colour whole behind a transparent pixel.
    context.globalCompositeOperation = "destination-out";
    context.fillRect(...box);
    context.globalCompositeOperation = "lighter";
  }
  context.drawImage(picture, ...box);
  context.restore();
}

/** Gives a canvas the whole picture from a real view, as `lfsr refocus` makes it. It stops if `fullView` gives null. */
export async function refocusExactly(context, lens, fullView) {
  const views = viewsInLens(lens);
  if (views.length === 1) {
    const view = await fullView(views[0].index);
    return view && (resize(context, size).drawImage(view, 0, 0), context.canvas);
  }
  const sums = new Float32Array(size[0] * size[1] * 4);
  const totals = new Float32Array(size[0] * size[1]);
  for (const { index, weight, shift } of views) {
    const view = await fullView(index);
    if (!view) return null;
    // A view counts only where it saw the scene.
    const inside = pair((axis) => [
      Math.max(Math.ceil(shift[axis]), 0),
      size[axis] + Math.min(Math.floor(shift[axis]), 0),
    ]);
    accumulate(sums, totals, pixelsOf(view, [-shift[0], -shift[1]]).data, weight, ...inside.flat());
  }
  const image = new ImageData(size[1], size[0]);
  divide(image.data, sums, totals);
  resize(context, size).putImageData(image, 0, 0);
  return context.canvas;
}

/** Colours count by their alpha, so that those of transparent pixels do not show. */
function accumulate(sums, totals, pixels, weight, top, bottom, left, right) {
  const width = size[1];
  for (let y = top; y < bottom; y++) {
    for (let at = y * width + left, end = y * width + right; at < end; at++) {
      const share = weight * pixels[4 * at + 3];
      sums[4 * at] += share * pixels[4 * at];
      sums[4 * at + 1] += share * pixels[4 * at + 1];
      sums[4 * at + 2] += share * pixels[4 * at + 2];
      sums[4 * at + 3] += share;
      totals[at] += weight;
    }
  }
}

function divide(pixels, sums, totals) {
  for (let at = 0; at < pixels.length; at += 4) {
    for (let channel = at; channel < at + 3; channel++) pixels[channel] = sums[channel] / sums[at + 3];
    pixels[at + 3] = sums[at + 3] / totals[at / 4];
  }
}
