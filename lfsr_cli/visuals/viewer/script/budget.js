// How fine a draft may be. It follows the time until the next frame, which counts a GPU's work too.

import { clamp } from "./scene.js";

const SLOW_MILLISECONDS = 27;
const GROWTH = { stalled: 0.6, slow: 0.93, quick: 1.04 }; // at 60 Hz, the last two balance at 44 frames a second
const STEPS = 16; // of resolution, so that canvases and buffers mostly keep their size

export class Budget {
  /** It starts at so many samples of views for a frame, and never falls under a quarter of them. */
  constructor(samples) {
    Object.assign(this, { samples, fewest: samples / 4, timedFrame: null });
  }

  /** The share of its full resolution, along each side, at which the frame of time `now` can afford a draft. */
  spend(wanted, now) {
    if (this.timedFrame !== now) {
      this.timedFrame = now;
      requestAnimationFrame((next) => {
        const lateness = (next - now) / SLOW_MILLISECONDS;
        const growth = lateness > 1 ? clamp(1.4 / lateness, GROWTH.stalled, GROWTH.slow) : GROWTH.quick;
        if (growth < 1 || this.samples < wanted)
          this.samples = Math.max(Math.min(this.samples, wanted) * growth, this.fewest);
      });
    }
    return clamp(Math.ceil(STEPS * Math.sqrt(this.samples / wanted)), 1, STEPS) / STEPS;
  }
}
