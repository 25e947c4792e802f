// Exact pictures take many full-size views, so they are made in the background, and only at rest.

import { busyWith, state } from "./state.js";

const REST_MILLISECONDS = 80; // a picture that lasts this long is worth finishing
const SLICE_MILLISECONDS = 8; // of work, after which the page gets a turn to answer the user

const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/**
 * Gives `finished(key, make)`, which is null until `make` has made the picture that `key` names.
 * `make` gets a function that gives the layer's full-size views, or null once another picture is wanted.
 */
export function finisher(layer) {
  let latest = null;

  async function finish(job, make) {
    await pause(REST_MILLISECONDS);
    if (job !== latest) return;
    let rested = performance.now();
    job.picture = await make(async (index) => {
      if (performance.now() - rested > SLICE_MILLISECONDS) rested = await pause(0).then(() => performance.now());
      const view = await layer.full(index);
      return job === latest ? view : null;
    });
  }

  return (key, make) => {
    if (latest?.key === key) return latest.picture;
    latest = state.viewpoint.every(Number.isInteger) ? { key, picture: null } : null;
    if (latest) busyWith(finish(latest, make));
    return null;
  };
}
