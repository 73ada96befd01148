// Live video, and choosing a subject in it.

import { byId, surface } from "./dom.js";
import { Channel, request } from "./link.js";
import { drawOverlay, drawSelection } from "./overlay.js";

const TAP_SLOP_PX = 10; // a finger that moves less than this has tapped
const SILENCE_MS = 3000;

const canvas = byId("video");
let shown = null; // { picture, about }: the frame on the screen, and what was found in that very frame
let drag = null; // { pointerId, from, to }, in the camera's pixels

export function startVideo() {
  let about;
  const channel = new Channel("api/video", {
    silenceMs: SILENCE_MS,
    onLost: () => (byId("no-video").hidden = false),
    async onMessage(message) {
      if (!(message instanceof Blob)) return void (about = message);
      const frame = { about, picture: await createImageBitmap(message) };
      // The picture stands still under a finger, so the box is drawn on the frame that it will name.
      if (drag) frame.picture.close();
      else show(frame);
      channel.send("next");
    },
  });
  new ResizeObserver(draw).observe(canvas);
  canvas.addEventListener("pointerdown", beginDrag);
  canvas.addEventListener("pointermove", (event) => moveDrag(event) && draw());
  canvas.addEventListener("pointerup", (event) => moveDrag(event) && select());
  canvas.addEventListener("lostpointercapture", () => {
    drag = null;
    draw();
  });
}

function show(frame) {
  shown?.picture.close();
  shown = frame;
  canvas.dataset.frameId = frame.about.frame_id;
  byId("stage").style.setProperty("--aspect", frame.about.size_px.join(" / "));
  byId("no-video").hidden = true;
  draw();
}

/** The frame, as large as fits, in the middle of the canvas. */
function fit() {
  const [width, height] = shown.about.size_px;
  const scale = Math.min(canvas.clientWidth / width, canvas.clientHeight / height);
  const [left, top] = [(canvas.clientWidth - width * scale) / 2, (canvas.clientHeight - height * scale) / 2];
  const point = ([x, y]) => [left + x * scale, top + y * scale];
  return {
    scale,
    point,
    box: ([x, y, w, h]) => [...point([x, y]), w * scale, h * scale],
    pixel: ({ offsetX, offsetY }) => [(offsetX - left) / scale, (offsetY - top) / scale],
  };
}

function draw() {
  if (!shown) return;
  const { context } = surface(canvas);
  const view = fit();
  const whole = view.box([0, 0, ...shown.about.size_px]);
  context.drawImage(shown.picture, ...whole);
  context.save();
  context.beginPath();
  context.rect(...whole);
  context.clip();
  drawOverlay(context, view, shown.about);
  if (drag) drawSelection(context, view.box(dragged()));
  context.restore();
}

const withinFrame = (pixel) => pixel.map((value, axis) => Math.min(Math.max(value, 0), shown.about.size_px[axis]));

function beginDrag(event) {
  if (!shown || drag || event.button !== 0) return;
  const from = fit().pixel(event);
  if (withinFrame(from).some((value, axis) => value !== from[axis])) return;
  canvas.setPointerCapture(event.pointerId);
  drag = { pointerId: event.pointerId, from, to: from };
}

function moveDrag(event) {
  if (event.pointerId !== drag?.pointerId) return false;
  drag.to = withinFrame(fit().pixel(event));
  return true;
}

function dragged() {
  const { from: [x0, y0], to: [x1, y1] } = drag;
  return [Math.min(x0, x1), Math.min(y0, y1), Math.abs(x1 - x0), Math.abs(y1 - y0)];
}

function select() {
  const box = dragged();
  const tapped = Math.max(box[2], box[3]) * fit().scale < TAP_SLOP_PX;
  request("select", { box: tapped ? drag.from : box, frame_id: shown.about.frame_id });
}
