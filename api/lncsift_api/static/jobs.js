// The list of jobs. Rows are updated in place, so polling disturbs neither focus nor an open list of files.

import { call } from "./api.js";
import { $, element, size } from "./dom.js";

const PAGE_SIZE = 10;
const POLL_MS = { active: 1000, idle: 10000 };
const STAGES = { plan: "reading", classify: "classifying", assemble: "writing results" };
const LABELS = ["coding", "lncRNA", "short_noncoding", "reverse_coding", "invalid", "rRNA"];
const OFFERED = {
  queued: ["cancel"],
  running: ["cancel"],
  succeeded: ["report", "files", "delete"],
  failed: ["retry", "delete"],
  cancelled: ["retry", "delete"],
};

let pageTokens = [];
let rows = new Map();
let timer;
let latestRefresh = 0;

export function showNewestJobs() {
  turnTo([]);
}

function turnTo(tokens) {
  pageTokens = tokens;
  refresh();
}

async function refresh() {
  const own = ++latestRefresh;
  const query = new URLSearchParams({ page_size: PAGE_SIZE });
  if (pageTokens.length) query.set("page_token", pageTokens.at(-1));
  const page = await call("GET", `/v1/jobs?${query}`).catch((error) => ({ error }));
  if (own !== latestRefresh) return;
  // The key has been revoked. On loading, the page says so and asks for another.
  if (page.error?.status === 401) return location.reload();
  $("#trouble").textContent = page.error ? `${page.error.message} Trying again…` : "";
  if (!page.error) showPage(page);
  const active = page.error || page.jobs.some(isActive);
  clearTimeout(timer);
  timer = setTimeout(refresh, active ? POLL_MS.active : POLL_MS.idle);
}

const isActive = (job) => OFFERED[job.state].includes("cancel");

function showPage({ jobs, next_page_token: next }) {
  const list = $("#job-list");
  const earlier = rows;
  rows = new Map(jobs.map((job) => [job.id, earlier.get(job.id) ?? newRow(job)]));
  for (const [id, row] of earlier) if (!rows.has(id)) row.remove();
  jobs.forEach((job, index) => {
    const row = rows.get(job.id);
    showProgress(row, job);
    if (row.dataset.state !== job.state) showState(row, job);
    if (list.children[index] !== row) list.insertBefore(row, list.children[index] ?? null);
  });
  $("#no-jobs").hidden = jobs.length > 0 || pageTokens.length > 0;
  $("#newer").hidden = !pageTokens.length;
  $("#newer").onclick = () => turnTo(pageTokens.slice(0, -1));
  $("#older").hidden = !next;
  $("#older").onclick = () => pageTokens.includes(next) || turnTo([...pageTokens, next]);
}

function newRow(job) {
  const row = $("#job").content.firstElementChild.cloneNode(true);
  const when = new Date(job.times.queued).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  $("h3", row).textContent = job.name;
  $(".about", row).textContent = [when, job.model.name, job.tag, job.id].filter(Boolean).join(" · ");
  for (const button of row.querySelectorAll("[data-action]")) {
    button.onclick = () => attempt(row, () => ACTIONS[button.dataset.action](job, row, button));
  }
  return row;
}

async function attempt(row, action) {
  try {
    await action();
  } catch (error) {
    $(".error", row).textContent = error.message;
  }
}

function showProgress(row, job) {
  const running = job.state === "running";
  $(".state", row).textContent = running ? `${STAGES[job.stage] ?? job.state}, ${Math.floor(100 * job.progress)}%` : job.state;
  $("progress", row).value = job.progress;
}

function showState(row, job) {
  row.dataset.state = job.state;
  $("progress", row).hidden = !isActive(job);
  $(".error", row).textContent = job.error?.message ?? "";
  for (const button of row.querySelectorAll("[data-action]")) {
    button.hidden = !OFFERED[job.state].includes(button.dataset.action);
  }
  // The same data would only fail again.
  if (job.error?.code === "bad_input") $("[data-action=retry]", row).hidden = true;
  for (const label of LABELS.filter((label) => job.counts.labels?.[label])) {
    const count = job.counts.labels[label];
    $(".shares", row).appendChild(element("i", label)).style.flexGrow = count;
    $(".counts", row).append(element("span", `tag ${label}`, `${count.toLocaleString()} ${label}`));
  }
}

// Links to results expire, so each click asks for a fresh one.
async function resultFiles(job) {
  return (await call("GET", `/v1/jobs/${job.id}/results`)).files;
}

async function link(job, name) {
  return new URL(`.${(await resultFiles(job)).find((file) => file.name === name).api_url}`, location);
}

function fileItem(job, row, { name, bytes }) {
  const button = element("button", "link", name);
  button.onclick = () =>
    attempt(row, async () => Object.assign(element("a", ""), { href: await link(job, name), download: name }).click());
  const item = element("li", "");
  item.append(button, element("span", "quiet", bytes ? size(bytes) : "empty"));
  return item;
}

const ACTIONS = {
  async report(job) {
    const tab = window.open(); // Browsers allow a new tab only at the click itself.
    tab.opener = null;
    try {
      tab.location = await link(job, "report.html");
    } catch (error) {
      tab.close();
      throw error;
    }
  },
  async files(job, row, button) {
    const list = $(".files", row);
    if (!list.children.length) list.replaceChildren(...(await resultFiles(job)).map((file) => fileItem(job, row, file)));
    list.hidden = !list.hidden;
    button.setAttribute("aria-expanded", !list.hidden);
  },
  cancel: (job) => call("POST", `/v1/jobs/${job.id}/cancel`).then(refresh),
  retry: (job) => call("POST", `/v1/jobs/${job.id}/retry`).then(refresh),
  delete: (job) => confirm(`Delete ${job.name} and its results for good?`) && call("DELETE", `/v1/jobs/${job.id}`).then(refresh),
};
