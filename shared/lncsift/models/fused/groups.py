"""The fused network's columns, sorted by what they say of a transcript."""

import math
import re
from collections.abc import Iterator
from typing import Any
from zipfile import BadZipFile

import numpy as np

from lncsift._util.arrays import Bools, Floats, Ints
from lncsift.errors import ModelError
from lncsift.models.bundle import Bundle
from lncsift.models.evidence_groups import EvidenceGroups
from lncsift.models.fused.evidence import encode
from lncsift.models.fused.regions import COMPOSITION, PHASES_KEY, SUMS
from lncsift.models.fused.scoring import NETWORK
from lncsift.models.fused.structure import STRUCTURE
from lncsift.models.model import Model
from lncsift.options import Hybrid
from lncsift.sequences.batch import Batch

# Each group's title, and a pattern for the names of its columns.
GROUPS = {
    "orf": (
        "The ORF: its length, its share of the transcript, and its stop",
        r"(longest|likeliest)_(length|coverage|has_stop|is_open_5prime|holds_segment)|second_orf_length"
        r"|stretch_\w+|longest_stretch|stop_density|segment_(length|to_stop)",
    ),
    "codons": (
        "Codon usage, against that of known genes",
        r"(longest|likeliest|segment)_score|(segment|orf)_hexamers|segment_codons",
    ),
    "protein": ("Amino acids, against those of known proteins", r"\w+_(peptides|residues)"),
    "frame": (
        "Whether one reading frame stands out from the others",
        rf"runner_up_\w+|\w+_frame_score|score_across_frames|share_in_one_frame|strong_\w+|{PHASES_KEY}",
    ),
    "start": (
        "The start codon: its Kozak context, and ATGs and ORFs upstream",
        r"start_context|\w+_(upstream_atgs|room_upstream)|first_orf_\w+|segment_to_atg|atg_density",
    ),
    "utrs": (
        "The UTRs: their lengths and sequence",
        r"(\w+_)?utr[35](_dinucleotides)?|segment_start|after_stretch",
    ),
    "composition": ("The whole transcript's length and base composition", r"length|gc|triplets"),
}


def evidence_groups(body: Batch, model: Model, hybrid: Hybrid) -> EvidenceGroups:
    own, means = encode(body, model.tables), _training_means(model.bundle)
    scalars = [*_names(STRUCTURE), *_names(SUMS)]
    scalars += [PHASES_KEY] * (own["scalars"].shape[1] - len(scalars))
    groups = {"scalars": _groups_of(scalars), "composition": _groups_of([*_names(COMPOSITION)])}

    def logits(shown: Bools) -> Floats:
        return model.runtime.run(
            NETWORK, {name: np.where(shown[:, groups[name]], own[name], means[name]) for name in own}
        )

    titles = {name: title for name, (title, _) in GROUPS.items()}
    return EvidenceGroups(titles, "the mean evidence of its training transcripts", logits)


def _names(record: np.dtype[Any], prefix: str = "") -> Iterator[str]:
    """A name for each column of a record."""
    for name in record.names or ():
        if record[name].names:
            yield from _names(record[name], "" if name == "rest" else f"{name}_")
        else:
            yield from [prefix + name] * math.prod(record[name].shape)


def _groups_of(columns: list[str]) -> Ints:
    matches = np.array([[bool(re.fullmatch(each, name)) for _, each in GROUPS.values()] for name in columns])
    assert (matches.sum(axis=1) == 1).all(), "each column belongs to one group"
    return np.asarray(matches.argmax(axis=1))


def _training_means(bundle: Bundle) -> dict[str, Floats]:
    """The inputs that the network standardises to 0. Its first weights are a mean and a scale for each."""
    try:
        with np.load(bundle.weights_path(NETWORK)) as weights:
            squashed, composition = weights["arr_0"], weights["arr_2"]
    except (OSError, ValueError, KeyError, EOFError, BadZipFile) as error:
        raise ModelError(f"{bundle.folder}: cannot load the model's weights ({error})") from error
    if bundle.settings.get("evidence", 1) == 1:
        return {"scalars": np.sign(squashed) * np.expm1(np.abs(squashed)), "composition": composition}
    # `networks.squash` has no inverse in closed form here. Each round takes a quarter or more off the error.
    scalars = squashed.astype(np.float64)
    for _ in range(100):
        scalars = squashed * (np.abs(scalars) + 1) ** 0.75
    return {"scalars": scalars.astype(np.float32), "composition": composition}
