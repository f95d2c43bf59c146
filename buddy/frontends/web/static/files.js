// Files in, by picking, dropping or pasting them, and files out.

import { on, post } from "./connection.js";
import { briefly, complain, named, notice, words } from "./notices.js";

const picker = document.getElementById("picker");
const SAVING_MS = 60_000;

async function upload(file, isFolder) {
  if (isFolder) throw new Error(words.isFolder);
  if (file.size > Number(picker.dataset.largest)) throw new Error(words.tooLarge);
  return (await post("upload", `?name=${encodeURIComponent(file.name)}`, file)).text();
}

// One at a time, so that the message names them in the order that they were given. One notice sums them all up.
const waiting = [];
async function add(file, isFolder = false) {
  if (waiting.push([file, isFolder]) > 1) return;
  const [progress, added, refused] = [notice(""), [], new Map()];
  for (const [next, isFolder] of waiting) {
    progress.textContent = named(words.adding, next.name);
    await upload(next, isFolder).then(
      (name) => added.push(name),
      ({ message }) => refused.set(message, [...(refused.get(message) ?? []), next.name]),
    );
  }
  waiting.length = 0;
  progress.remove();
  if (added.length) briefly(added.length > 1 ? named(words.addedMany, added.length) : named(words.added, added[0]));
  for (const [reason, names] of refused) complain(`${named(words.notAdded, names.join(", "))} ${reason}`);
}

document.getElementById("add").onclick = () => picker.click();
picker.onchange = () => {
  for (const file of picker.files) add(file);
  picker.value = ""; // so that the same file can be picked again
};

const showTarget = (shown) => document.body.classList.toggle("-dragging", shown);
addEventListener("dragover", (event) => {
  event.preventDefault();
  showTarget(event.dataTransfer.types.includes("Files"));
});
document.getElementById("drop").ondragleave = () => showTarget(false);
addEventListener("drop", (event) => {
  event.preventDefault();
  showTarget(false);
  for (const item of event.dataTransfer.items) {
    if (item.kind === "file") add(item.getAsFile(), item.webkitGetAsEntry()?.isDirectory);
  }
});

// Cells copied from a spreadsheet come with a picture of themselves, and the text is what was meant.
addEventListener("paste", (event) => {
  const { files, types } = event.clipboardData;
  if (files.length && !types.includes("text/plain")) {
    event.stopPropagation();
    for (const file of files) add(file);
  }
}, true);

// Saved from memory, since a browser notes a download's address in the saved file, and this one holds the token.
on("download", async ({ key, name }) => {
  try {
    const href = URL.createObjectURL(await (await post("download", `/${key}`)).blob());
    Object.assign(document.createElement("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), SAVING_MS);
  } catch (error) {
    complain(`${named(words.notSaved, name)} ${error.message}`);
  }
});
