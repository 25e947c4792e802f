// A viewpoint between views: those around it are warped along the disparity, and blended where they see the point.

import { pixelsOf } from "./canvas.js";
import { disparityOf, levelsSeenBy, map } from "./disparity.js";
import { cameraAt, pair, parallax, places, scene, size, viewsAround } from "./scene.js";

const OCCLUDER_PIXELS = 0.75; // of disparity; anything less far in front is the same surface

const levelsHere = new Uint16Array(map.size[0] * map.size[1]);

/** Keeps the values that the latest call needed, since the next frame mostly needs the same. */
function recent(make) {
  let kept = new Map();
  return (keys) => {
    kept = new Map(keys.map((key) => [key, kept.get(key) ?? make(key)]));
    return keys.map((key) => kept.get(key));
  };
}

const levelsOfViews = recent((index) => levelsSeenBy(cameraAt(places[index])));

/** Gives a function that fills a canvas with a region of the picture at a viewpoint. */
export function interpolator(layer) {
  const imagesOf = recent((bitmap) => {
    const image = pixelsOf(bitmap);
    return scene.transparent ? scaleColours(image, (alpha) => alpha / 255) : image;
  });
  let output = null;
  let totals = null;
  return (context, region, viewpoint) => {
    const { width, height } = context.canvas;
    if (output?.width !== width || output.height !== height) {
      output = new ImageData(width, height);
      totals = new Int32Array(width * height);
    }
    const camera = cameraAt(viewpoint);
    const around = viewsAround(viewpoint).sort((one, other) => other.weight - one.weight);
    const images = imagesOf(around.map(({ index }) => layer.quick(index, (width * size[1]) / region.extent[1])));
    const levels = levelsOfViews(around.map(({ index }) => index));
    levelsSeenBy(camera, levelsHere);
    totals.fill(0);
    around.forEach(({ index, weight }, at) => {
      // Squared weights favour the nearest view, which fades the ghosts of what is too thin for the map.
      blendWarped(output, totals, region, images[at], levels[at], parallax(camera, index), weight ** 2);
    });
    context.putImageData(scene.transparent ? scaleColours(output, (alpha) => 255 / alpha) : output, 0, 0);
  };
}

/** Colours blend rightly only while they are multiplied by their alpha. */
function scaleColours(image, factorOf) {
  const { data } = image;
  for (let at = 0; at < data.length; at += 4) {
    if (data[at + 3] === 255) continue;
    const factor = factorOf(data[at + 3]);
    for (let channel = at; channel < at + 3; channel++) data[channel] *= factor;
  }
  return image;
}

/** Many times as fast as `Int32Array.from`. */
function table(length, valueAt) {
  const values = new Int32Array(length);
  for (let at = 0; at < length; at++) values[at] = valueAt(at);
  return values;
}

/** Folds one view into the output's running mean. */
function blendWarped(output, totals, { origin, extent }, image, levels, { baseline, drift }, weight) {
  const [mean, pixels] = [output, image].map(({ data }) => new Int32Array(data.buffer));
  const [down, across] = pair((axis) => {
    const [count, length] = [output, image].map(({ height, width }) => (axis ? width : height));
    const scale = length / size[axis];
    const inPicture = (at) => origin[axis] + ((at + 0.5) * extent[axis]) / count;
    const farthest = drift[axis] - disparityOf(0) * baseline[axis];
    return {
      // For each line or column of the output: its place in the map, and in the image at level 0, in 256ths of a pixel.
      inMap: table(count, (at) => (inPicture(at) * map.size[axis]) / size[axis]),
      start: table(count, (at) => Math.round(((inPicture(at) + farthest) * scale - 0.5) * 256)),
      slope: -map.step * baseline[axis] * scale * 256,
      toMap: table(length, (at) => ((at + 0.5) * map.size[axis]) / length),
    };
  });
  const tolerance = Math.round(OCCLUDER_PIXELS / map.step);
  for (let y = 0; y < output.height; y++) {
    blendLine(y, mean, totals, pixels, levelsHere, levels, down, across, Math.ceil(weight * 2 ** 20), tolerance);
  }
}

/** This loop is most of a frame's time, so it keeps to integers and calls nothing. */
function blendLine(y, mean, totals, pixels, here, there, down, across, weight, tolerance) {
  const { inMap, start, toMap } = across;
  const lineToMap = down.toMap;
  const width = start.length;
  const imageWidth = toMap.length;
  const mapWidth = map.size[1] | 0;
  const mapLine = Math.imul(down.inMap[y], mapWidth);
  const startY = down.start[y];
  const slopeY = +down.slope;
  const slopeX = +across.slope;
  const lastY = (lineToMap.length - 1) << 8;
  const lastX = (imageWidth - 1) << 8;
  const hiddenWeight = (weight >> 10) + 1; // not 0, so that a point which no view sees still gets a colour
  const M = 0x00ff00ff; // red and blue, or green and alpha: one multiplication serves two channels
  const HALF = 0x00800080;
  for (let x = 0, at = Math.imul(y, width); x < width; x++, at++) {
    const before = totals[at];
    if (before >> 4 > weight) continue; // it would not show
    const level = here[mapLine + inMap[x]];
    let fineY = (startY + ((level * slopeY) | 0)) | 0;
    let fineX = (start[x] + ((level * slopeX) | 0)) | 0;
    let share = weight;
    if (fineY < 0 || fineX < 0 || fineY > lastY || fineX > lastX) {
      fineY = fineY < 0 ? 0 : fineY > lastY ? lastY : fineY;
      fineX = fineX < 0 ? 0 : fineX > lastX ? lastX : fineX;
      share = hiddenWeight;
    } else if (
      there[Math.imul(lineToMap[(fineY + 128) >> 8], mapWidth) + toMap[(fineX + 128) >> 8]] >
      level + tolerance
    ) {
      share = hiddenWeight;
    }
    const right = fineX & 255;
    const lower = fineY & 255;
    const corner = (Math.imul(fineY >> 8, imageWidth) + (fineX >> 8)) | 0;
    const next = (right + 255) >> 8; // 0 on a whole pixel, such as the last
    const below = (corner + Math.imul((lower + 255) >> 8, imageWidth)) | 0;
    const a = pixels[corner],
      b = pixels[corner + next],
      c = pixels[below],
      d = pixels[below + next];
    const wd = (right * lower) >> 8,
      wb = right - wd,
      wc = lower - wd,
      wa = 256 - right - wc;
    const even = (Math.imul(a & M, wa) + Math.imul(b & M, wb) + Math.imul(c & M, wc) + Math.imul(d & M, wd) + HALF) | 0;
    const odd =
      (Math.imul((a >> 8) & M, wa) +
        Math.imul((b >> 8) & M, wb) +
        Math.imul((c >> 8) & M, wc) +
        Math.imul((d >> 8) & M, wd) +
        HALF) |
      0;
    totals[at] = before + share;
    const part = (((share << 8) + 0.5) / (before + share)) | 0;
    const old = mean[at];
    const meanEven = (Math.imul(old & M, 256 - part) + Math.imul((even >> 8) & M, part) + HALF) | 0;
    const meanOdd = (Math.imul((old >> 8) & M, 256 - part) + Math.imul((odd >> 8) & M, part) + HALF) | 0;
    mean[at] = ((meanEven >> 8) & M) | (meanOdd & ~M);
  }
}
