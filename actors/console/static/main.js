// Wires the page together.

import { byId, toast } from "./dom.js";
import { endJog, startJog } from "./jog.js";
import { Channel, request, seen, sentence } from "./link.js";
import { showOffline, showState, startPanels } from "./panels.js";
import { Plot } from "./plot.js";
import { startVideo } from "./video.js";

const errorPlot = new Plot(byId("error-plot"), 10);
const speedPlot = new Plot(byId("speed-plot"), 5);
let jogging = false; // that the end of a jog is refused, as it is after Stop, is no news

const control = new Channel("api/control", {
  silenceMs: 2500,
  onMessage(message) {
    if (message.error) return jogging && toast("error", sentence(message.error));
    const { time_s, estimate, pose } = message;
    seen.timeS = time_s;
    showState(message);
    errorPlot.add(time_s, estimate?.found ? estimate.subject.error_px : undefined);
    speedPlot.add(time_s, pose?.velocity_dps);
  },
  onLost() {
    endJog();
    showOffline();
  },
});

function stop() {
  request("stop");
  endJog();
}

// On the press, not the release. A click with no pointer behind it is a keyboard's or a screen reader's.
byId("stop").addEventListener("pointerdown", stop);
byId("stop").addEventListener("click", (event) => event.detail === 0 && stop());
addEventListener("keydown", (event) => event.key === "Escape" && !event.repeat && stop());

startJog((direction) => {
  jogging = direction.some(Boolean);
  control.send({ direction, seen_s: seen.timeS });
});
startPanels();
startVideo();
