// What is drawn over a frame. `view` maps the camera's pixels to the canvas.

import { CANVAS_FONT, color } from "./dom.js";

export function drawOverlay(context, view, { size_px, aim, detection, predicted_px }) {
  if (!detection?.box) return;
  const tint = color(detection.found ? "good" : "warning");
  if (detection.search_window) {
    const [x, y, w, h] = view.box(detection.search_window).map(Math.round);
    stroke(context, "#fff", 1, [5, 5], () => context.rect(x + 0.5, y + 0.5, w, h));
  }
  if (aim) drawAim(context, view.point([aim[0] * size_px[0], aim[1] * size_px[1]]));
  const [x, y, w, h] = view.box(detection.box).map(Math.round);
  stroke(context, tint, 2, detection.found ? [] : [6, 4], () => context.rect(x, y, w, h));
  if (predicted_px) {
    stroke(context, color("info"), 2, [], () => context.arc(...view.point(predicted_px), 4, 0, 2 * Math.PI));
  }
  const label = `${detection.found ? "Locked" : "Lost"} ${Math.round(detection.score * 100)}%`;
  // Clear of the subject, which on a phone may be no larger than the label.
  const roomAbove = y - view.point([0, 0])[1] > 32;
  drawLabel(context, label, tint, x + w / 2, roomAbove ? y - 30 : y + h + 12);
}

export function drawSelection(context, box) {
  stroke(context, "#fff", 2, [], () => context.rect(...box));
  context.fillStyle = "#ffffff22";
  context.fillRect(...box);
}

function drawAim(context, [x, y]) {
  stroke(context, "#fff", 1.5, [], () => {
    for (const [dx, dy] of [[1, 0], [-1, 0], [0, 1], [0, -1]]) {
      context.moveTo(x + 7 * dx, y + 7 * dy);
      context.lineTo(x + 14 * dx, y + 14 * dy);
    }
  });
}

function drawLabel(context, text, tint, centerX, y) {
  context.font = `600 11px ${CANVAS_FONT}`;
  const width = context.measureText(text).width + 10;
  const x = Math.round(centerX - width / 2);
  context.fillStyle = tint;
  context.fillRect(x, y, width, 18);
  context.fillStyle = color("page");
  context.fillText(text, x + 5, y + 13);
}

/** Lines have a dark edge, to show against sky and shadow alike. */
function stroke(context, tint, width, dashes, trace) {
  context.beginPath();
  trace();
  context.setLineDash(dashes);
  for (const [strokeStyle, lineWidth] of [["#00000038", width + 2], [tint, width]]) {
    Object.assign(context, { strokeStyle, lineWidth }).stroke();
  }
}
