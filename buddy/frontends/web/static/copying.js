// Copying: what the app sends, and what was selected in the terminal with Shift held.

import { on, send } from "./connection.js";
import { notice, words } from "./notices.js";

// A page that came over plain HTTP from another computer has no clipboard API.
function copyByCommand(text) {
  const focused = document.activeElement;
  const field = Object.assign(document.createElement("textarea"), { value: text, readOnly: true });
  field.style.cssText = "position: fixed; opacity: 0";
  document.body.appendChild(field).select();
  const isCopied = document.execCommand("copy");
  field.remove();
  focused?.focus();
  return isCopied;
}

async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    if (!copyByCommand(text)) notice(words.clickToCopy, "button").addEventListener("click", () => copyByCommand(text));
  }
}

on("copy", copy);

// The terminal gives its own selection away only to a copy event.
function terminalSelection(field) {
  const event = new ClipboardEvent("copy", { clipboardData: new DataTransfer(), bubbles: true });
  field.dispatchEvent(event);
  return event.clipboardData?.getData("text/plain");
}

document.getElementById("terminal").addEventListener("keydown", (event) => {
  if ((event.ctrlKey || event.metaKey) && !event.altKey && event.key.toLowerCase() === "c") {
    event.stopPropagation();
    event.preventDefault();
    const selected = terminalSelection(event.target);
    if (selected) copy(selected);
    else send("stdin", "\x03");
  }
}, true);
