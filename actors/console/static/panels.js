// The buttons and readouts. They show only what pantrack reports, never what was merely asked for.

import { byId, element, onConfirmed, setList, setText, toast } from "./dom.js";
import { address, request, sentence } from "./link.js";

const MODES = {
  idle: ["Idle", ""],
  follow: ["Following", "good"],
  coast: ["Coasting", "warning"],
  search: ["Searching", "warning"],
  home: ["Going home", "info"],
  move: ["Moving", "info"],
  calibrate: ["Calibrating", "info"],
  paused: ["Paused", "warning"],
  stopped: ["Stopped", "error"],
};
const ACTIONS = {
  resume: ["Resume", () => request("resume")],
  unpause: ["Carry on", () => request("pause", { paused: false })],
  home: ["Home", () => request("home")],
  zero: ["Set zero here", () => request("zero")],
  calibrate: ["Calibrate", () => request("calibrate")],
};
const AXES = ["pan", "tilt"];

let state = null;

export function startPanels() {
  for (const button of document.querySelectorAll("[data-request]")) {
    button.addEventListener("click", () => request(button.dataset.request));
  }
  const tabs = document.querySelectorAll("[role=tab]");
  for (const chosen of tabs) {
    chosen.addEventListener("click", () => {
      for (const tab of tabs) {
        tab.setAttribute("aria-selected", tab === chosen);
        byId(tab.getAttribute("aria-controls")).hidden = tab !== chosen;
      }
    });
  }
  byId("pause").addEventListener("click", () => request("pause", { paused: state?.status?.mode !== "paused" }));
  byId("stream").href = address("stream.mjpg");
  onConfirmed(byId("zero"), "Press again", () => request("zero"));
  onChosen(byId("shot"), (name) => request("set_shot", { name }));
  onChosen(byId("tracker"), (name) => request("set_tracker", { name }));
  onChosen(byId("zoom"), (share) => request("zoom", { zoom: state.head.abilities.max_zoom ** Number(share) }));
  byId("new-preset").addEventListener("submit", async (event) => {
    event.preventDefault();
    if (!(await request("save_preset", { preset: byId("preset-name").value.trim() }))) return;
    event.target.reset();
    byId("preset-name").blur();
  });
  for (const button of byId("limits").querySelectorAll("button")) {
    button.addEventListener("click", () => setLimit(button.dataset));
  }
}

/** A control with the focus is the user's. Afterwards it shows the truth again, and frees the arrow keys. */
function onChosen(control, action) {
  control.addEventListener("change", async () => {
    await action(control.value);
    control.blur();
  });
}

function showValue(control, value) {
  if (document.activeElement !== control) control.value = value;
}

function setLimit({ axis, end }) {
  const limits = {};
  AXES.forEach((name, index) => {
    const inForce = [...state.head[`${name}_limits_deg`]];
    if (name === axis && end) inForce[end] = state.pose.angle_deg[index];
    const whole = String(inForce) === String(state.head.abilities.axes[index].travel_deg);
    limits[`${name}_deg`] = whole || (name === axis && !end) ? null : inForce;
  });
  request("set_limits", limits);
}

const degrees = (value) => (value == null ? "–" : `${value.toFixed(1).replace(/^-(0\.0)$/, "$1").replace("-", "−")}°`);

export function showState(next) {
  for (const notice of next.notices) {
    if (state && notice.time_s > state.time_s) toast(notice.level, sentence(notice.text));
  }
  state = next;
  const { status, head, pose, detection } = state;
  document.body.classList.remove("offline");
  showMode(...(MODES[head?.stopped ? "stopped" : status?.mode] ?? ["Starting", ""]));
  showAdvice(state.advice);
  showStopped(head?.stopped ?? false);
  AXES.forEach((axis, index) => setText(byId(axis), degrees(pose?.angle_deg[index])));
  byId("release").disabled = !detection?.subject_id;
  setText(byId("pause"), status?.mode === "paused" ? "Carry on" : "Pause");
  showChoice(byId("shot"), state.shots, status?.shot);
  showChoice(byId("tracker"), state.trackers, detection?.tracker);
  setList(byId("presets"), Object.keys(status?.presets ?? {}), presetButtons);
  showZoom(head?.abilities?.max_zoom ?? 1, pose?.zoom ?? 1);
  showLimits(head, pose);
  showHealth(state);
  if (status) showCalibration(status);
}

