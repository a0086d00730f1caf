// A job's report and files. Links to results expire, so each click asks for a fresh one.

import { call } from "./api.js";
import { button, element, size } from "./dom.js";

const listing = (job) => call("GET", `/v1/jobs/${job.id}/results`);
const address = ({ api_url }) => new URL(`.${api_url}`, location).href;

async function link(job, name) {
  return address((await listing(job)).files.find((file) => file.name === name));
}

// The service gives the file its name.
function save(href) {
  Object.assign(element("a", ""), { href, download: "" }).click();
}

export async function saveAll(job) {
  save(address((await listing(job)).archive));
}

// `attempt` runs a download, and shows its error.
export async function fileItems(job, attempt) {
  return (await listing(job)).files.map(({ name, bytes, description }) => {
    const download = button("link", name, () => attempt(async () => save(`${await link(job, name)}&named=true`)));
    return element("li", "", download, element("span", "quiet", description), element("span", "quiet", bytes ? size(bytes) : "empty"));
  });
}

// If the browser allows no new tab, resolves to a link for the user to follow.
export async function openReport(job) {
  const tab = window.open(); // Browsers allow a new tab only at the click itself.
  if (!tab) return Object.assign(element("a", "", "Open the report"), { href: await link(job, "report.html"), target: "_blank" });
  tab.opener = null;
  try {
    tab.location = await link(job, "report.html");
  } catch (error) {
    tab.close();
    throw error;
  }
}
