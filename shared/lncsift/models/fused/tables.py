"""The lookup tables behind the fused model's evidence, counted from training transcripts."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lncsift._util.arrays import Bools, Floats
from lncsift.features.codons import CODONS, HEXAMERS, SYMBOLS, with_ambiguous
from lncsift.models.fitting.examples import Examples
from lncsift.models.fused.codon_index import RESIDUE_OF, RESIDUES, CodonIndex, Region
from lncsift.models.fused.frames import BEST, LONGEST, SCALE, STOP, scan_frames
from lncsift.models.fused.regions import STACK_KEY, STACKED_TABLES

Counts = NDArray[np.float64]

# What a hexamer earns in the scan for not being a stop.
OPEN_FRAME_CREDIT = 0.03
# A set's own table leans on the pooled one as if it held this many more hexamers.
SET_PRIOR = 20_000
# The same for the residue that follows three others, leaning on the one that follows two, and so on.
PEPTIDE_PRIOR = 100

_STOP_RESIDUE = RESIDUES.index("*")
_FIRST, _SECOND = RESIDUE_OF[np.arange(HEXAMERS) // CODONS], RESIDUE_OF[np.arange(HEXAMERS) % CODONS]
_DIPEPTIDE = len(RESIDUES) * _FIRST.astype(np.int64) + _SECOND
_HAS_STOP = (_FIRST == _STOP_RESIDUE) | (_SECOND == _STOP_RESIDUE)
_REVERSE_COMPLEMENT = np.arange(HEXAMERS)[::-1].reshape((4,) * 6).transpose().reshape(-1)


class TableCounter:
    """Scans the examples once, and then makes tables from any subset of them."""

    def __init__(self, examples: Examples, hexamers: Floats) -> None:
        self.examples = examples
        self.codon_index = CodonIndex.of(examples.transcripts)
        frames = scan_frames(self.codon_index, _scan_table(hexamers))
        orfs, segments = frames.orfs[:, LONGEST], frames.segments[:, BEST]
        self.cds = Region(orfs["start"], np.maximum(orfs["end"] - 3, 0))
        self.segments = Region(segments["start"], segments["end"])
        # The isoforms of one gene repeat each other, and would make their protein look common.
        _, group, group_sizes = np.unique(examples.groups, return_inverse=True, return_counts=True)
        self.weights = (1 / np.sqrt(group_sizes[group])).astype(np.float32)

    def tables(self, chosen: Bools) -> dict[str, NDArray[Any]]:
        coding, lncrna = chosen & ~self.examples.is_lncrna, chosen & self.examples.is_lncrna
        whole, cds = self.codon_index.whole, self.cds
        in_frame, background = self._hexamers(cds, 3, coding), self._hexamers(whole, 1, lncrna)
        pooled = _log_odds(in_frame, background)
        stack = [
            pooled,
            # Amino acids alone, which hold in species whose codon bias is new.
            _log_odds(np.bincount(_DIPEPTIDE, in_frame), np.bincount(_DIPEPTIDE, background))[_DIPEPTIDE],
            # Against the likely mistakes: a gene's other frames, its other strand, lncRNAs' best segments.
            _log_odds(in_frame, self._hexamers(cds, 1, coding) - in_frame),
            _log_odds(in_frame, in_frame[_REVERSE_COMPLEMENT]),
            _log_odds(in_frame, self._hexamers(self.segments, 3, lncrna)),
        ]
        sizes = np.bincount(self.examples.sets, minlength=STACKED_TABLES)
        for number in np.argsort(-sizes, kind="stable")[: STACKED_TABLES - len(stack)]:
            member = self.examples.sets == number
            own_coding = self._hexamers(cds, 3, coding & member) + SET_PRIOR * _shares(in_frame)
            own_lncrna = self._hexamers(whole, 1, lncrna & member) + SET_PRIOR * _shares(background)
            stack.append(_log_odds(own_coding, own_lncrna) * (sizes[number] > 0))
        without_stops = [with_ambiguous(table * ~_HAS_STOP) for table in stack]
        utr5, utr3 = Region(whole.starts, cds.starts), Region(cds.ends, whole.ends)
        return {
            "scan": _scan_table(pooled),
            STACK_KEY: np.stack(without_stops, 1).astype(np.float32),
            "utr5": _fixed(with_ambiguous(_log_odds(self._hexamers(utr5, 1, coding), background))),
            "utr3": _fixed(with_ambiguous(_log_odds(self._hexamers(utr3, 1, coding), background))),
            "peptides": self._peptides(coding, lncrna),
        }

    def _hexamers(self, region: Region, step: int, chosen: Bools) -> Counts:
        return self.codon_index.hexamer_totals(region, step, self.weights * chosen)

    def _peptides(self, coding: Bools, lncrna: Bools) -> NDArray[np.int16]:
        whole = self.codon_index.whole
        proteins = self.codon_index.tetrapeptide_totals(self.cds, self.weights * coding)
        frames = (Region(whole.starts + frame, whole.ends) for frame in range(3))
        chance = np.sum(
            [self.codon_index.tetrapeptide_totals(frame, self.weights * lncrna) for frame in frames], 0
        )
        return _fixed(np.pad(_next_residue(proteins) - _next_residue(chance), (0, 1)).reshape(-1))


def _shares(counts: NDArray[Any]) -> Counts:
    smoothed = np.maximum(counts, 0) + 1
    return np.asarray(smoothed / smoothed.sum())


def _log_odds(these: NDArray[Any], those: NDArray[Any]) -> Counts:
    return np.asarray(np.log(_shares(these) / _shares(those)))


def _next_residue(tetrapeptides: Counts) -> Counts:
    """The log-probability of a residue after three others, with stops left out."""
    counts = tetrapeptides.reshape((len(RESIDUES),) * 4)[(slice(_STOP_RESIDUE),) * 4]
    probability = _shares(counts.sum((0, 1, 2)))
    for forgotten in ((0, 1), (0,), ()):
        seen = counts.sum(forgotten)
        probability = (seen + PEPTIDE_PRIOR * probability) / (seen.sum(-1, keepdims=True) + PEPTIDE_PRIOR)
    return np.asarray(np.log(probability))


def _fixed(log_odds: Counts) -> NDArray[np.int16]:
    return np.clip(np.rint(SCALE * log_odds), STOP + 1, -STOP).astype(np.int16)


def _scan_table(log_odds: NDArray[Any]) -> NDArray[np.int16]:
    table = _fixed(with_ambiguous(log_odds * ~_HAS_STOP + OPEN_FRAME_CREDIT)).reshape(SYMBOLS, SYMBOLS)
    table[np.flatnonzero(RESIDUE_OF[:CODONS] == _STOP_RESIDUE)] = STOP
    return table.reshape(-1)
