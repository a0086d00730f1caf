"""Stream the FASTA files whose class is known, and keep count of what was in them."""

import logging
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from lncsift._util.arrays import Ints
from lncsift._util.progress import Progress
from lncsift.errors import InputError
from lncsift.features.tails import without_tails
from lncsift.results.notes import REASONS
from lncsift.sequences.batch import Batch
from lncsift.sequences.chunks import cut_fasta
from lncsift.sequences.fasta import Defect, Records, parse
from lncsift.sequences.gene_names import Genes, genes_of
from lncsift.sequences.source import open_source

Paths: TypeAlias = str | Path | Sequence[str | Path]
CLASS_NAMES = ("coding", "lncRNA")
"""Indexed by `is_lncrna`."""

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Transcripts:
    """The valid records of a chunk."""

    records: Records
    rows: Ints

    def bodies(self) -> Batch:
        return without_tails(self.records.sequences.take(self.rows))

    def lengths(self) -> Ints:
        """As given, tails included."""
        return self.records.lengths[self.rows]

    def genes(self) -> Genes:
        return genes_of(map(self.records.header, self.rows.tolist()))


@dataclass
class LabelledFile:
    """The fields after `set` are filled in as the file is read."""

    path: str
    is_lncrna: bool
    set: int
    records: int = 0
    invalid: Counter[str] = field(default_factory=Counter)
    sha256: str = ""

    def read(self, progress: Progress) -> Iterator[Transcripts]:
        size = Path(self.path).stat().st_size if Path(self.path).is_file() else 0
        with open_source(self.path, hashed=True) as source:
            for records in map(parse, cut_fasta(source)):
                valid = records.defects == Defect.NONE
                self.records += len(records)
                self.invalid.update(REASONS[defect] for defect in records.defects[~valid].tolist())
                progress(f"Reading {Path(self.path).name}", source.size, max(size, source.size))
                if valid.any():
                    yield Transcripts(records, np.flatnonzero(valid))
            self.sha256 = source.sha256
        reasons = "; ".join(f"{count:,} {reason}" for reason, count in self.invalid.most_common())
        if self.invalid.total() == self.records:
            raise InputError(f"{self.path}: no valid record ({reasons})")
        if self.invalid:
            log.warning(f"{self.path}: left out invalid records, of {self.records:,} in all: {reasons}")

    def to_json(self) -> dict[str, Any]:
        return {
            "path": self.path,
            "class": CLASS_NAMES[self.is_lncrna],
            "set": self.set + 1,
            "records": self.records,
            "invalid": dict(self.invalid),
            "sha256": self.sha256,
        }


def as_list(paths: Paths) -> list[str]:
    return [os.fspath(path) for path in ([paths] if isinstance(paths, str | Path) else paths)]


def pair_files(coding: Paths, lncrna: Paths) -> list[LabelledFile]:
    """The nth files of the two classes make a set. Where their numbers differ, all make one set."""
    classes = as_list(coding), as_list(lncrna)
    paired = len(classes[0]) == len(classes[1])
    for path in (*classes[0], *classes[1]):  # A typing slip in the last name should not wait for the rest.
        if path != "-" and not Path(path).exists():
            raise InputError(f"{path}: No such file or directory")
    return [
        LabelledFile(path, bool(is_lncrna), index if paired else 0)
        for is_lncrna, paths in enumerate(classes)
        for index, path in enumerate(paths)
    ]


def paths_of(files: Sequence[LabelledFile], set_number: int, is_lncrna: bool) -> list[str]:
    return [file.path for file in files if (file.set, file.is_lncrna) == (set_number, is_lncrna)]
