// One job's table, a page at a time. The service does the searching, so the job's size does not matter here.

import { call } from "./api.js";
import { $, button, count, element, keepingFocus, turnTo } from "./dom.js";
import { showError } from "./messages.js";
import { inPageWords, settingsOf } from "./options.js";
import { certainty, details, orfRange, tag } from "./transcript.js";

const PAGE_SIZE = 20;
const TYPING_MS = 250;
const RETRY_MS = 2000;
const panel = $("#results");
const filters = $("#filters");

let shown; // The job, the button that opened it, and the token and first row number of each page up to this one.
let loading;
let timer;

// The labels that the job's records have, with their counts.
export const labelsOf = (job) => Object.entries(job.counts.labels ?? {}).filter(([, number]) => number);

export async function showResults(job, { focus, opener }) {
  shown = { job, opener };
  $("h2", panel).textContent = job.name;
  $(".settings", panel).textContent = settingsOf(job).join(" · ");
  filters.reset();
  offer("label", labelsOf(job).map(([label]) => new Option(label)));
  offer("class", []);
  panel.classList.toggle("single", job.counts.records === 1);
  panel.classList.toggle("catalogued", Boolean(job.reference));
  $("tbody", panel).replaceChildren();
  $("#warnings").replaceChildren();
  $("#previous").hidden = $("#next").hidden = true;
  panel.hidden = false;
  if (focus) turnTo($("h2", panel), panel);
  await firstPage();
  if (document.activeElement === $("h2", panel)) turnTo($("h2", panel), panel);
}

// Those of `job`, or whichever are open.
export function closeResults(job = shown?.job) {
  if (!shown || job.id !== shown.job.id) return;
  loading?.abort();
  clearTimeout(timer);
  keepingFocus(shown.opener?.isConnected ? shown.opener : $("#jobs h2"), () => (panel.hidden = true));
  shown = undefined;
}

function offer(name, options) {
  const select = filters.elements[name];
  select.replaceChildren(select.options[0], ...options);
}

const firstPage = () => load([{ token: null, number: 1 }]);

async function turnPage(pages) {
  await load(pages);
  if ($("table", panel).getBoundingClientRect().top < 0) $("table", panel).scrollIntoView();
}

async function load(pages) {
  clearTimeout(timer);
  loading?.abort();
  const { signal } = (loading = new AbortController());
  const chosen = [...new FormData(filters)].map(([name, value]) => [name, value.trim()]).filter(([, value]) => value);
  $("table", panel).ariaBusy = true;
  $("#found").textContent = "Looking…";
  try {
    const [page] = await Promise.all([fetchPage(chosen, pages.at(-1).token, signal), shown.summarised || showSummary(signal)]);
    showError($(".error", panel), null);
    keepingFocus($("#found"), () => showPage(page, pages, chosen.length > 0));
  } catch (error) {
    if (signal.aborted) return;
    showError($(".error", panel), { message: error.message + (error.outage ? " Trying again…" : "") });
    $("tbody", panel).replaceChildren();
    $("#found").textContent = "";
    if (error.outage) timer = setTimeout(() => load(pages), RETRY_MS);
  }
  $("table", panel).ariaBusy = false;
}

async function showSummary(signal) {
  const summary = await call("GET", `/v1/jobs/${shown.job.id}/results/summary.json`, undefined, { signal });
  offer("class", Object.keys(summary.catalogue?.classes ?? {}).map((name) => new Option(name)));
  const warnings = [...(summary.skipped ?? []), ...(summary.advice ?? [])];
  $("#warnings").replaceChildren(...warnings.map((text) => element("p", "", inPageWords(text))));
  shown.summarised = true;
}

// The service gives a short page when it has searched for long.
async function fetchPage(chosen, token, signal) {
  const rows = [];
  do {
    const query = new URLSearchParams([...chosen, ["page_size", PAGE_SIZE - rows.length], ...(token ? [["page_token", token]] : [])]);
    const page = await call("GET", `/v1/jobs/${shown.job.id}/predictions?${query}`, undefined, { signal });
    rows.push(...page.predictions);
    token = page.next_page_token;
  } while (token && rows.length < PAGE_SIZE);
  return { rows, token };
}

function showPage({ rows, token }, pages, filtered) {
  const first = pages.at(-1).number;
  const last = first + rows.length - 1;
  const total = !filtered ? ` of ${count(shown.job.counts.records)}` : token ? "" : ` of ${count(last)}`;
  $("#found").textContent = rows.length ? `${filtered ? "Matches" : "Transcripts"} ${count(first)}–${count(last)}${total}` : `No ${first > 1 ? "further " : ""}transcript matches.`;
  $("tbody", panel).replaceChildren(...rows.map(tableRow));
  if (rows.length === 1) $("tbody button", panel).click();
  $("#previous").hidden = pages.length === 1;
  $("#previous").onclick = () => turnPage(pages.slice(0, -1));
  $("#next").hidden = !token;
  $("#next").onclick = () => turnPage([...pages, { token, number: last + 1 }]);
}

function tableRow(row) {
  const opener = button("link", row.id || "(no id)");
  opener.ariaExpanded = false;
  const line = element(
    "tr",
    `call ${certainty(row).replace(" ", "-")}`,
    element("td", "id", opener),
    element("td", "", tag(row)),
    element("td", "", element("span", "certainty", certainty(row))),
    element("td", "number wide", row.p_lncrna?.toFixed(3) ?? ""),
    element("td", "number wide", count(row.length)),
    element("td", "number wide uncatalogued", orfRange(row)),
    element("td", "wide catalogue", row.catalogue?.class ?? ""),
  );
  let below;
  line.onclick = () => {
    below ??= element("tr", "details", Object.assign(element("td", "", details(row)), { colSpan: 99 }));
    if (below.isConnected) below.remove();
    else line.after(below);
    opener.ariaExpanded = below.isConnected;
  };
  return line;
}

filters.oninput = (event) => {
  clearTimeout(timer);
  timer = setTimeout(firstPage, event.target.type === "search" ? TYPING_MS : 0);
};
filters.onsubmit = (event) => {
  event.preventDefault();
  firstPage();
};
$("#close").onclick = () => closeResults();
