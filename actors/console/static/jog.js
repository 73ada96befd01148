// The jog pad and the arrow keys. The head moves only while the page keeps asking.

import { byId } from "./dom.js";

const REPEAT_MS = 70; // a jog lasts 250 ms, so two in a row can be late without a stutter
const DEAD_ZONE = 0.12;
const KEY_SPEED = 0.35; // of full speed, which Shift gives
const KEYS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

const pad = byId("pad");
const keys = new Set();
let pointerId = null;
let direction = [0, 0]; // right and up in the picture, as fractions of full speed
let repeater = null;
let send;

export function startJog(sendDirection) {
  send = sendDirection;
  pad.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    pad.setPointerCapture((pointerId = event.pointerId));
    followPointer(event);
  });
  pad.addEventListener("pointermove", followPointer);
  pad.addEventListener("lostpointercapture", endJog);
  pad.addEventListener("contextmenu", (event) => event.preventDefault());
  addEventListener("keydown", keyDown);
  addEventListener("keyup", (event) => {
    if (keys.delete(event.key) || (keys.size && event.key === "Shift")) followKeys(event);
  });
  // After either of these, the page would never hear the finger or the key lift.
  addEventListener("blur", endJog);
  document.addEventListener("visibilitychange", endJog);
}

/** Ends the jog. Only a new press starts another, however long the old one is held. */
export function endJog() {
  keys.clear();
  pointerId = null;
  steer([0, 0]);
}

function keyDown(event) {
  // macOS sends no keyup for an arrow while Command is down.
  if (event.metaKey || event.ctrlKey || event.altKey) return endJog();
  if (event.target.matches("input, select")) return;
  if (event.key in KEYS) {
    event.preventDefault();
    if (!event.repeat) keys.add(event.key);
  }
  if (keys.size) followKeys(event);
}

function followKeys({ shiftKey }) {
  const sum = (axis) => [...keys].reduce((total, key) => total + KEYS[key][axis], 0);
  steer([0, 1].map((axis) => sum(axis) * (shiftKey ? 1 : KEY_SPEED)));
}

function followPointer(event) {
  if (event.pointerId !== pointerId) return;
  const { left, top, width } = pad.getBoundingClientRect();
  const radius = width / 2;
  const offset = [(event.clientX - left) / radius - 1, 1 - (event.clientY - top) / radius];
  const reach = Math.hypot(...offset);
  // Speed grows with the square of the reach, which leaves most of the pad for fine aim.
  const speed = Math.min(reach, 1) ** 2;
  steer(reach < DEAD_ZONE ? [0, 0] : offset.map((part) => (part / reach) * speed));
}

function steer(wanted) {
  direction = wanted;
  const speed = Math.hypot(...direction);
  const [right, up] = direction.map((part) => (speed ? (80 * part * Math.sqrt(Math.min(speed, 1))) / speed : 0));
  byId("knob").style.translate = `${right}% ${-up}%`;
  pad.classList.toggle("held", speed > 0);
  if (speed > 0 === (repeater !== null)) return;
  clearInterval(repeater);
  repeater = speed > 0 ? setInterval(() => send(direction), REPEAT_MS) : null;
  send(direction);
}
