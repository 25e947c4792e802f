// Which part of the picture is on the screen, and how large. Lengths on the screen are in CSS pixels.

import { clamp, element, pair, size } from "./scene.js";
import { state, update } from "./state.js";

const MAX_SCALE = 48; // screen pixels for one of the picture's

let room = [1, 1]; // what the EPIs leave of the stage

export function measureRoom() {
  const { clientHeight, clientWidth } = element("stage");
  room = [clientHeight - element("horizontal").offsetHeight, clientWidth - element("vertical").offsetWidth];
  room = room.map((length) => Math.max(length, 1));
  update();
}

const fittingScale = () => Math.min(room[0] / size[0], room[1] / size[1]);

/** The `frame` on the screen, and the region of the picture that fills it: its `origin` and `extent`. */
export function viewport({ zoom, middle } = state) {
  const scale = fittingScale() * zoom;
  const extent = pair((axis) => Math.min(size[axis], room[axis] / scale));
  const origin = pair((axis) => clamp(middle[axis] - extent[axis] / 2, 0, size[axis] - extent[axis]));
  return { scale, origin, extent, frame: extent.map((length) => Math.max(1, Math.round(length * scale))) };
}

const middleOf = ({ origin, extent }) => pair((axis) => origin[axis] + extent[axis] / 2);

/** How far a point of the window is from the middle of the frame, which never moves. */
function fromMiddle([y, x]) {
  const { top, left, height, width } = element("frame").getBoundingClientRect();
  return [y - top - height / 2, x - left - width / 2];
}

/** The picture's pixel under a point of the window. */
export function pixelAt(point) {
  const [shown, away] = [viewport(), fromMiddle(point)];
  return pair((axis) => clamp(Math.floor(middleOf(shown)[axis] + away[axis] / shown.scale), 0, size[axis] - 1));
}

/** Magnifies by a factor, and carries what was at one point of the window to another. With no point, the middle stays. */
export function zoomBy(factor, from = null, to = from, base = state) {
  const before = viewport(base);
  const zoom = clamp(base.zoom * factor, 1, Math.max(2, MAX_SCALE / fittingScale()));
  const [start, end] = [from, to].map((point) => (point ? fromMiddle(point) : [0, 0]));
  const middle = pair(
    (axis) => middleOf(before)[axis] + start[axis] / before.scale - end[axis] / (fittingScale() * zoom),
  );
  update({ zoom, middle: middleOf(viewport({ zoom, middle })), panning: state.panning && zoom > 1 });
}

export const panBy = (travel) => zoomBy(1, [0, 0], travel);

/** A canvas's own pixels for lengths on the screen. */
export const devicePixels = (lengths) => lengths.map((length) => Math.max(1, Math.round(length * devicePixelRatio)));
