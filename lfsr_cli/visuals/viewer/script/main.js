// Starts the page.

import { buildCameras, drawCameras } from "./cameras.js";
import { buildControls, drawControls } from "./controls.js";
import { roughDisparityAt } from "./disparity.js";
import { drawEpis } from "./epis.js";
import { listenToGestures } from "./gestures.js";
import { listenToKeys } from "./keys.js";
import { layers } from "./layers.js";
import { drawPicture } from "./picture.js";
import { cameraAt, element } from "./scene.js";
import { drawFramesWith, state } from "./state.js";
import { measureRoom } from "./zoom.js";

async function start() {
  buildControls();
  buildCameras();
  await Promise.all(Object.values(layers).map((layer) => layer.load()));
  state.focus = roughDisparityAt(cameraAt(state.viewpoint), state.point);
  element("app").classList.remove("loading");
  measureRoom();
  new ResizeObserver(measureRoom).observe(element("stage"));
  listenToGestures();
  listenToKeys();
  // A frame awaits only what is at hand, so it is whole before the browser paints.
  drawFramesWith(async (now) => {
    drawControls();
    drawCameras();
    drawPicture(now);
    await drawEpis();
  });
}

start().catch((error) => {
  element("status").textContent = "This browser could not hold the views. Make a smaller page with --max-size.";
  throw error;
});
