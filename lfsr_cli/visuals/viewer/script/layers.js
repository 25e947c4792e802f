// The pictures of every view: the result and, in a comparison, the truth and the error.
// A small light field is held whole. A large one is held as previews, and decodes full-size views as they are needed.

import { pixelsOf } from "./canvas.js";
import { bytesOf, comparison, scene } from "./scene.js";
import { update } from "./state.js";

const CACHED_PIXELS = 64e6;

const cache = new Map(); // full-size views by their encoded pictures, the least recently used first
const decoding = new Map();

class Layer {
  constructor({ views, previews }, palette = null) {
    [this.views, this.previews] = [views, previews ?? views].map((some) => some.map((base64) => ({ base64 })));
    this.isWhole = !previews;
    this.palette = palette && new Uint32Array(new Uint8Array(palette.flatMap((rgb) => [...rgb, 255])).buffer);
  }

  async load() {
    this.held = await Promise.all(this.previews.map((picture) => this.decode(picture)));
  }

  async decode({ base64 }) {
    const bitmap = await createImageBitmap(new Blob([bytesOf(base64)]));
    if (!this.palette) return bitmap;
    const image = pixelsOf(bitmap);
    bitmap.close();
    const pixels = new Uint32Array(image.data.buffer);
    for (let at = 0; at < pixels.length; at++) pixels[at] = this.palette[pixels[at] & 255];
    return createImageBitmap(image);
  }

  /** A view at full size. Use it at once: the cache may close it after the next pause. */
  async full(index) {
    const picture = this.views[index];
    if (this.isWhole || cache.has(picture)) return this.best(index);
    if (!decoding.has(picture))
      decoding.set(
        picture,
        this.decode(picture).then((bitmap) => remember(picture, bitmap)),
      );
    return decoding.get(picture);
  }

  /** The largest picture of a view that needs no waiting. */
  best(index) {
    const picture = this.views[index];
    const bitmap = cache.get(picture);
    if (cache.delete(picture)) cache.set(picture, bitmap);
    return bitmap ?? this.held[index];
  }

  /** A picture to draw now, `width` pixels across. Where the preview is too coarse, a later frame gets the view. */
  quick(index, width) {
    if (this.isWhole || width < 1.4 * this.held[index].width) return this.held[index];
    if (!cache.has(this.views[index]) && decoding.size < 2) this.full(index).then(() => update());
    return this.best(index);
  }
}

function remember(picture, bitmap) {
  decoding.delete(picture);
  cache.set(picture, bitmap);
  for (const [oldest, unused] of cache) {
    if (cache.size * bitmap.width * bitmap.height <= CACHED_PIXELS) break;
    cache.delete(oldest);
    unused.close();
  }
  return bitmap;
}

export const layers = { result: new Layer(scene.result) };
if (comparison) {
  layers.truth = new Layer(comparison.truth);
  layers.error = new Layer(comparison.error, comparison.errorColours);
}
