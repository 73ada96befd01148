// A strip chart of two signed values.

import { CANVAS_FONT, color, surface } from "./dom.js";

const SPAN_S = 10;
const GAP_S = 1; // samples further apart than this are not joined
const LABEL_WIDTH_PX = 32;

export class Plot {
  #samples = [];

  /** `leastRange` keeps noise from filling the chart. */
  constructor(canvas, leastRange) {
    Object.assign(this, { canvas, leastRange });
  }

  /** `pair` is undefined while there is nothing to measure. */
  add(timeS, pair) {
    if (pair) this.#samples.push({ timeS, pair });
    this.#samples = this.#samples.filter((sample) => sample.timeS <= timeS && sample.timeS > timeS - SPAN_S);
    this.#draw(timeS);
  }

  #draw(nowS) {
    const { context, width, height } = surface(this.canvas);
    const range = roundUp(Math.max(this.leastRange, ...this.#samples.flatMap(({ pair }) => pair.map(Math.abs))));
    const x = (timeS) => width - ((nowS - timeS) / SPAN_S) * (width - LABEL_WIDTH_PX);
    const y = (value) => height / 2 - (value / range) * (height / 2 - 6);

    Object.assign(context, { font: `10px ${CANVAS_FONT}`, textAlign: "right", textBaseline: "middle" });
    for (const value of [-range, 0, range]) {
      context.fillStyle = color("line");
      context.fillRect(LABEL_WIDTH_PX, Math.round(y(value)), width, 1);
      context.fillStyle = color("muted");
      context.fillText(String(value).replace("-", "−"), LABEL_WIDTH_PX - 6, y(value));
    }
    ["info", "warning"].forEach((tint, axis) => {
      context.beginPath();
      this.#samples.forEach(({ timeS, pair }, index) => {
        const joined = timeS - this.#samples[index - 1]?.timeS < GAP_S;
        context[joined ? "lineTo" : "moveTo"](x(timeS), y(pair[axis]));
      });
      Object.assign(context, { strokeStyle: color(tint), lineWidth: 1.5, lineJoin: "round" }).stroke();
    });
  }
}

function roundUp(value) {
  const decade = 10 ** Math.floor(Math.log10(value));
  return [1, 2, 5, 10].find((step) => step * decade >= value) * decade;
}
