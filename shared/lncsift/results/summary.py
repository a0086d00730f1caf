"""Counts over a run. They add up chunk by chunk, and their size does not grow with the job."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from lncsift.calling.classified import Classified
from lncsift.calling.labels import LABELS, Label
from lncsift.errors import InputError
from lncsift.results.notes import REASONS


@dataclass
class Summary:
    nucleotides: int = 0
    labels: Counter[str] = field(default_factory=Counter)
    confident: Counter[str] = field(default_factory=Counter)
    invalid_reasons: Counter[str] = field(default_factory=Counter)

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
        )

    @property
    def records(self) -> int:
        return self.labels.total()

    def add(self, other: "Summary") -> None:
        self.nucleotides += other.nucleotides
        self.labels.update(other.labels)
        self.confident.update(other.confident)
        self.invalid_reasons.update(other.invalid_reasons)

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
        }

    @classmethod
    def from_json(cls, document: dict[str, Any]) -> Self:
        counters = (Counter(document[key]) for key in ("labels", "confident", "invalid_reasons"))
        return cls(document["nucleotides"], *counters)
