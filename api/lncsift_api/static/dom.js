// Small helpers. Text reaches the page through textContent alone, so a name is never read as markup.

export const $ = (selector, root = document) => root.querySelector(selector);
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const count = (number) => number.toLocaleString("en");

// `content` is text and elements.
export function element(tag, className, ...content) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...content);
  return made;
}

export function button(className, text, onclick) {
  return Object.assign(element("button", className, text), { type: "button", onclick });
}

export function size(bytes) {
  const units = ["bytes", "kB", "MB", "GB", "TB"];
  const power = Math.min(Math.floor(Math.log10(bytes || 1) / 3), units.length - 1);
  return `${Number((bytes / 1000 ** power).toPrecision(3))} ${units[power]}`;
}

// Moves the focus, and brings all of `around` on to the screen.
export function turnTo(target, around = target) {
  target.focus({ preventScroll: true });
  around.scrollIntoView({ block: around.offsetHeight > innerHeight ? "start" : "nearest" });
}

// If `change` removes or hides what has the focus, the focus goes to `fallback` and not back to the top of the page.
export function keepingFocus(fallback, change) {
  const before = document.activeElement;
  change();
  if (!before.getClientRects().length && [before, document.body].includes(document.activeElement)) fallback.focus();
}

export function announce(text) {
  const line = element("p", "", text);
  $("#news").append(line);
  setTimeout(() => line.remove(), 60_000);
}
