// Gets a key, from the link that `lncsift serve` prints or from the user, and then shows the rest.

import { call, key } from "./api.js";
import { $, keepingFocus } from "./dom.js";
import { showNewestJobs } from "./jobs.js";
import { showDeclared } from "./options.js";
import { showModels, watchForm } from "./submission.js";

const RETRY_MS = 2000;

let timer;

async function enter() {
  clearTimeout(timer);
  try {
    showDeclared(await call("GET", "/v1/options"));
    showModels((await call("GET", "/v1/models")).models);
  } catch (error) {
    if (error.status === 401) key.forget();
    if (error.outage) timer = setTimeout(enter, RETRY_MS);
    return askForKey(error.message + (error.outage ? " Trying again…" : ""));
  }
  $("#key").value = "";
  $("main").hidden = $("#forget").hidden = false;
  keepingFocus($("#submission h2"), () => ($("#entry").hidden = true));
  showNewestJobs();
}

function askForKey(message = "") {
  $("#entry .error").textContent = message;
  $("#entry").hidden = false;
  $("main").hidden = $("#forget").hidden = true;
  $("#key").focus();
}

function start() {
  const linked = new URLSearchParams(location.hash.slice(1)).get("key");
  if (linked) {
    key.set(linked);
    history.replaceState(null, "", location.pathname); // Out of the address bar, and so out of bookmarks.
  }
  if (key.get()) enter();
  else askForKey();
}

$("#entry").onsubmit = (event) => {
  event.preventDefault();
  key.set($("#key").value.trim());
  enter();
};
$("#forget").onclick = () => {
  key.forget();
  location.reload();
};
window.onhashchange = start;
watchForm();
start();
