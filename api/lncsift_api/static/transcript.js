// One transcript's call, in words and as a picture.

import { count, element } from "./dom.js";
import { inPageWords } from "./options.js";

const MEANINGS = {
  coding: "It looks protein-coding.",
  lncRNA: "It shows no sign of coding. Any ORF below is only its best candidate.",
  short_noncoding: "It shows no sign of coding, and is too short for a lncRNA.",
  reverse_coding: "It looks coding when reversed: a lncRNA antisense to a gene, or an mRNA assembled back to front.",
  rRNA: "It matches ribosomal RNA.",
};
const REASONS = {
  not_lncrna: "it is not a lncRNA",
  overlaps_coding_gene: "it shares exon bases with a coding gene",
  overlaps_other_gene: "it shares exon bases with a gene that is not a lncRNA",
  coding_isoform: "its gene has a coding isoform",
  too_few_exons: "it has too few exons",
};
const ORF_TYPES = { "5prime_partial": "no start codon", "3prime_partial": "no stop codon", internal: "no start or stop codon" };

export const certainty = (row) => (row.p_lncrna === null ? "not scored" : row.confident ? "confident" : "doubtful");
export const tag = (row) => element("span", `tag ${row.label}`, row.label);
export const orfRange = (row) => (row.orf_start ? `${row.orf_start}–${row.orf_end}` : "");

export function details(row) {
  const scored = row.p_lncrna !== null;
  const doubt = scored && !row.confident ? " This call is doubtful: check it with a protein or domain search." : "";
  const facts = {
    Probability: scored && `${percent(1 - row.p_lncrna)} coding, ${percent(row.p_lncrna)} non-coding${row.strand === "-" ? ", when reversed" : ""}`,
    Length: `${count(row.length)} nt`,
    ORF: scored && orfWords(row),
    Note: inPageWords(row.note),
    Gene: row.gene_id,
    Evidence: evidence(row),
    ...(row.catalogue && catalogueFacts(row.catalogue)),
  };
  const list = Object.entries(facts).flatMap(([term, text]) => (text ? [element("dt", "", term), element("dd", "", text)] : []));
  const meaning = element("p", "", (MEANINGS[row.label] ?? "") + doubt);
  return element("div", `transcript ${row.label}`, meaning, scored ? picture(row) : "", element("dl", "", ...list));
}

// No model is certain, so nothing is rounded to 0% or 100%.
function percent(share) {
  return share > 0.999 ? "over 99.9%" : share < 0.001 ? "under 0.1%" : `${(100 * share).toFixed(1)}%`;
}

function orfWords(row) {
  if (!row.orf_start) return "None";
  const strand = row.strand === "-" ? ", on the reverse strand" : "";
  return `${orfRange(row)}, ${count(row.orf_end - row.orf_start + 1)} nt, ${ORF_TYPES[row.orf_type] ?? row.orf_type}${strand}`;
}

function evidence({ orf_coverage, fickett, hexamer, gc }) {
  const measures = Object.entries({ "ORF coverage": orf_coverage, Fickett: fickett, hexamer, GC: gc });
  return measures.flatMap(([name, value]) => (value === null ? [] : `${name} ${value.toFixed(2)}`)).join(", ");
}

function catalogueFacts(entry) {
  const gene = entry.reference_gene && [entry.reference_gene, entry.reference_biotype].filter(Boolean).join(", ");
  const partner = entry.partner_gene && `${entry.partner_gene}${entry.distance ? `, ${count(entry.distance)} nt away` : ""}`;
  return {
    Locus: `${entry.contig}:${entry.start}-${entry.end} (${entry.strand}), ${entry.exons} exon${entry.exons === 1 ? "" : "s"}`,
    Novelty: entry.novelty && entry.novelty + (gene ? ` (${gene})` : ""),
    Class: entry.class && entry.class + (partner ? ` (${partner})` : ""),
    Catalogue: entry.kept ? "Kept" : `Left out: ${REASONS[entry.reason] ?? entry.reason}`,
  };
}

// The transcript from left to right as it was given, with its ORF as an arrow.
function picture(row) {
  const track = element("div", "track");
  if (row.orf_start) {
    const orf = track.appendChild(element("i", row.strand === "-" ? "orf reversed" : "orf"));
    orf.style.left = `${(100 * (row.orf_start - 1)) / row.length}%`;
    orf.style.width = `${(100 * (row.orf_end - row.orf_start + 1)) / row.length}%`;
  }
  const scale = element("div", "scale quiet", ...["1", row.orf_start ? `ORF ${orfRange(row)}` : "No ORF", `${row.length}`].map((text) => element("span", "", text)));
  return Object.assign(element("div", "picture", track, scale), { role: "img", ariaLabel: `${row.length} nucleotides. ORF: ${orfWords(row)}` });
}
