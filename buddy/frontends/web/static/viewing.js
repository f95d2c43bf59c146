// The viewer's frame, beside the conversation. It exists only while a file is shown, so it costs nothing at rest.

import { on, post } from "./connection.js";

const pane = document.getElementById("viewer");
const terminalField = () => document.querySelector("#terminal textarea");

function show(...frames) {
  pane.replaceChildren(...frames);
  window.onresize?.();
}

// What `host` means is in the viewer's own script.
const host = {
  ask: async (request) => (await post("view", "", JSON.stringify(request))).text(),
  close() {
    show();
    terminalField().focus();
  },
};

on("view", () => {
  const frame = Object.assign(document.createElement("iframe"), { host, title: pane.ariaLabel });
  frame.src = "/viewer/static/viewer.html";
  show(frame);
  if (getComputedStyle(pane).position === "fixed") frame.focus(); // it covers the terminal, which must take no keys
});

on("files changed", () => pane.firstChild?.contentWindow.dispatchEvent(new Event("refresh")));
