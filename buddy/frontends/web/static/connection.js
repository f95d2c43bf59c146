// The page's link to the server: messages beside the terminal's own, and requests that carry the token.

import { complain, words } from "./notices.js";

const LONGEST_MESSAGE = 2_000_000; // bytes; at about twice that, the server drops the connection

// The token leaves the address bar for storage that no other port or site can read.
const given = new URLSearchParams(location.search).get("token");
if (given) localStorage.setItem("token", given);
history.replaceState(null, "", "/");
const token = localStorage.getItem("token");

const listeners = {};
let socket;

// The terminal's script makes the socket, and offers no other way to reach it.
window.WebSocket = class extends WebSocket {
  constructor(address) {
    super(address);
    socket = this;
    this.addEventListener("open", () => hear("open"));
    this.addEventListener("message", ({ data }) => typeof data === "string" && hear(...JSON.parse(data)));
  }

  send(message) {
    if (new Blob([message]).size > LONGEST_MESSAGE) complain(words.tooLong);
    else super.send(message);
  }
};

const hear = (kind, value) => listeners[kind]?.forEach((listener) => listener(value));

export const socketAddress = `${location.origin.replace("http", "ws")}/ws/${token}`;

export function on(kind, listener) {
  (listeners[kind] ??= []).push(listener);
}

export function send(...message) {
  if (socket?.readyState === WebSocket.OPEN) socket.send(JSON.stringify(message));
}

// Rejects with words for the user.
export async function post(route, rest, body) {
  // Under the page's own policy, some browsers would hide the origin that the server checks.
  const options = { method: "POST", body, referrerPolicy: "same-origin" };
  const response = await fetch(`/${route}/${token}${rest}`, options).catch(() => null);
  if (!response?.ok) throw new Error(response ? await response.text() : words.unreachable);
  return response;
}
