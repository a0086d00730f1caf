"""Cut the three frames of a transcript at their stops. A helper for other kernels.

A *stretch* runs from one stop of a frame to the next, that stop included, or to the frame's last whole codon.
Its ORF runs from its first ATG to its end.
"""

import numpy as np
from numpy.typing import NDArray

from lncsift.arrays import Bytes
from lncsift.features.codons import ATG, SYMBOLS, TAA, TAG, TGA
from lncsift.jit import inline, signed

STRETCH = np.dtype(
    [(field, np.uint32) for field in ("frame", "start", "stop", "end", "atg", "upstream_atgs")]
)
"""`stop` equals `end` where the transcript ends first. `atg` is `NO_ATG` where the stretch has none."""
NO_ATG = 2**31 - 1

_IS_START_OR_STOP = np.isin(np.arange(SYMBOLS), (ATG, TAA, TAG, TGA)).astype(np.uint8)
_OPEN = 3


def stretch_scratch(positions: int) -> tuple[NDArray[np.uint32], NDArray[np.void]]:
    """Working space for `find_stretches`. Stops cannot overlap, so at most a third of positions hold one."""
    return np.empty(positions + 1, np.uint32), np.empty(positions // 3 + 3 * _OPEN, STRETCH)


@inline
def find_stretches(
    codons: Bytes, events: NDArray[np.uint32], room: NDArray[np.void]
) -> tuple[NDArray[np.void], int]:
    """The stretches in the order of their ends, as a view of `room`, and the number of ATGs.

    Whether a codon is a start, a stop or neither cannot be predicted, so neither loop branches on it: both
    always write, and advance only past what they want to keep.
    """
    count = np.uint64(0)
    for position in range(len(codons)):
        events[count] = position
        count += np.uint64(_IS_START_OR_STOP[codons[position]])

    growing, stretches = room[:_OPEN], room[_OPEN:]
    for first in range(3):
        growing[first]["frame"] = growing[first]["start"] = first
        growing[first]["atg"] = growing[first]["upstream_atgs"] = NO_ATG
    closed, atgs = np.uint64(0), 0
    for index in range(count):
        event = events[index]
        frame = np.uint64(event) % np.uint64(3)
        current, out = growing[frame], stretches[closed]
        is_atg = signed(codons[event] == ATG)
        if_stop = is_atg - 1  # All ones at a stop, and 0 at an ATG.
        start, atg, upstream = (
            signed(current["start"]),
            signed(current["atg"]),
            signed(current["upstream_atgs"]),
        )
        out["frame"], out["start"], out["stop"], out["end"] = frame, start, event, event + 3
        out["atg"], out["upstream_atgs"] = atg, upstream
        current["start"] = max(start, (event + 3) & if_stop)
        current["atg"] = min(atg, signed(event)) | (NO_ATG & if_stop)
        current["upstream_atgs"] = min(upstream, atgs) | (NO_ATG & if_stop)
        closed, atgs = closed + np.uint64(1 - is_atg), atgs + is_atg

    for extra in range(3):
        end = len(codons) + extra
        last = signed(closed) + extra
        stretches[last] = growing[end % 3]
        stretches[last]["stop"] = stretches[last]["end"] = end
    return stretches[: signed(closed) + 3], atgs
