// The page's connection to the console: requests, and sockets that come back by themselves.

import { toast } from "./dom.js";

const RETRY_MS = 700;
const REQUEST_TIMEOUT_MS = 4000;
const token = new URLSearchParams(location.search).get("token");

/** The time in the newest state. Sent back, it lets the console drop whatever was held up on the way. */
export const seen = { timeS: 0 };

export function address(path) {
  const url = new URL(path, location.href);
  if (token) url.searchParams.set("token", token);
  return url.href;
}

/** Sends a request and shows any refusal. Resolves to whether it was accepted. */
export async function request(name, body = {}) {
  try {
    const response = await fetch(address(`api/${name}?seen_s=${seen.timeS}`), {
      method: "POST",
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
    });
    if (!response.ok) toast("error", sentence((await response.json()).error));
    return response.ok;
  } catch {
    toast("error", `No answer to “${name.replace("_", " ")}”: check the connection to pantrack.`);
    return false;
  }
}

export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/**
 * A WebSocket that is open only while the page is visible, so a pocketed phone costs the board nothing.
 * Wi-Fi can fail without closing it, so one that has been silent for `silenceMs` is replaced.
 */
export class Channel {
  #socket = null;
  #timer;

  constructor(path, { silenceMs, onMessage, onLost }) {
    Object.assign(this, { url: address(path).replace(/^http/, "ws"), silenceMs, onMessage, onLost });
    document.addEventListener("visibilitychange", () => this.#open());
    this.#open();
  }

  send(message) {
    if (this.#socket?.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify(message));
  }

  #open() {
    this.#close();
    if (document.hidden) return;
    this.#socket = new WebSocket(this.url);
    this.#socket.onclose = () => this.#lose();
    this.#socket.onmessage = ({ data }) => {
      this.#after(this.silenceMs, () => this.#lose());
      this.onMessage(typeof data === "string" ? JSON.parse(data) : data);
    };
    this.#after(2 * this.silenceMs, () => this.#lose());
  }

  #close() {
    clearTimeout(this.#timer);
    if (this.#socket) Object.assign(this.#socket, { onclose: null, onmessage: null }).close();
    this.#socket = null;
  }

  #lose() {
    this.#close();
    this.onLost();
    this.#after(RETRY_MS, () => this.#open());
  }

  #after(delayMs, action) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(action, delayMs);
  }
}
