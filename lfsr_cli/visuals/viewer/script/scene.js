// The light field and its cameras. Pairs of numbers are [y, x], and a view's index counts row by row, upright.
// A point of disparity d at pixel p of the central view is at p - d * positions[view] + offsets[view] in another.

export const element = (id) => document.getElementById(id);
export const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
export const pair = (make) => [make(0), make(1)];

export const scene = JSON.parse(element("scene").textContent);
element("scene").remove(); // or the browser would hold every picture's text twice

export const { grid, size, comparison } = scene;
export const places = scene.positions.map((_, index) => [Math.floor(index / grid[1]), index % grid[1]]);
export const centre = pair((axis) => Math.floor(grid[axis] / 2));
/** The axes along which the views differ. */
export const axes = [0, 1].filter((axis) => grid[axis] > 1);

export const nearestView = ([row, column]) => Math.round(row) * grid[1] + Math.round(column);
export const distance = (one, other) => Math.hypot(one[0] - other[0], one[1] - other[1]);

export function bytesOf(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return bytes;
}

/** The views that `weigh` gives a positive weight. */
export function weighViews(weigh) {
  return places.map((place, index) => ({ index, weight: weigh(place) })).filter(({ weight }) => weight > 0);
}

/** The one, two or four views around a viewpoint, with their bilinear weights. */
export function viewsAround([y, x]) {
  return weighViews(([row, column]) => Math.max(0, 1 - Math.abs(row - y)) * Math.max(0, 1 - Math.abs(column - x)));
}

export function cameraAt(viewpoint) {
  const around = viewsAround(viewpoint);
  const mean = (pairs) =>
    pair((axis) => around.reduce((sum, { index, weight }) => sum + pairs[index][axis] * weight, 0));
  return { position: mean(scene.positions), offset: mean(scene.offsets) };
}

/** What a camera sees at pixel p with disparity d, a view has at p - d * baseline + drift. */
export function parallax(camera, index) {
  return {
    baseline: pair((axis) => scene.positions[index][axis] - camera.position[axis]),
    drift: pair((axis) => scene.offsets[index][axis] - camera.offset[axis]),
  };
}

/** A view's row and column as the user numbers them. A lone row or column needs one number. */
export function viewName(index) {
  const [row, column] = scene.numbers[index];
  return axes.length === 1 ? `View ${scene.numbers[index][numberedAlong(axes[0])]}` : `Row ${row}, column ${column}`;
}

/** Which of the user's two numbers changes along an upright axis. */
export const numberedAlong = (axis) => (scene.swapped ? 1 - axis : axis);
