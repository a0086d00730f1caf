// Makes a file of pasted text, and gives its job a name.

const MAX_WRAP = 120; // Longer lines are more likely to be a sequence each.
const BARE = /^[a-z\d\s*.-]+$/i;

export function pastedFile(pasted) {
  const text = pasted.trim();
  if (!text) throw new Error("Choose a file, or paste some sequences.");
  const body = text.replace(/^ORIGIN\s*\n|\n\s*\/\/$/g, ""); // GenBank's frame.
  const isTable = /\t\d+\t\d+\t/.test(body);
  if (isTable || !BARE.test(body)) return new File([text, "\n"], nameOf(text));
  const bases = oneSequence(body.split("\n"));
  return new File([`>sequence\n${bases}\n`], `pasted ${bases.slice(0, 12)}… (${bases.length} nt)`);
}

function nameOf(text) {
  const ids = [...text.matchAll(/^\s*>[ \t]*([^\s\p{Cc}]{0,60})/gmu)].map((match) => match[1]);
  if (!ids[0]) return "pasted text";
  return ids.length > 1 ? `${ids[0]} and ${ids.length - 1} more` : ids[0];
}

// Lines with no header are one sequence if they are wrapped at one width, and any numbers count its bases.
function oneSequence(lines) {
  const rows = lines.map((line) => line.replace(/[\d\s]/g, ""));
  const width = rows[0].length;
  const numbers = lines.map((line) => Number(line.match(/\d+/)?.[0]));
  const wrapped = rows.every((row, at) => (at < rows.length - 1 ? row.length === width : row.length <= width));
  const counted = (at) => [width, rows[at].length].includes(numbers[at] - numbers[at - 1]);
  const inOrder = numbers.every((number, at) => !at || Number.isNaN(number) || counted(at));
  if (rows.length > 1 && !(wrapped && inOrder && width <= MAX_WRAP)) {
    throw new Error("These lines could be one sequence or several. Put a line such as >name above each sequence.");
  }
  return rows.join("");
}
