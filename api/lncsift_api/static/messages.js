// Errors, in the page's own words and for only as long as they are true.

import { inPageWords } from "./options.js";

export function showError(place, error) {
  const text = inPageWords(error?.message ?? "");
  if (place.textContent !== text) place.textContent = text; // Or a screen reader would say it again.
  place.classList.toggle("outage", Boolean(error?.outage));
  place.classList.remove("over");
}

export function showOutageOver() {
  for (const place of document.querySelectorAll(".outage")) {
    showError(place, { message: "The service answers again. Try once more." });
    place.classList.add("over");
  }
}