export function showOffline() {
  document.body.classList.add("offline");
  showMode("Offline", "error");
  showStopped(false);
  const text = "Trying again. The head may still be following.";
  showAdvice({ level: "error", title: "No connection to pantrack", text, actions: [] });
}

/** It stays a Stop button: a second press in haste must not set the head going again. */
function showStopped(stopped) {
  byId("stop").classList.toggle("latched", stopped);
  setText(byId("stop-label"), stopped ? "Stopped" : "Stop");
}

function showMode(label, level) {
  setText(byId("mode"), label);
  byId("mode").dataset.level = level;
}

function showAdvice({ level, title, text, actions }) {
  byId("advice").dataset.level = level;
  setText(byId("advice-title"), title);
  setText(byId("advice-text"), sentence(text));
  setList(byId("advice-actions"), actions, (action, index) => {
    const [label, onclick] = ACTIONS[action];
    return element("button", { className: index ? "" : "primary", onclick }, label);
  });
}

function showChoice(select, names, current) {
  setList(select, names, (name) => element("option", {}, name));
  showValue(select, current ?? "");
}

function presetButtons(preset) {
  const remove = element("button", { className: "quiet" }, "×");
  remove.setAttribute("aria-label", `Delete ${preset}`);
  return element(
    "li",
    {},
    element("button", { onclick: () => request("go_to", { preset }) }, preset),
    onConfirmed(remove, "Delete?", () => request("delete_preset", { preset })),
  );
}

function showZoom(maxZoom, zoom) {
  byId("zoom-field").hidden = maxZoom <= 1;
  setText(byId("zoom-value"), `${zoom.toFixed(1)}×`);
  showValue(byId("zoom"), Math.log(zoom) / Math.log(maxZoom));
}

function showLimits(head, pose) {
  for (const button of byId("limits").querySelectorAll("button")) {
    const { axis, end } = button.dataset;
    button.disabled = !(head?.abilities && head.referenced && pose);
    if (end) setText(button.lastElementChild, degrees(head?.[`${axis}_limits_deg`][end]));
  }
}

function showCalibration({ calibration: { fov_deg, delay_s }, calibration_report: { outcome, progress, text } }) {
  const delay = delay_s === null ? "not measured" : `${Math.round(delay_s * 1000)} ms`;
  const known = fov_deg === null ? "Not calibrated yet." : `Field of view ${degrees(fov_deg)}, video delay ${delay}.`;
  setText(byId("calibration"), known);
  byId("calibrate").disabled = outcome === "running";
  Object.assign(byId("progress"), { hidden: outcome !== "running", value: progress });
  byId("calibration-report").dataset.level = { done: "good", failed: "error" }[outcome] ?? "";
  setText(byId("calibration-report"), sentence(text));
}

function showHealth({ health, latency_ms }) {
  setText(byId("latency"), latency_ms === null ? "" : `frame to head ${latency_ms.toFixed(1)} ms`);
  const list = byId("health");
  setList(list, Object.keys(health), (actor) =>
    element("li", {}, element("span", { className: "dot" }, actor), element("small")),
  );
  Object.values(health).forEach(({ fault, step_ms, dropped }, index) => {
    const row = list.children[index];
    row.dataset.level = fault ? "error" : "good";
    row.title = fault || `Slowest step lately. Inputs skipped so far: ${dropped}`;
    setText(row.lastChild, fault ? "fault" : `${step_ms.toFixed(1)} ms`);
  });
}
