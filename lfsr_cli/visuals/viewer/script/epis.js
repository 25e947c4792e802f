// Epipolar-plane images through one pixel, along the row and the column of the nearest view. They zoom with the picture.

import { resize, surface } from "./canvas.js";
import { finisher } from "./finishing.js";
import { layers } from "./layers.js";
import { axes, comparison, element, grid, nearestView, pair, size } from "./scene.js";
import { state } from "./state.js";
import { devicePixels, viewport } from "./zoom.js";

/** The EPI of one layer, whose views step along `axis`. A line of its pixels runs along that axis too. */
class Strip {
  constructor(name, axis) {
    Object.assign(this, {
      axis,
      layer: layers[name],
      finished: finisher(layers[name]),
      draft: surface(),
      exact: surface(),
    });
    this.screen = element(`${axis ? "horizontal" : "vertical"}-${name}`).getContext("2d");
    this.screen.canvas.parentElement.hidden = false;
  }

  /** A pair from its value along the axis and its value across it. */
  oriented(along, across) {
    return this.axis ? [across, along] : [along, across];
  }

  /** One line of each view, side by side. It stops if `pictureOf` gives null. */
  async cut(context, view, line, pictureOf) {
    const { axis } = this;
    resize(context, this.oriented(size[axis], grid[axis])).imageSmoothingEnabled = false;
    for (let step = 0; step < grid[axis]; step++) {
      const picture = await pictureOf(nearestView(this.oriented(step, view)));
      if (!picture) return null;
      const own = [picture.height, picture.width];
      const from = Math.floor(((line + 0.5) * own[1 - axis]) / size[1 - axis]);
      copy(
        context,
        picture,
        this.oriented(0, from),
        this.oriented(own[axis], 1),
        this.oriented(0, step),
        this.oriented(size[axis], 1),
      );
    }
    return context.canvas;
  }

  async draw({ origin, extent }) {
    const { axis, layer, screen } = this;
    const [view, line] = [Math.round(state.viewpoint[1 - axis]), state.point[1 - axis]];
    const exactly = (fullView) => this.cut(this.exact, view, line, fullView);
    const exact = layer.isWhole ? null : this.finished(`${view} ${line}`, exactly);
    const epi = exact ?? (await this.cut(this.draft, view, line, (index) => layer.held[index]));
    const box = devicePixels([screen.canvas.clientHeight, screen.canvas.clientWidth]);
    resize(screen, box).imageSmoothingEnabled = false;
    const scale = box[axis] / extent[axis];
    const whole = [
      [0, 0],
      [epi.height, epi.width],
    ];
    copy(
      screen,
      epi,
      ...whole,
      this.oriented(-origin[axis] * scale, 0),
      this.oriented(size[axis] * scale, box[1 - axis]),
    );
  }
}

const copy = (context, picture, ...pairs) => context.drawImage(picture, ...pairs.flatMap(([y, x]) => [x, y]));

const strips = axes.flatMap((axis) =>
  (comparison ? ["result", "truth"] : ["result"]).map((name) => new Strip(name, axis)),
);

export async function drawEpis() {
  const shown = viewport();
  for (const strip of strips) await strip.draw(shown);
  const [y, x] = pair((axis) => (state.point[axis] + 0.5 - shown.origin[axis]) * shown.scale);
  element("line-y").style.transform = `translateY(${y}px)`;
  element("line-x").style.transform = `translateX(${x}px)`;
  element("line-y").hidden = !state.pinned || !axes.includes(1);
  element("line-x").hidden = !state.pinned || !axes.includes(0);
}
