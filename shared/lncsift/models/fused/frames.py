"""One scan over the three frames of each transcript, for its ORFs and its most coding-like segments.

A stretch's *segment* is its best-scoring run of hexamers, which finds coding sequence that lacks a start or a
stop. Scores are integers, `SCALE` to a unit of log-odds, so that sums are exact.
"""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from lncsift._kernels import vectors
from lncsift._kernels.jit import inline, kernel, signed
from lncsift._util.arrays import Bytes, Ints
from lncsift.features.codons import SYMBOLS
from lncsift.features.stretches import Scratch, find_stretches, stretch_scratch
from lncsift.models.fused.codon_index import CodonIndex, Pairs

SCALE = 64
STOP = -10 * SCALE
"""The score of a hexamer that starts with a stop. All others score higher."""
FRAMESHIFT = 7 * SCALE
STRONG = 8 * SCALE
"""A segment that scores more is unlikely to be chance."""
LENGTH_CREDIT = 2
"""Per nucleotide of an ORF, when choosing the likeliest."""
# By the number of ATGs that a ribosome would have to pass first.
_UPSTREAM_COSTS = np.rint(1.4 * SCALE * np.log1p(np.arange(256))).astype(np.int64)

# At most 640 a codon over 2 Mnt, so these cannot overflow.
Running: TypeAlias = NDArray[np.int32]

_LANES = 4  # Three frames and a spare.

LONGEST, LIKELIEST, FIRST = range(3)
BEST, RUNNER_UP = range(2)


def _record(*fields: str) -> np.dtype[np.void]:
    return np.dtype([(field, np.int64) for field in fields])


ORF = _record("start", "end", "score", "has_stop", "stretch_start", "upstream_atgs")
SEGMENT = _record("start", "end", "score", "stretch_start", "stretch_end", "has_stop", "atg")
TOTALS = _record("second_orf", "longest_stretch", "strong", "excess", "across_frames", "atgs", "stops")


@dataclass(frozen=True)
class Frames:
    """One row per transcript. An ORF or segment that does not exist is all zeros."""

    orfs: NDArray[np.void]
    """Columns `LONGEST`, `LIKELIEST` and `FIRST`."""
    segments: NDArray[np.void]
    """Columns `BEST` and `RUNNER_UP`. `atg` is the start of the stretch's ORF, or -1."""
    frame_scores: Ints
    """The best segment's score in each frame."""
    totals: NDArray[np.void]
    """`excess` sums what `strong` segments score above `STRONG`. `across_frames` is the score of the best
    path that may change frame or pass a stop at a cost, as a read with an indel needs."""


def scan_frames(codon_index: CodonIndex, scores: NDArray[np.int16]) -> Frames:
    assert scores.shape == (SYMBOLS**2,)
    rows, room = len(codon_index), int(np.diff(codon_index.offsets).max(initial=0)) + 3 + 2 * _LANES
    frames = Frames(
        np.zeros((rows, 3), ORF),
        np.zeros((rows, 2), SEGMENT),
        np.zeros((rows, 3), np.int64),
        np.zeros(rows, TOTALS),
    )
    sums, peaks = np.zeros((2, room), np.int32)
    found = frames.orfs, frames.segments, frames.frame_scores, frames.totals
    _scan(
        codon_index.codons,
        codon_index.pairs,
        codon_index.offsets,
        scores,
        sums,
        peaks,
        stretch_scratch(room),
        *found,
    )
    return frames


@inline
def _score_at(pairs: Pairs, scores: NDArray[np.int16], position: int) -> int:
    return signed(scores[pairs[np.uint64(position)]]) if position < len(pairs) else 0


@inline
def _accumulate(pairs: Pairs, scores: NDArray[np.int16], sums: Running, peaks: Running) -> int:
    """Write, for each position, its frame's total before it and its stretch's best segment before it.

    Each frame has a lane of a vector, so one step takes a codon of all three. Returns the best path's score.
    """
    total = run = peak = path = best_path = zero = vectors.repeat(np.int32(0), _LANES)
    stop, frameshift = vectors.repeat(np.int32(STOP), _LANES), vectors.repeat(np.int32(-FRAMESHIFT), _LANES)
    other_frames = zero
    for at in range(0, len(pairs), 3):
        step = vectors.of_three(
            _score_at(pairs, scores, at), _score_at(pairs, scores, at + 1), _score_at(pairs, scores, at + 2)
        )
        total = vectors.add(total, step)
        run = vectors.if_greater(step, stop, vectors.maximum(vectors.add(run, step), zero))
        peak = vectors.if_greater(step, stop, vectors.maximum(peak, run))
        vectors.store(sums, at + 3, total)
        vectors.store(peaks, at + 3, peak)
        # A change of frame skips a codon, so that this step need not wait for the last one's shuffles.
        entering = vectors.maximum(vectors.add(other_frames, vectors.add(step, frameshift)), zero)
        turned = vectors.rotate_three(path)
        other_frames = vectors.maximum(turned, vectors.rotate_three(turned))
        path = vectors.maximum(vectors.add(path, step), entering)
        best_path = vectors.maximum(best_path, path)
    spare = len(sums) - _LANES
    vectors.store(sums, spare, best_path)
    return signed(max(sums[spare], sums[spare + 1], sums[spare + 2]))


