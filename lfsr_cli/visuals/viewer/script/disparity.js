// The central view's rough disparity, and the same surfaces as any other camera sees them.

import { bytesOf, clamp, pair, scene, size } from "./scene.js";

export const map = scene.disparity; // its levels count from 1, for the farthest; 0 is a hole
export const disparityOf = (level) => map.farthest + (level - 1) * map.step;

const [mapHeight, mapWidth] = map.size;
const central = new Uint16Array(bytesOf(map.levels).buffer);

/** Forward warping with a depth buffer: each point moves by its own disparity, and the nearest hides the rest. */
export function levelsSeenBy({ position, offset }, levels = new Uint16Array(central.length)) {
  const scale = pair((axis) => map.size[axis] / size[axis]);
  const [startY, startX] = pair((axis) => 0.5 + (offset[axis] - disparityOf(0) * position[axis]) * scale[axis]);
  const [slopeY, slopeX] = pair((axis) => -map.step * position[axis] * scale[axis]);
  levels.fill(0);
  for (let y = 0, at = 0; y < mapHeight; y++) {
    for (let x = 0; x < mapWidth; x++, at++) {
      const level = central[at];
      const toY = y + startY + level * slopeY;
      const toX = x + startX + level * slopeX;
      if (toY < 0 || toX < 0 || toY >= mapHeight || toX >= mapWidth) continue;
      const to = (toY | 0) * mapWidth + (toX | 0);
      if (level > levels[to]) levels[to] = level;
    }
  }
  const passes = [
    () => fillHoles(levels, mapHeight, mapWidth, mapWidth, 1),
    () => fillHoles(levels, mapWidth, 1, mapHeight, mapWidth),
  ];
  for (const pass of Math.abs(slopeX) >= Math.abs(slopeY) ? passes : passes.reverse()) if (pass()) break;
  return levels;
}

/** What the central view could not see is background: each hole takes its farther side. Says whether none is left. */
function fillHoles(levels, lines, lineStride, length, stride) {
  let complete = true;
  for (let line = 0; line < lines; line++) {
    const first = line * lineStride;
    const end = first + length * stride;
    for (let at = first; at < end; at += stride) {
      if (levels[at]) continue;
      let next = at;
      while (next < end && !levels[next]) next += stride;
      const before = at > first ? levels[at - stride] : 0;
      const after = next < end ? levels[next] : 0;
      const level = Math.min(before || after, after || before);
      complete &&= level > 0;
      for (; at < next; at += stride) levels[at] = level;
    }
  }
  return complete;
}

export function roughDisparityAt(camera, pixel) {
  const [y, x] = pair((axis) =>
    clamp(Math.floor(((pixel[axis] + 0.5) * map.size[axis]) / size[axis]), 0, map.size[axis] - 1),
  );
  return disparityOf(levelsSeenBy(camera)[y * mapWidth + x]);
}
