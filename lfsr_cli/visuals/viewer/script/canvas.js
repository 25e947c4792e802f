// Small steps on canvases.

export const surface = (options) => document.createElement("canvas").getContext("2d", options);

/** Setting a canvas's size clears it and costs time, even when the size is the same. */
export function resize(context, [height, width]) {
  if (context.canvas.height !== height || context.canvas.width !== width)
    Object.assign(context.canvas, { height, width });
  context.clearRect(0, 0, width, height);
  return context;
}

const reader = surface({ willReadFrequently: true });

/** RGBA of a bitmap, or of a part of it. Beyond its edges lies transparent black. */
export function pixelsOf(bitmap, [top, left] = [0, 0], [height, width] = [bitmap.height, bitmap.width]) {
  resize(reader, [height, width]).drawImage(bitmap, -left, -top);
  return reader.getImageData(0, 0, width, height);
}
