"""Where a transcript's ORFs and best segments lie and what they score, as the network's first columns."""

import numpy as np

from lncsift._kernels.jit import inline
from lncsift.models.fused.frames import SCALE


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


@inline
def describe(found: np.void, out: np.void) -> None:
    """From a `FRAMES` record."""
    length, best, first = found["read"] + 2, found["best"], found["first"]
    out["length"] = length
    _describe_orf(out["longest"], found["longest"], best, length)
    _describe_orf(out["likeliest"], found["likeliest"], best, length)
    _describe_segments(out, best, found["runner_up"], length)
    out["second_orf_length"] = found["second_orf"]
    out["first_orf_length"] = first["end"] - first["start"]
    out["first_orf_score"] = first["score"] / SCALE
    one, two, three = found["frame_scores"][0], found["frame_scores"][1], found["frame_scores"][2]
    out["weakest_frame_score"] = min(one, two, three) / SCALE
    out["middle_frame_score"] = max(min(one, two), min(max(one, two), three)) / SCALE
    out["strong_segments"] = found["strong"]
    out["strong_excess"] = found["excess"] / SCALE
    out["longest_stretch"] = found["longest_stretch"]
    out["atg_density"] = found["atgs"] / length
    out["stop_density"] = found["stops"] / length


@inline
def describe_path(found: np.void, score: int, out: np.void) -> None:
    out["score_across_frames"] = score / SCALE
    out["share_in_one_frame"] = found["best"]["score"] / (score + SCALE)
