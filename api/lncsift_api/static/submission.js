// The form that uploads an input and makes a job of it.

import { call, upload } from "./api.js";
import { $, size } from "./dom.js";
import { chosenOptions, furtherFiles, showForArchitecture } from "./options.js";

const ANNOTATION = /\.(gtf|gff3?|bed|bed12)(\.(gz|bgz|bz2|xz|zst))?$/i;
const form = $("#submission");

export function showModels(models) {
  $("#model").replaceChildren(...models.map((model) => new Option(model.name, model.name, model.default, model.default)));
  $("#model").onchange = () => {
    const { description, architecture } = models[$("#model").selectedIndex];
    $("#model-description").textContent = description;
    showForArchitecture(architecture);
  };
  $("#model").onchange();
}

export function watchForm(onSubmitted) {
  $("#file").onchange = showFile;
  $("#chosen button").onclick = () => {
    $("#file").value = "";
    showFile();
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
    if ($("fieldset").disabled) return;
    if (files.length > 1) return showError("Drop one file at a time. A genome has a field of its own.");
    $("#file").files = files;
    showFile();
  };
  form.onsubmit = async (event) => {
    event.preventDefault();
    setBusy(true);
    showError("");
    try {
      await submit();
      for (const field of form.querySelectorAll("[type=file], textarea")) field.value = "";
      showFile();
      onSubmitted();
    } catch (error) {
      showError(error.message);
    }
    setBusy(false);
  };
}

function showFile() {
  const [file] = $("#file").files;
  $("#drop").hidden = $("#paste").hidden = Boolean(file);
  $("#chosen").hidden = !file;
  $("#chosen b").textContent = file?.name ?? "";
  $("#chosen span").textContent = file ? size(file.size) : "";
  showError("");
}

function showError(message) {
  $(".error", form).textContent = message;
}

function setBusy(busy) {
  $("fieldset").disabled = busy;
  $("#uploading").hidden = true;
  window.onbeforeunload = busy ? (event) => event.preventDefault() : null;
}

function pastedFile() {
  const text = $("#paste textarea").value.trim();
  if (!text) throw new Error("Choose a file, or paste some sequences.");
  // One bare line can only be one sequence. Several might be one or many, so they need their headers.
  return new File([/^[a-z]+$/i.test(text) ? `>sequence\n${text}\n` : `${text}\n`], "pasted sequences");
}

async function submit() {
  const file = $("#file").files[0] ?? pastedFile();
  const further = furtherFiles();
  if (!further.genome && ANNOTATION.test(file.name)) throw new Error("An annotation needs its genome. Choose that file too.");
  const job = { model: $("#model").value, options: chosenOptions(Object.keys(further)) };
  for (const [role, each] of Object.entries({ input: file, ...further })) job[role] = await uploadShown(each);
  await call("POST", "/v1/jobs", job);
}

function uploadShown(file) {
  $("#uploading").hidden = false;
  $("#uploading span").textContent = `Uploading ${file.name}`;
  $("#uploading progress").value = 0;
  return upload(file, (share) => ($("#uploading progress").value = share));
}
