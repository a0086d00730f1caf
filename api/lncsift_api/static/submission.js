// The form that uploads an input and makes a job of it.

import { call, persist } from "./api.js";
import { $, size, turnTo } from "./dom.js";
import { follow } from "./jobs.js";
import { showError } from "./messages.js";
import { chosenOptions, furtherFiles, showForArchitecture } from "./options.js";
import { pastedFile } from "./paste.js";
import { showResults } from "./results.js";
import { forgetUploads, upload } from "./uploads.js";

const named = (extensions) => (file) => new RegExp(`\\.(${extensions})(\\.(gz|bgz|bz2|xz|zst))?$`, "i").test(file?.name);
const isAnnotation = named("gtf|gff3?|bed|bed12");
const isSequences = named("fa|fasta|fna|fq|fastq");
const form = $("#submission");
const box = $("#paste textarea");
const trouble = $(".error", form);

let lastPaste = {};
// The request whose answer has not come. Sent again under the same key, it cannot make a second job.
let unanswered = {};

export function showModels(models) {
  $("#model").replaceChildren(...models.map((model) => new Option(model.name, model.name, model.default, model.default)));
  $("#model").onchange = () => {
    const { description, architecture } = models[$("#model").selectedIndex];
    $("#model-description").textContent = description;
    showForArchitecture(architecture);
  };
  $("#model").onchange();
}

export function watchForm() {
  $("#file").onchange = () => {
    showFile();
    if (!$("#chosen").hidden) $("#chosen").focus();
  };
  $("#chosen button").onclick = () => {
    clearFile();
    $("#file").focus();
  };
  // Anywhere on the page: a near miss would otherwise make the browser open the file.
  document.ondragover = (event) => {
    if (event.target.type === "file" || !event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    $("#drop").classList.add("ready");
  };
  document.ondragleave = () => $("#drop").classList.remove("ready");
  document.ondrop = (event) => {
    $("#drop").classList.remove("ready");
    const { files } = event.dataTransfer;
    if (event.target.type === "file" || !files.length) return;
    event.preventDefault();
    if ($("#fields").disabled) return;
    if (files.length > 1) return fail(new Error("Drop one file at a time. A genome or a reference has a field of its own."));
    $("#file").files = files;
    $("#file").onchange();
  };
  // The second click of a double click would send the same paste again.
  $("#classify").addEventListener("click", (event) => event.detail > 1 && event.preventDefault());
  form.onsubmit = (event) => {
    event.preventDefault();
    classify();
  };
}

async function classify() {
  const [file] = $("#file").files;
  const text = box.value;
  showError(trouble, null);
  let job;
  try {
    if (!file && lastPaste.text !== text) lastPaste = { file: pastedFile(text), text };
    job = await submit({ input: file ?? lastPaste.file, ...furtherFiles() });
  } catch (error) {
    return fail(error);
  }
  $("#name").value = "";
  if (file) clearFile();
  const { ended, watched } = await follow(job);
  if (file || ended.state !== "succeeded") return;
  // The text stays for mending until all of it has been classified.
  if (box.value === text && !ended.counts.labels.invalid) box.value = "";
  if (!$("#results").contains(document.activeElement)) showResults(ended, { focus: watched });
}

async function submit(files) {
  checkRoles(files);
  const request = { model: $("#model").value, options: chosenOptions(), name: $("#name").value.trim() || undefined };
  const stopper = new AbortController();
  $("#stop").onclick = () => stopper.abort(new Error("The upload was stopped. Press Classify to go on with it."));
  setBusy(true);
  try {
    return await create(files, request, stopper.signal).catch((error) => {
      if (error.status !== 404) throw error;
      forgetUploads();
      return create(files, request, stopper.signal);
    });
  } finally {
    setBusy(false);
  }
}

async function create(files, request, signal) {
  for (const [role, file] of Object.entries(files)) {
    showStep(`Uploading ${file.name}`, true);
    request[role] = await upload(file, signal, (share) => ($("#uploading progress").value = share));
  }
  showStep("Starting the job", false);
  const body = JSON.stringify(request);
  // Not randomUUID, which a page on plain HTTP lacks.
  if (unanswered.body !== body) unanswered = { body, key: crypto.getRandomValues(new Uint32Array(4)).join("-") };
  const job = await persist(() => call("POST", "/v1/jobs", request, { headers: { "Idempotency-Key": unanswered.key } }));
  unanswered = {};
  return job;
}

// Names alone, to spare the upload of a genome. The service judges the contents.
function checkRoles({ input, genome, reference }) {
  for (const [role, other] of Object.entries({ input, reference })) {
    if (isAnnotation(genome) && isSequences(other)) {
      const place = role === "input" ? "at the top" : "under “Reference”";
      throw new Error(`${other.name} and ${genome.name} seem to be swapped. The annotation goes ${place}, and the FASTA file under “Genome”.`);
    }
  }
  if (isAnnotation(input) && !genome) throw new Error("An annotation needs its genome. Choose that file too.");
  if ((genome || reference) && (isSequences(input) || (input === lastPaste.file && !lastPaste.text.includes("\t")))) {
    throw new Error("A genome and a reference are for a GTF, GFF3 or BED12 input. Remove them to classify sequences.");
  }
}

function fail(error) {
  showError(trouble, error);
  turnTo(trouble);
}

function clearFile() {
  $("#file").value = "";
  showFile();
}

function showFile() {
  const [file] = $("#file").files;
  $("#drop").hidden = $("#paste").hidden = Boolean(file);
  $("#chosen").hidden = !file;
  $("#chosen b").textContent = file?.name ?? "";
  $("#chosen span").textContent = file ? size(file.size) : "";
  showError(trouble, null);
}

function showStep(text, stoppable) {
  $("#uploading span").textContent = text;
  $("#uploading progress").value = stoppable ? 0 : 1;
  if (document.activeElement === $("#stop") && !stoppable) $("#uploading").focus();
  $("#stop").hidden = !stoppable;
}

function setBusy(busy) {
  $("#uploading").hidden = !busy;
  if (busy) turnTo($("#uploading"));
  $("#fields").disabled = busy;
  window.onbeforeunload = busy ? (event) => event.preventDefault() : null;
}
