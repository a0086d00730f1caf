"""Where a transcript's ORFs and best segments lie and what they score, as the network's first columns."""

import numpy as np
from numpy.typing import NDArray

from lncsift._kernels.jit import inline, kernel
from lncsift._util.arrays import Floats, Ints
from lncsift.models.fused.frames import BEST, FIRST, LIKELIEST, LONGEST, RUNNER_UP, SCALE, Frames


def _floats(names: str) -> list[tuple[str, type]]:
    return [(name, np.float32) for name in names.split()]


_ORF = np.dtype(
    _floats(
        "length coverage score utr5 utr3 has_stop is_open_5prime room_upstream upstream_atgs holds_segment"
    )
)
_REST = np.dtype(
    _floats(
        """second_orf_length first_orf_length first_orf_score
        segment_score segment_length segment_start segment_to_stop segment_to_atg
        stretch_length stretch_coverage stretch_is_open_5prime stretch_has_stop stretch_orf_length
        after_stretch
        runner_up_score runner_up_gap runner_up_is_downstream
        weakest_frame_score middle_frame_score score_across_frames share_in_one_frame
        strong_segments strong_excess longest_stretch atg_density stop_density gc"""
    )
)
STRUCTURE = np.dtype([("length", np.float32), ("longest", _ORF), ("likeliest", _ORF), ("rest", _REST)])


def describe(frames: Frames, lengths: Ints, gc: Floats) -> NDArray[np.void]:
    described = np.empty(len(lengths), STRUCTURE)
    _describe(frames.orfs, frames.segments, frames.frame_scores, frames.totals, lengths, gc, described)
    return described


@inline
def _describe_orf(out: np.void, orf: np.void, segment: np.void, length: int) -> None:
    out["length"] = orf["end"] - orf["start"]
    out["coverage"] = (orf["end"] - orf["start"]) / length
    out["score"] = orf["score"] / SCALE
    out["utr5"] = orf["start"]
    out["utr3"] = length - orf["end"]
    out["has_stop"] = orf["has_stop"]
    out["is_open_5prime"] = orf["stretch_start"] < 3
    out["room_upstream"] = orf["start"] - orf["stretch_start"]
    out["upstream_atgs"] = orf["upstream_atgs"]
    out["holds_segment"] = orf["end"] == segment["stretch_end"]


@inline
def _describe_segments(out: np.void, best: np.void, runner_up: np.void, length: int) -> None:
    has_atg = best["atg"] >= 0
    out["segment_score"] = best["score"] / SCALE
    out["segment_length"] = best["end"] - best["start"]
    out["segment_start"] = best["start"]
    out["segment_to_stop"] = best["stretch_end"] - best["end"]
    out["segment_to_atg"] = has_atg * (best["atg"] - best["start"]) / 10
    out["stretch_length"] = best["stretch_end"] - best["stretch_start"]
    out["stretch_coverage"] = (best["stretch_end"] - best["stretch_start"]) / length
    out["stretch_is_open_5prime"] = best["stretch_start"] < 3
    out["stretch_has_stop"] = best["has_stop"]
    out["stretch_orf_length"] = has_atg * (best["stretch_end"] - best["atg"])
    out["after_stretch"] = length - best["stretch_end"]
    out["runner_up_score"] = runner_up["score"] / SCALE
    out["runner_up_gap"] = max(runner_up["start"] - best["end"], best["start"] - runner_up["end"]) / 10
    out["runner_up_is_downstream"] = runner_up["start"] > best["start"]


@kernel
def _describe(
    orfs: NDArray[np.void],
    segments: NDArray[np.void],
    frame_scores: Ints,
    all_totals: NDArray[np.void],
    lengths: Ints,
    gc: Floats,
    described: NDArray[np.void],
) -> None:
    for row in range(len(described)):
        length, totals, out = lengths[row], all_totals[row], described[row]["rest"]
        best, first = segments[row, BEST], orfs[row, FIRST]
        described[row]["length"] = length
        _describe_orf(described[row]["longest"], orfs[row, LONGEST], best, length)
        _describe_orf(described[row]["likeliest"], orfs[row, LIKELIEST], best, length)
        _describe_segments(out, best, segments[row, RUNNER_UP], length)
        out["second_orf_length"] = totals["second_orf"]
        out["first_orf_length"] = first["end"] - first["start"]
        out["first_orf_score"] = first["score"] / SCALE
        one, two, three = frame_scores[row, 0], frame_scores[row, 1], frame_scores[row, 2]
        out["weakest_frame_score"] = min(one, two, three) / SCALE
        out["middle_frame_score"] = max(min(one, two), min(max(one, two), three)) / SCALE
        out["score_across_frames"] = totals["across_frames"] / SCALE
        out["share_in_one_frame"] = best["score"] / (totals["across_frames"] + SCALE)
        out["strong_segments"] = totals["strong"]
        out["strong_excess"] = totals["excess"] / SCALE
        out["longest_stretch"] = totals["longest_stretch"]
        out["atg_density"] = totals["atgs"] / length
        out["stop_density"] = totals["stops"] / length
        out["gc"] = gc[row]