@inline
def _describe_orf(orf: np.void, stretch: np.void, sums: Running) -> None:
    orf["start"], orf["end"] = stretch["atg"], stretch["end"]
    orf["score"] = sums[stretch["stop"]] - sums[stretch["atg"]]
    orf["has_stop"] = stretch["end"] > stretch["stop"]
    orf["stretch_start"], orf["upstream_atgs"] = stretch["start"], stretch["upstream_atgs"]


@inline
def _describe_segment(segment: np.void, stretch: np.void, score: int, sums: Running) -> None:
    start = end = stretch["start"]
    lowest = sums[start]
    while sums[end] - lowest < score:
        end += 3
        start = end if sums[end] <= lowest else start
        lowest = min(lowest, sums[end])
    segment["start"], segment["end"], segment["score"] = start, end, score
    segment["stretch_start"], segment["stretch_end"] = stretch["start"], stretch["end"]
    segment["has_stop"] = stretch["end"] > stretch["stop"]
    segment["atg"] = stretch["atg"] if stretch["atg"] < stretch["end"] else -1


@inline
def _pick_segments(
    stretches: NDArray[np.void],
    sums: Running,
    peaks: Running,
    segments: NDArray[np.void],
    by_frame: Ints,
    totals: np.void,
) -> None:
    best = runner_up = (0, 0)  # A score, and its stretch.
    longest = strong = excess = 0
    for index in range(len(stretches)):
        stretch = stretches[index]
        peak = signed(peaks[stretch["stop"]])
        longest = max(longest, stretch["end"] - stretch["start"])
        strong, excess = strong + (peak > STRONG), excess + max(peak - STRONG, 0)
        by_frame[stretch["frame"]] = max(by_frame[stretch["frame"]], peak)
        if peak > runner_up[0]:
            best, runner_up = ((peak, index), best) if peak > best[0] else (best, (peak, index))
    totals["longest_stretch"], totals["strong"], totals["excess"] = longest, strong, excess
    if best[0]:
        _describe_segment(segments[BEST], stretches[best[1]], best[0], sums)
    if runner_up[0]:
        _describe_segment(segments[RUNNER_UP], stretches[runner_up[1]], runner_up[0], sums)


@inline
def _pick_orfs(stretches: NDArray[np.void], sums: Running, orfs: NDArray[np.void], totals: np.void) -> None:
    longest = second = 0
    best_merit = -np.inf
    for index in range(len(stretches)):
        stretch = stretches[index]
        length = signed(stretch["end"]) - signed(stretch["atg"])
        second = max(second, min(longest, length))
        if length > longest:
            longest = length
            _describe_orf(orfs[LONGEST], stretch, sums)
        if (length > 0) & (stretch["upstream_atgs"] == 0):
            _describe_orf(orfs[FIRST], stretch, sums)
        merit = sums[stretch["stop"]] - sums[min(stretch["atg"], stretch["stop"])] + LENGTH_CREDIT * length
        merit -= _UPSTREAM_COSTS[min(signed(stretch["upstream_atgs"]), len(_UPSTREAM_COSTS) - 1)]
        if (length > 0) & (merit > best_merit):
            best_merit = merit
            _describe_orf(orfs[LIKELIEST], stretch, sums)
    totals["second_orf"] = second


@kernel
def _scan(
    codons: Bytes,
    pairs: Pairs,
    offsets: Ints,
    scores: NDArray[np.int16],
    sums: Running,
    peaks: Running,
    scratch: Scratch,
    orfs: NDArray[np.void],
    segments: NDArray[np.void],
    frame_scores: Ints,
    totals: NDArray[np.void],
) -> None:
    for row in range(len(totals)):
        start, end = offsets[row], offsets[row + 1]
        stretches, atgs = find_stretches(codons[start:end], scratch)
        totals[row]["atgs"], totals[row]["stops"] = atgs, len(stretches) - 3
        totals[row]["across_frames"] = _accumulate(pairs[start:end], scores, sums, peaks)
        _pick_segments(stretches, sums, peaks, segments[row], frame_scores[row], totals[row])
        _pick_orfs(stretches, sums, orfs[row], totals[row])
