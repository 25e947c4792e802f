// The disparity of one pixel of one view. The rough map misses wires and whatever the central view does not see,
// so the pixel's own patch is also matched against other views, at full size.

import { pixelsOf } from "./canvas.js";
import { map, roughDisparityAt } from "./disparity.js";
import { layers } from "./layers.js";
import { axes, cameraAt, clamp, grid, nearestView, pair, parallax, places, size } from "./scene.js";

const PATCH_RADIUS = 3;
const LIKENESS = 12; // a pixel that differs from the clicked one by this many levels counts 1/e as much
const MISMATCH_CAP = 20; // a larger difference says no more than "another surface"
const SEARCH_STEP = 0.25; // pixels, in the farthest view
const MAX_STEPS = 1500;
const CHALLENGE = { ratio: 0.7, margin: 0.5 }; // how much better than the map a match must be, lest noise decide

/** Two views on each side along the view's row and column, or farther ones where the grid ends. */
function partnersOf(place) {
  return axes.flatMap((axis) => {
    const reach = Math.max(1, Math.round(grid[axis] / 7));
    const others = [1, -1, 2, -2, 3, -3, 4, -4].map((steps) => place[axis] + steps * reach);
    const inside = others.filter((at) => at >= 0 && at < grid[axis]).slice(0, 4);
    return inside.map((at) => nearestView(pair((each) => (each === axis ? at : place[each]))));
  });
}

/** Gives a function that samples a view's RGB anywhere within a box. */
async function samplerOf(index, low, high) {
  const origin = pair((axis) => clamp(Math.floor(low[axis]), 0, size[axis] - 1));
  const extent = pair((axis) => clamp(Math.ceil(high[axis]), origin[axis], size[axis] - 1) - origin[axis] + 1);
  const { data } = pixelsOf(await layers.result.full(index), origin, extent);
  return (atY, atX, channel) => {
    const y = clamp(atY - origin[0], 0, extent[0] - 1);
    const x = clamp(atX - origin[1], 0, extent[1] - 1);
    const along = (line) => {
      const left = data[(line * extent[1] + Math.floor(x)) * 4 + channel];
      return left + (data[(line * extent[1] + Math.ceil(x)) * 4 + channel] - left) * (x % 1);
    };
    const upper = along(Math.floor(y));
    return upper + (along(Math.ceil(y)) - upper) * (y % 1);
  };
}

function difference(colour, sample, y, x) {
  let sum = 0;
  for (let channel = 0; channel < 3; channel++) sum += Math.abs(colour[channel] - sample(y, x, channel));
  return sum / 3;
}

/** The pixels around one, weighted by how like it they are, so that a wire outvotes the wall behind it. */
async function patchAround(index, pixel) {
  const sample = await samplerOf(index, ...[-1, 1].map((side) => pixel.map((at) => at + side * PATCH_RADIUS)));
  const colourAt = (y, x) => [0, 1, 2].map((channel) => sample(y, x, channel));
  const patch = [];
  for (let y = pixel[0] - PATCH_RADIUS; y <= pixel[0] + PATCH_RADIUS; y++) {
    for (let x = pixel[1] - PATCH_RADIUS; x <= pixel[1] + PATCH_RADIUS; x++) {
      const apart =
        difference(colourAt(...pixel), sample, y, x) / LIKENESS + Math.hypot(y - pixel[0], x - pixel[1]) / 2;
      patch.push({ y, x, colour: colourAt(y, x), weight: Math.exp(-apart) });
    }
  }
  const total = patch.reduce((sum, { weight }) => sum + weight, 0);
  return patch.map((each) => ({ ...each, weight: each.weight / total }));
}

export async function disparityAt(index, pixel) {
  const camera = cameraAt(places[index]);
  const rough = roughDisparityAt(camera, pixel);
  const slack = Math.max(map.range[1] - map.range[0], Math.max(...size) / 30);
  const [far, near] = [map.range[0] - slack / 4, map.range[1] + slack]; // what the map misses is mostly in front
  const patch = await patchAround(index, pixel);
  const partners = [];
  for (const other of partnersOf(places[index])) {
    const { baseline, drift } = parallax(camera, other);
    const shift = (disparity) => pair((axis) => drift[axis] - disparity * baseline[axis]);
    const corner = (pick, side) =>
      pair((axis) => pixel[axis] + pick(shift(far)[axis], shift(near)[axis]) + side * PATCH_RADIUS);
    const sample = await samplerOf(other, corner(Math.min, -1), corner(Math.max, 1));
    partners.push({ shift, sample, length: Math.hypot(...baseline) });
  }
  if (partners.length === 0) return rough;

  function cost(disparity) {
    const mismatches = partners.map(({ shift, sample }) => {
      const [down, across] = shift(disparity);
      const mismatch = ({ y, x, colour }) => Math.min(difference(colour, sample, y + down, x + across), MISMATCH_CAP);
      return patch.reduce((sum, each) => sum + each.weight * mismatch(each), 0);
    });
    // The worst views are left out: something may hide the point from them.
    const best = mismatches.sort((one, other) => one - other).slice(0, Math.ceil(0.75 * partners.length));
    return best.reduce((sum, mismatch) => sum + mismatch) / best.length;
  }

  const step = Math.max(SEARCH_STEP / Math.max(...partners.map(({ length }) => length)), (near - far) / MAX_STEPS);
  let [found, lowest] = [rough, cost(rough) * CHALLENGE.ratio - CHALLENGE.margin];
  for (let disparity = far; disparity <= near; disparity += step) {
    const mismatch = cost(disparity);
    if (mismatch < lowest) [found, lowest] = [disparity, mismatch];
  }
  return found;
}
