// Starts the terminal, and connects the buttons above it.

import { on, send, socketAddress } from "./connection.js";
import "./copying.js";
import "./files.js";
import "./links.js";
import "./touch.js";
import "./viewing.js";

const terminal = document.getElementById("terminal");
terminal.dataset.sessionWebsocketUrl = socketAddress;
terminal.dataset.fontSize = innerWidth < 500 ? 14 : 15;
document.getElementById("again").onclick = () => location.reload();

// The terminal measures its cells once, so its font has to be there first.
const start = window.onload;
window.onload = async () => {
  const font = new FontFace("Roboto Mono", "url(/static/fonts/RobotoMono-VariableFont_wght.ttf)", { weight: "100 700" });
  await font.load().then(() => document.fonts.add(font), () => {});
  start();
};

const focusTerminal = () => terminal.querySelector("textarea").focus();
on("open", focusTerminal);
on("open", () => send("zone", Intl.DateTimeFormat().resolvedOptions().timeZone));

const title = document.title;
on("waiting", (count) => (document.title = count ? `(${count}) ${title}` : title));

on("state", ({ dialog, colours }) => {
  document.body.classList.toggle("-dialog", dialog);
  for (const [name, colour] of Object.entries(colours)) {
    document.documentElement.style.setProperty(`--${name}`, CSS.supports("color", colour) ? colour : "");
  }
});

document.querySelector("nav").onmousedown = (event) => event.preventDefault(); // typing goes on in the terminal
for (const button of document.querySelectorAll("[data-action]")) {
  button.onclick = () => {
    focusTerminal();
    send("action", button.dataset.action);
  };
}

// The terminal would send Ctrl+V as a key rather than let the browser paste, and Shift+Enter as a plain Enter.
addEventListener("keydown", (event) => {
  if (event.ctrlKey && !event.altKey && event.key.toLowerCase() === "v") {
    event.stopPropagation();
  } else if (event.shiftKey && event.key === "Enter" && !event.isComposing) {
    event.stopPropagation();
    event.preventDefault();
    event.target.dispatchEvent(new KeyboardEvent("keydown", { key: "j", keyCode: 74, ctrlKey: true }));
  }
}, true);
