// The picture. While anything changes it is a draft, as fine as the frame rate allows; at rest it is made at full size.

import { Budget } from "./budget.js";
import { resize, surface } from "./canvas.js";
import { finisher } from "./finishing.js";
import { interpolator } from "./interpolation.js";
import { layers } from "./layers.js";
import { draftViewsInLens, refocusExactly, refocusQuickly } from "./refocus.js";
import { element, pair, size, viewsAround } from "./scene.js";
import { state } from "./state.js";
import { devicePixels, viewport } from "./zoom.js";

const SQUARE_PIXELS_FROM = 4; // the scale at which pixels show as they are, unsmoothed
const WHOLE = { origin: [0, 0], extent: size };

const screen = element("view").getContext("2d");

const budgets = { interpolation: new Budget(1.2e6), refocus: new Budget(6e6) };

/** One layer as the state has it. Its methods give an image, and the region of the picture that the image covers. */
class Painter {
  constructor(name) {
    this.name = name;
    this.layer = layers[name];
    this.finished = finisher(this.layer);
    this.interpolate = interpolator(this.layer);
    [this.draftCanvas, this.exactCanvas] = [surface(), surface()];
  }

  /** An error map is always one real view's. */
  get lens() {
    const { viewpoint, aperture, focus } = state;
    if (this.name === "error") return { viewpoint: viewpoint.map(Math.round), aperture: 0, focus: 0 };
    return { viewpoint, aperture, focus: aperture && focus };
  }

  /** At full size, or null until that is ready. */
  exact() {
    const { lens } = this;
    const image = this.finished(JSON.stringify(lens), (fullView) => refocusExactly(this.exactCanvas, lens, fullView));
    return image && { image, ...WHOLE };
  }

  draft(shown, now) {
    const { lens, layer } = this;
    const refocused = lens.aperture > 0;
    const views = refocused ? draftViewsInLens(lens) : viewsAround(lens.viewpoint);
    const detail = Math.min(1, shown.scale * devicePixelRatio); // the screen's pixels for one of the picture's
    if (views.length === 1) return { image: layer.quick(views[0].index, size[1] * detail), ...WHOLE };

    const origin = shown.origin.map(Math.floor);
    const extent = pair(
      (axis) => Math.min(Math.ceil(shown.origin[axis] + shown.extent[axis]), size[axis]) - origin[axis],
    );
    const wanted = extent[0] * extent[1] * detail ** 2 * views.length * shownLayers().length;
    const scale = detail * budgets[refocused ? "refocus" : "interpolation"].spend(wanted, now);
    const context = resize(
      this.draftCanvas,
      extent.map((length) => Math.ceil(length * scale)),
    );
    if (refocused) refocusQuickly(context, { origin, extent }, lens.viewpoint, views, layer.held);
    else this.interpolate(context, { origin, extent }, lens.viewpoint);
    return { image: context.canvas, origin, extent, coarse: true };
  }
}

const painters = Object.fromEntries(Object.keys(layers).map((name) => [name, new Painter(name)]));

const shownLayers = () => (state.mode === "wipe" ? ["result", "truth"] : [state.mode]);

/** Fills a canvas with a region of one picture or, right of `edge`, of a second. */
function compose(context, region, pictures, edge) {
  const { width, height } = context.canvas;
  const scale = [height / region.extent[0], width / region.extent[1]];
  const spans =
    pictures.length === 1
      ? [[0, width]]
      : [
          [0, edge],
          [edge, width],
        ];
  pictures.forEach(({ image, origin, extent }, at) => {
    const [top, left] = pair((axis) => (origin[axis] - region.origin[axis]) * scale[axis]);
    context.save();
    context.beginPath();
    context.rect(spans[at][0], 0, spans[at][1] - spans[at][0], height);
    context.clip();
    context.imageSmoothingQuality = image.width > 1.5 * extent[1] * scale[1] ? "high" : "low";
    context.drawImage(image, left, top, extent[1] * scale[1], extent[0] * scale[0]);
    context.restore();
  });
}

export function drawPicture(now) {
  const shown = viewport();
  const pictures = shownLayers().map((name) => painters[name].exact() ?? painters[name].draft(shown, now));
  const smooth = shown.scale < SQUARE_PIXELS_FROM;
  const [{ coarse, image }] = pictures;
  // The browser enlarges a whole canvas on another thread, and so for free.
  resize(screen, smooth && coarse ? [image.height, image.width] : devicePixels(shown.frame)).imageSmoothingEnabled =
    smooth;
  compose(screen, shown, pictures, Math.round(state.wipe * screen.canvas.width));
}

/** The whole picture at full size, once the page is idle. */
export function fullSizePicture() {
  const { origin, extent } = viewport();
  const edge = Math.round(origin[1] + state.wipe * extent[1]);
  const context = resize(surface(), size);
  compose(
    context,
    WHOLE,
    shownLayers().map((name) => painters[name].exact()),
    edge,
  );
  if (state.mode === "wipe" && edge > 0 && edge < size[1]) {
    context.fillStyle = "white";
    context.fillRect(edge, 0, Math.ceil(size[1] / 1000), size[0]);
  }
  return context.canvas;
}
