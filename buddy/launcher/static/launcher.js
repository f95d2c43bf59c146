// Choosing a folder, quitting, and saying why the app stopped.

import { post } from "/page/connection.js";
import { complain } from "/page/notices.js";

const byId = (id) => document.getElementById(id);
const ask = async (request) => (await post("launcher", "", JSON.stringify(request))).json();
const isStartPage = document.body.classList.contains("-start");

const reporting = (work) => async (argument) => {
  byId("fault").textContent = "";
  await work(argument).catch((error) => (byId("fault").textContent = error.message));
};

const open = reporting(async (folder) => location.assign((await ask({ do: "open", folder })).link));

const browse = reporting(async (typed) => {
  const { folder, parent, inside } = await ask({ do: "list", folder: typed });
  byId("path").value = folder;
  byId("up").disabled = parent === folder;
  byId("up").onclick = () => browse(parent);
  fill("inside", inside, browse);
});

const choose = reporting(async () => {
  isStartPage ? byId("chooser").show() : byId("chooser").showModal();
  const { recent, places } = await ask({ do: "places" });
  fill("recent", recent, open);
  fill("places", places, browse);
  await browse(byId("path").value || places[0][1]);
});

function fill(id, folders, go) {
  byId(id).replaceChildren();
  byId(id).scrollTop = 0;
  for (const [name, path] of folders) {
    const button = byId(id).appendChild(document.createElement("button"));
    Object.assign(button, { textContent: name, title: path, onclick: () => go(path) });
  }
}

document.querySelector("nav").append(byId("launcher-buttons").content);
byId("change").onclick = choose;
byId("work").onclick = () => open(byId("path").value);
byId("address").onsubmit = (event) => {
  event.preventDefault();
  browse(byId("path").value);
};
for (const form of document.querySelectorAll("form[method=dialog]")) {
  form.onsubmit = (event) => {
    event.preventDefault(); // the page's policy lets no form be sent
    form.closest("dialog").close();
  };
}

byId("quit").onclick = () => byId("quitting").showModal();
byId("really").onclick = () =>
  ask({ do: "quit" }).then(() => document.body.classList.add("-gone"), (error) => complain(error.message));

// The terminal's script marks the body once its socket has closed.
new MutationObserver((_, observer) => {
  if (!document.body.classList.contains("-closed")) return;
  observer.disconnect();
  const explain = ({ fault }) => fault && (document.querySelector("#closed p").textContent = fault);
  ask({ do: "explain" }).then(explain, () => {}); // the server may have gone too
}).observe(document.body, { attributeFilter: ["class"] });

if (isStartPage) choose();
