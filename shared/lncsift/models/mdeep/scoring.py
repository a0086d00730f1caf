"""Encode transcripts for lncRNA_Mdeep's three branches, and run it.

The paper pads each transcript to `maxlen`, slides a window along it and keeps each filter's peak. All windows
that lie wholly in the padding score the same, so one of them is enough. The rest are cut into tiles of one
size, and a batch is a list of tiles: its cost follows the bases that it holds, whatever its mix of lengths.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lncsift._util.arrays import Floats, Ints
from lncsift.features.encodings import Tokens, padded_bases
from lncsift.features.fickett import fickett_scores
from lncsift.features.hexamers import hexamer_scores, longest_orfs
from lncsift.features.kmers import kmer_frequencies
from lncsift.models.batching import has_fixed_shapes, run_groups
from lncsift.models.model import Model
from lncsift.models.runtimes import Inputs
from lncsift.options import Hybrid
from lncsift.sequences.batch import Batch, offsets_of

BRANCHES = ("ofh", "kmer", "cnn")
WINDOW = 200
WINDOWS_PER_TILE = 32
TILE = WINDOW + WINDOWS_PER_TILE - 1

# What one call of the network takes at most. The scores of this many tiles fill 8 MB.
MAX_ROWS = 64
MAX_TILES = 1024

Settings = Mapping[str, Any]
Tables = Mapping[str, NDArray[Any]]


def logits(batch: Batch, model: Model, hybrid: Hybrid) -> Floats:
    settings = model.bundle.settings
    most_tiles = max(MAX_TILES, tiles_at_most(settings["maxlen"]))

    def encode_group(rows: Ints) -> Inputs:
        inputs = encode(batch.take(rows), settings, model.tables)
        if not has_fixed_shapes(model.runtime):
            return inputs
        return {
            name: _filled(array, most_tiles if name == "tiles" else MAX_ROWS)
            for name, array in inputs.items()
        }

    groups = _groups(tile_counts(batch.lengths, settings["maxlen"]), most_tiles)
    return run_groups(model.runtime, "mdeep", groups, encode_group)


def branches_of(settings: Settings) -> list[str]:
    return str(settings["branches"]).split("+")


def encode(batch: Batch, settings: Settings, tables: Tables) -> Inputs:
    branches, orfs = branches_of(settings), _longest_orfs(batch)
    inputs: dict[str, NDArray[Any]] = {}
    if "ofh" in branches:
        inputs["ofh"] = (_ofh(batch, orfs, tables["hexamers"]) - tables["ofh_mean"]) / tables["ofh_scale"]
    if "kmer" in branches:
        # Roots give every row unit length. Frequencies are largest where the ORF is shortest and tells least.
        inputs["kmers"] = np.sqrt(kmer_frequencies(orfs, settings["k"]))
    if "cnn" in branches:
        inputs["tiles"], inputs["tile_numbers"] = cut_tiles(batch, settings["maxlen"])
    return inputs


def ofh_features(batch: Batch, hexamers: Floats) -> Floats:
    """The longest ORF's log length, coverage, Fickett score and hexamer score, not yet standardised."""
    return _ofh(batch, _longest_orfs(batch), hexamers)


def tiles_at_most(maxlen: int) -> int:
    return -(-(maxlen - WINDOW + 1) // WINDOWS_PER_TILE)


def tile_counts(lengths: Ints, maxlen: int) -> Ints:
    """A window starts at each base and at the first place of the padding, as long as it ends by `maxlen`."""
    return np.minimum(lengths // WINDOWS_PER_TILE + 1, tiles_at_most(maxlen))


def cut_tiles(batch: Batch, maxlen: int) -> tuple[Tokens, Tokens]:
    """The bases of every tile, and each transcript's tile numbers with the last repeated to fill its row."""
    counts = tile_counts(batch.lengths, maxlen)
    firsts = offsets_of(counts)[:-1]
    rows = np.repeat(np.arange(len(batch)), counts)
    starts = np.minimum(WINDOWS_PER_TILE * (np.arange(len(rows)) - firsts[rows]), maxlen - TILE)
    numbers = firsts[:, None] + np.minimum(np.arange(tiles_at_most(maxlen)), counts[:, None] - 1)
    return padded_bases(batch, rows, starts, TILE), numbers.astype(np.int32)


def _longest_orfs(batch: Batch) -> Batch:
    return batch.windows(np.arange(len(batch)), *longest_orfs(batch))


def _ofh(batch: Batch, orfs: Batch, hexamers: Floats) -> Floats:
    coverage = orfs.lengths / np.maximum(batch.lengths, 1)
    columns = np.log1p(orfs.lengths), coverage, fickett_scores(orfs), hexamer_scores(orfs, hexamers)
    return np.stack(columns, axis=1, dtype=np.float32)


def _groups(counts: Ints, most_tiles: int) -> list[Ints]:
    offsets, groups, start = offsets_of(counts), [], 0
    while start < len(counts):
        stop = min(int(np.searchsorted(offsets, offsets[start] + most_tiles, "right")) - 1, start + MAX_ROWS)
        groups.append(np.arange(start, stop))
        start = stop
    return groups


def _filled(array: NDArray[Any], rows: int) -> NDArray[Any]:
    return np.pad(array, ((0, rows - len(array)), (0, 0)))
