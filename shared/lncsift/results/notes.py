"""The words that say why a record is invalid or unusual."""

from dataclasses import dataclass

import numpy as np

from lncsift._util.arrays import Bools, Ints
from lncsift.calling.classified import Classified
from lncsift.calling.strands import Rival
from lncsift.sequences.chunks import MAX_NUCLEOTIDES
from lncsift.sequences.fasta import Defect

REASONS = {
    Defect.EMPTY: "empty sequence",
    Defect.PROTEIN: "looks like protein, not nucleotides",
    Defect.STRAY_CHARACTER: "holds a character that is not a nucleotide",
    Defect.MOSTLY_AMBIGUOUS: "mostly N or other ambiguous letters",
    Defect.TOO_LONG: f"over {MAX_NUCLEOTIDES // 10**6} Mnt; if this is a genome, give it with --genome",
    Defect.UNKNOWN_CONTIG: "its contig is not in the genome",
    Defect.PAST_CONTIG_END: "an exon lies past the end of its contig",
    Defect.MIXED_STRANDS: "its lines name both strands",
    Defect.OVERLAPPING_EXONS: "its exons overlap",
    Defect.SHARED_ID: "several transcripts on one contig share this id",
    Defect.EXONS_TOO_LONG: f"its exons add up to over {MAX_NUCLEOTIDES // 10**6} Mnt",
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


def notes_of(classified: Classified) -> Notes:
    layout, defects = classified.records.layout, classified.records.defects.astype(np.int64)
    strays = np.where(defects == Defect.STRAY_CHARACTER, layout["stray"], 0)
    kinds, picks = np.unique(256 * defects + strays, return_inverse=True)
    notes = Notes([_reason(Defect(kind // 256), kind % 256) for kind in kinds.tolist()], picks)
    notes = notes.adding("alignment gaps removed", (layout["gaps"] > 0) & (defects == Defect.NONE))
    if classified.transcripts:
        remarks = np.array([transcript.note for transcript in classified.transcripts])
        for remark in sorted(set(remarks.tolist()) - {""}):
            notes = notes.adding(remark, remarks == remark)
    for rival, text in _RIVALS.items():
        notes = notes.adding(text, classified.calls.rivals == rival)
    return notes.adding("header has no id", layout["id_start"] == layout["id_end"])


def _reason(defect: Defect, stray: int) -> str:
    if defect == Defect.STRAY_CHARACTER:
        shown = chr(stray) if 32 < stray < 127 and chr(stray) not in "\"'" else f"byte 0x{stray:02x}"
        return f"{REASONS[defect]}: {shown}"
    return REASONS.get(defect, "")
