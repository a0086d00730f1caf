// The form's further inputs and options, built from what the service declares.

import { $, element } from "./dom.js";

// A browser's user cannot run again as cheaply, so these files are written unless unticked.
const TICKED = ["fasta", "peptides"];
const capital = (text) => text[0].toUpperCase() + text.slice(1);

let declared = { inputs: {}, options: [] };

export function showDeclared(found) {
  declared = found;
  $("#further").replaceChildren(...Object.entries(found.inputs).map(inputField));
  $("#options").replaceChildren(...found.options.map(optionField));
}

export function showForArchitecture(architecture) {
  for (const option of declared.options) {
    $(`#option-${option.name}`).hidden = ![null, architecture].includes(option.architecture);
  }
}

// The files that were chosen, by role.
export function furtherFiles() {
  return Object.fromEntries(Object.keys(declared.inputs).map((role) => [role, $(`#${role}`).files[0]]).filter(([, file]) => file));
}

// Only what differs from the default. A value that needs a further input is chosen by giving that input.
export function chosenOptions(roles) {
  const chosen = declared.options.filter(({ name }) => !$(`#option-${name}`).hidden).map((option) => [option, valueOf(option, roles)]);
  return Object.fromEntries(chosen.filter(([option, value]) => `${value}` !== `${option.default}`).map(([{ name }, value]) => [name, value]));
}

function valueOf({ name, kind, needs }, roles) {
  const field = $(`#option-${name}`);
  if (kind === "flag") return $("input", field).checked;
  if (kind === "number") return $("input", field).valueAsNumber;
  if (kind === "one") return $("select", field).value;
  const ticked = [...field.querySelectorAll(":checked")].map((box) => box.value);
  return [...ticked, ...Object.keys(needs).filter((value) => roles.includes(needs[value]))];
}

function input(properties) {
  return Object.assign(element("input", ""), properties);
}

function labelled(...content) {
  const label = element("label", "");
  label.append(...content);
  return label;
}

function inputField([role, description]) {
  return labelled(`${capital(role)} `, element("span", "quiet", description), input({ type: "file", id: role }));
}

function optionField({ name, kind, title, description, choices, needs, default: value }) {
  const field = Object.assign(element("div", ["flag", "several"].includes(kind) ? "choices" : ""), { id: `option-${name}`, title: description });
  if (kind === "flag") {
    field.append(labelled(input({ type: "checkbox", checked: value }), ` ${title}`));
  } else if (kind === "number") {
    field.append(labelled(title, input({ type: "number", min: 0, required: true, value })));
  } else if (kind === "one") {
    const select = element("select", "");
    select.append(...Object.entries(choices).map(([each, does]) => new Option(`${capital(each)}: ${does}`, each, each === value, each === value)));
    field.append(labelled(title, select));
  } else {
    Object.assign(field, { role: "group", ariaLabel: title });
    for (const [each, does] of Object.entries(choices).filter(([each]) => !needs[each])) {
      field.append(labelled(input({ type: "checkbox", value: each, checked: TICKED.includes(each) }), ` ${capital(does)}`));
    }
  }
  return field;
}
