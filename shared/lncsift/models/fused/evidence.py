"""What the fused network sees of a transcript: named scalars, and composition.

Any change here changes the meaning of stored weights, and needs a new bundle format version.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lncsift.arrays import Floats
from lncsift.features.codons import CODONS
from lncsift.features.frames import BEST, FIRST, LIKELIEST, LONGEST, RUNNER_UP, SCALE, Frames, scan_frames
from lncsift.features.track import PRIOR_CODONS, RESIDUE_OF, Region, Track
from lncsift.sequences.batch import Batch

Tables = Mapping[str, NDArray[Any]]

SCALARS = 120
COMPOSITION = 238

N_TERMINUS = 75
# Kozak context: where the triplets around an ATG start, from its A.
START_CONTEXT = np.array([-6, -3, 3])

_TRIPLETS = np.arange(CODONS, dtype=np.uint8)
_DINUCLEOTIDES = _TRIPLETS // 4
_BASES = _TRIPLETS[:, None] // (16, 4, 1) % 4
_ONE_HOT_CODONS = np.vstack([np.eye(4)[_BASES].reshape(CODONS, 12), np.zeros(12)]).astype(np.float32)
_STARTS_WITH_G_OR_C = slice(CODONS // 4, 3 * CODONS // 4)


def encode(bodies: Batch, tables: Tables) -> dict[str, Floats]:
    track = Track.of(bodies)
    frames = scan_frames(track, tables["scan"])
    whole = track.whole
    segment, orf = _region(frames.segments[:, BEST]), _region(frames.orfs[:, LIKELIEST])
    utr5, utr3 = Region(whole.starts, orf.starts), Region(np.minimum(orf.ends, whole.ends), whole.ends)
    n_terminus = Region(orf.starts, np.minimum(orf.ends, orf.starts + N_TERMINUS))

    triplets = track.composition(whole, 1, _TRIPLETS)
    composition = [
        triplets,
        track.composition(segment, 3, _TRIPLETS),
        track.composition(orf, 3, RESIDUE_OF[:CODONS]),
        track.composition(n_terminus, 3, RESIDUE_OF[:CODONS]),
        track.composition(utr5, 1, _DINUCLEOTIDES),
        track.composition(utr3, 1, _DINUCLEOTIDES),
        _start_context(track, orf),
    ]
    gc = triplets[:, _STARTS_WITH_G_OR_C].sum(axis=1)
    scalars = [np.array([*_structure(frames, whole.ends + 2).values(), gc], np.float32).T]
    for region in (segment, orf):
        scalars += _sum_and_mean(track.hexamer_sums(region, tables["lenses"]), region.lengths / 3)
        scalars += _sum_and_mean(
            track.tetrapeptide_sums(region, tables["peptides"]) / SCALE, region.lengths / 3
        )
    for region, table in ((utr5, tables["utr5"]), (utr3, tables["utr3"])):
        scalars += _sum_and_mean(track.sliding_sums(region, table) / SCALE, region.lengths)
    return {"scalars": np.hstack(scalars), "composition": np.hstack(composition)}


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
    return Region(found["start"], found["end"])


def _sum_and_mean(sums: NDArray[Any], counts: NDArray[Any]) -> list[Floats]:
    sums = sums.reshape(len(counts), -1)
    return [sums / np.float32(2), sums / (counts[:, None] + PRIOR_CODONS).astype(np.float32)]


def _start_context(track: Track, orf: Region) -> Floats:
    places = orf.starts[:, None] + START_CONTEXT
    inside = (places >= 0) & (places < orf.ends[:, None] - 3)
    codons = np.full(places.shape, CODONS)
    codons[inside] = track.codons[(track.offsets[:-1, None] + places)[inside]]
    return _ONE_HOT_CODONS[codons].reshape(len(track), -1)
