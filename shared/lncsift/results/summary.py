"""Counts over a run. They add up chunk by chunk, and their size does not grow with the job."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from lncsift.calling.classified import Classified
from lncsift.calling.labels import LABELS, Label
from lncsift.errors import InputError
from lncsift.results.notes import REASONS

_INTRONS = ("all", "canonical")


@dataclass
class Summary:
    nucleotides: int = 0
    labels: Counter[str] = field(default_factory=Counter)
    confident: Counter[str] = field(default_factory=Counter)
    invalid_reasons: Counter[str] = field(default_factory=Counter)
    introns: Counter[str] = field(default_factory=Counter)
    """`all` and `canonical`, for annotation input."""
    skipped: list[str] = field(default_factory=list)
    """What the reader could not use, in words."""

    @classmethod
    def of(cls, classified: Classified) -> Self:
        records, calls = classified.records, classified.calls
        defects = np.bincount(records.defects, minlength=max(REASONS) + 1)
        return cls(
            int(records.lengths.sum()),
            Counter({name: int(np.sum(calls.labels == label)) for label, name in enumerate(LABELS)}),
            Counter(
                {
                    name: int(np.sum(calls.confident[calls.labels == label]))
                    for label, name in enumerate(LABELS)
                }
            ),
            +Counter({reason: int(defects[defect]) for defect, reason in REASONS.items()}),
            _introns(classified),
            list(classified.chunk.warnings),
        )

    @property
    def records(self) -> int:
        return self.labels.total()

    @property
    def canonical_share(self) -> float | None:
        return round(self.introns["canonical"] / self.introns["all"], 4) if self.introns["all"] else None

    def add(self, other: "Summary") -> None:
        self.nucleotides += other.nucleotides
        self.labels.update(other.labels)
        self.confident.update(other.confident)
        self.invalid_reasons.update(other.invalid_reasons)
        self.introns.update(other.introns)
        self.skipped += other.skipped

    def require_valid_record(self, input_name: str) -> None:
        if self.records == self.labels[LABELS[Label.INVALID]]:
            reasons = "; ".join(
                f"{count:,} x {reason}" for reason, count in self.invalid_reasons.most_common()
            )
            raise InputError(f"{input_name}: no valid record ({reasons})")

    def to_json(self) -> dict[str, Any]:
        return {
            "records": self.records,
            "nucleotides": self.nucleotides,
            "labels": {name: self.labels[name] for name in LABELS},
            "confident": {name: self.confident[name] for name in LABELS},
            "invalid_reasons": dict(sorted(self.invalid_reasons.items())),
            "introns": {**self.introns, "canonical_share": self.canonical_share} if self.introns else None,
            "skipped": self.skipped,
        }

    @classmethod
    def from_json(cls, document: dict[str, Any]) -> Self:
        labels, confident, reasons = (
            Counter(document[key]) for key in ("labels", "confident", "invalid_reasons")
        )
        introns = Counter(
            {key: count for key, count in (document["introns"] or {}).items() if key in _INTRONS}
        )
        return cls(document["nucleotides"], labels, confident, reasons, introns, document["skipped"])


def _introns(classified: Classified) -> Counter[str]:
    if not (transcripts := classified.transcripts):
        return Counter()
    assert transcripts.introns is not None and transcripts.canonical_introns is not None
    return Counter(
        dict(
            zip(
                _INTRONS,
                (int(transcripts.introns.sum()), int(transcripts.canonical_introns.sum())),
                strict=True,
            )
        )
    )
