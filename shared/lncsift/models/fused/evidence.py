"""What the fused network sees of a transcript: named scalars, and composition.

Any change here changes the meaning of stored weights, and needs a new bundle format version.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lncsift._util.arrays import Floats
from lncsift.features.codons import CODONS
from lncsift.models.fused.codon_index import CodonIndex, Region
from lncsift.models.fused.frames import BEST, FIRST, LIKELIEST, LONGEST, RUNNER_UP, SCALE, Frames, scan_frames
from lncsift.models.fused.regions import measure_regions
from lncsift.sequences.batch import Batch

Tables = Mapping[str, NDArray[Any]]

SCALARS = 120
COMPOSITION = 238

_STARTS_WITH_G_OR_C = slice(CODONS // 4, 3 * CODONS // 4)


def encode(bodies: Batch, tables: Tables) -> dict[str, Floats]:
    codon_index = CodonIndex.of(bodies)
    frames = scan_frames(codon_index, tables["scan"])
    segments, orfs = _region(frames.segments[:, BEST]), _region(frames.orfs[:, LIKELIEST])
    sums, composition = measure_regions(codon_index, segments, orfs, tables)
    gc = composition["triplets"][:, _STARTS_WITH_G_OR_C].sum(axis=1)
    structure = np.array([*_structure(frames, codon_index.whole.ends + 2).values(), gc], np.float32).T
    return {"scalars": np.hstack([structure, _columns(sums)]), "composition": _columns(composition)}


def _structure(frames: Frames, length: NDArray[Any]) -> dict[str, NDArray[Any]]:
    longest, likeliest, first = (frames.orfs[:, which] for which in (LONGEST, LIKELIEST, FIRST))
    best, runner_up, totals = frames.segments[:, BEST], frames.segments[:, RUNNER_UP], frames.totals
    stretch_length = best["stretch_end"] - best["stretch_start"]
    has_atg = best["atg"] >= 0
    weakest_frame, middle_frame, _ = np.sort(frames.frame_scores).T
    gap = np.maximum(runner_up["start"] - best["end"], best["start"] - runner_up["end"])
    return {
        "length": length,
        **dict(_orf_columns("longest", longest, best, length)),
        **dict(_orf_columns("likeliest", likeliest, best, length)),
        "second_orf_length": totals["second_orf"],
        "first_orf_length": first["end"] - first["start"],
        "first_orf_score": first["score"] / SCALE,
        "segment_score": best["score"] / SCALE,
        "segment_length": best["end"] - best["start"],
        "segment_start": best["start"],
        "segment_to_stop": best["stretch_end"] - best["end"],
        "segment_to_atg": has_atg * (best["atg"] - best["start"]) / 10,
        "stretch_length": stretch_length,
        "stretch_coverage": stretch_length / length,
        "stretch_is_open_5prime": best["stretch_start"] < 3,
        "stretch_has_stop": best["has_stop"],
        "stretch_orf_length": has_atg * (best["stretch_end"] - best["atg"]),
        "after_stretch": length - best["stretch_end"],
        "runner_up_score": runner_up["score"] / SCALE,
        "runner_up_gap": gap / 10,
        "runner_up_is_downstream": runner_up["start"] > best["start"],
        "weakest_frame_score": weakest_frame / SCALE,
        "middle_frame_score": middle_frame / SCALE,
        "score_across_frames": totals["across_frames"] / SCALE,
        "share_in_one_frame": best["score"] / (totals["across_frames"] + SCALE),
        "strong_segments": totals["strong"],
        "strong_excess": totals["excess"] / SCALE,
        "longest_stretch": totals["longest_stretch"],
        "atg_density": totals["atgs"] / length,
        "stop_density": totals["stops"] / length,
    }


def _orf_columns(
    name: str, orf: NDArray[np.void], segment: NDArray[np.void], length: NDArray[Any]
) -> Iterator[tuple[str, NDArray[Any]]]:
    yield f"{name}_length", orf["end"] - orf["start"]
    yield f"{name}_coverage", (orf["end"] - orf["start"]) / length
    yield f"{name}_score", orf["score"] / SCALE
    yield f"{name}_utr5", orf["start"]
    yield f"{name}_utr3", length - orf["end"]
    yield f"{name}_has_stop", orf["has_stop"]
    yield f"{name}_is_open_5prime", orf["stretch_start"] < 3
    yield f"{name}_room_upstream", orf["start"] - orf["stretch_start"]
    yield f"{name}_upstream_atgs", orf["upstream_atgs"]
    yield f"{name}_holds_segment", orf["end"] == segment["stretch_end"]


def _region(found: NDArray[np.void]) -> Region:
    return Region(found["start"].copy(), found["end"].copy())  # Contiguous, so that kernels compile once.


def _columns(records: NDArray[np.void]) -> Floats:
    return records.view(np.float32).reshape(len(records), -1)
