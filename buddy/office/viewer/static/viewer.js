// The viewer that a person sees: one file, before and after a turn. The other end is buddy/service/viewing.py.

import { DISPLAYS } from "./displays.js";

// A page that frames the viewer carries its requests, and closes it. In a tab of its own, it asks its server.
const host = frameElement?.host ?? {
  ask: async (request) => (await fetch("../view", { method: "POST", body: JSON.stringify(request) })).text(),
};

const byId = (id) => document.getElementById(id);
const stage = document.querySelector("main");
const element = (tag, textContent = "") => Object.assign(document.createElement(tag), { textContent });
let words = {};
let shown = { before: false };

async function ask(request) {
  try {
    return JSON.parse(await host.ask(request));
  } catch (error) {
    return { error: words.gone ?? error.message };
  }
}

function label(content, before) {
  words = content.words;
  document.documentElement.lang = content.language;
  document.title = document.querySelector("h1").textContent = content.name;
  for (const side of ["before", "after"]) {
    Object.assign(byId(side), { textContent: words[side], ariaPressed: String(before === (side === "before")) });
  }
  for (const id of ["smaller", "larger", "close"]) byId(id).title = byId(id).ariaLabel = words[id];
  byId("sides").hidden = !content.compares;
}

function clear(message = "") {
  shown.display?.destroy();
  shown.display = null;
  stage.replaceChildren(element("p", message));
}

async function laterPages(before, page) {
  const content = await ask({ before, page });
  if (content.error) byId("notes").append(element("li", content.error));
  return content;
}

async function show(before, content) {
  clear(words.reading);
  const own = (shown = { before });
  own.content = content ??= await ask({ before });
  if (own !== shown) return;
  if (content.words) label(content, before);
  byId("notes").replaceChildren(...(content.notes ?? []).map((note) => element("li", note)));
  if (content.error) return clear(content.error);
  const surface = element("div");
  stage.replaceChildren(element("p", words.reading), surface);
  try {
    own.display = await DISPLAYS[content.kind](surface, content, (page) => laterPages(before, page));
    if (own === shown) stage.firstChild.remove();
    else own.display.destroy();
  } catch (error) {
    if (own === shown) clear(`${words.failed} (${error.message})`);
  }
}

// It keeps the reader's place unless the file has changed.
async function refresh() {
  const own = shown;
  if (!own.content) return;
  const content = await ask({ before: own.before });
  if (own === shown && content.words && content.digest !== own.content.digest) show(own.before, content);
}

byId("before").onclick = () => show(true);
byId("after").onclick = () => show(false);
byId("smaller").onclick = () => shown.display?.zoomOut();
byId("larger").onclick = () => shown.display?.zoomIn();
Object.assign(byId("close"), { onclick: host.close, hidden: !host.close });
addEventListener("keydown", ({ key }) => key === "Escape" && host.close?.());
addEventListener("refresh", refresh);
if (!frameElement) addEventListener("focus", refresh); // nothing tells a tab of its own that a turn has ended
show(false);
