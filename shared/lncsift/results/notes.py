"""The words that say why a record is invalid or unusual."""

from dataclasses import dataclass

import numpy as np

from lncsift.arrays import Bools, Ints
from lncsift.results.called import Called
from lncsift.sequences.chunks import MAX_NUCLEOTIDES
from lncsift.sequences.fasta import Problem
from lncsift.strands import Rival

REASONS = {
    Problem.EMPTY: "empty sequence",
    Problem.PROTEIN: "looks like protein, not nucleotides",
    Problem.STRAY_CHARACTER: "holds a character that is not a nucleotide",
    Problem.MOSTLY_AMBIGUOUS: "mostly N or other ambiguous letters",
    Problem.TOO_LONG: f"over {MAX_NUCLEOTIDES // 10**6} Mnt; if this is a genome, give it with --genome",
    Problem.UNKNOWN_CONTIG: "its contig is not in the genome",
    Problem.PAST_CONTIG_END: "an exon lies past the end of its contig",
    Problem.MIXED_STRANDS: "its lines name both strands",
    Problem.OVERLAPPING_EXONS: "its exons overlap",
    Problem.SHARED_ID: "several transcripts on one contig share this id",
    Problem.EXONS_TOO_LONG: f"its exons add up to over {MAX_NUCLEOTIDES // 10**6} Mnt",
}
_RIVALS = {
    Rival.UNCLEAR: "not clearly non-coding when reversed",
    Rival.CODES_WEAKLY: "may code when reversed",
    Rival.CODES_AS_WELL: "codes about as well when reversed",
}


@dataclass(frozen=True)
class Notes:
    """Record `i` has the note `texts[picks[i]]`."""

    texts: list[str]
    picks: Ints

    def adding(self, text: str, where: Bools) -> "Notes":
        if not where.any():
            return self
        extended = [f"{note}; {text}" if note else text for note in self.texts]
        return Notes(self.texts + extended, self.picks + len(self.texts) * where)


def notes_of(called: Called) -> Notes:
    layout, problems = called.records.layout, called.records.problems.astype(np.int64)
    strays = np.where(problems == Problem.STRAY_CHARACTER, layout["stray"], 0)
    kinds, picks = np.unique(256 * problems + strays, return_inverse=True)
    notes = Notes([_reason(Problem(kind // 256), kind % 256) for kind in kinds.tolist()], picks)
    notes = notes.adding("alignment gaps removed", (layout["gaps"] > 0) & (problems == Problem.NONE))
    if called.transcripts:
        remarks = np.array([transcript.note for transcript in called.transcripts])
        for remark in sorted(set(remarks.tolist()) - {""}):
            notes = notes.adding(remark, remarks == remark)
    for rival, text in _RIVALS.items():
        notes = notes.adding(text, called.calls.rivals == rival)
    return notes.adding("header has no id", layout["id_start"] == layout["id_end"])


def _reason(problem: Problem, stray: int) -> str:
    if problem == Problem.STRAY_CHARACTER:
        shown = chr(stray) if 32 < stray < 127 and chr(stray) not in "\"'" else f"byte 0x{stray:02x}"
        return f"{REASONS[problem]}: {shown}"
    return REASONS.get(problem, "")
