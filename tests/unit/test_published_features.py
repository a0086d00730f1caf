"""The inputs of mdeep and hdeep, against plain-Python twins and against CPAT."""

import json
import shutil
import subprocess
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lncsift.features import fickett
from lncsift.features.encodings import padded_bases
from lncsift.features.fickett import fickett_scores
from lncsift.features.hexamers import hexamer_scores, log_odds, longest_orfs
from lncsift.features.kmers import kmer_frequencies
from lncsift.models.hdeep.words import p_nucleotides
from lncsift.sequences.batch import Batch
from lncsift.sequences.fasta import read_fasta
from tests.support import EXAMPLE
from tests.unit.strategies import PIECES
from tests.unit.twins import stretches

sequence_lists = st.lists(st.text("AACCGGTTN", max_size=80), min_size=1, max_size=6)


def words(k):
    return ["".join(word) for word in product("ACGT", repeat=k)]


def plain_fickett(sequence):
    score = 0
    for row, base in enumerate("ACGT" if len(sequence) >= 2 else ""):
        counts = [sequence[frame::3].count(base) for frame in range(3)]
        position = sum(max(counts) / (min(counts) + 1) >= edge for edge in fickett.POSITION_EDGES)
        content = sum(sum(counts) / len(sequence) >= edge for edge in fickett.CONTENT_EDGES)
        score += fickett.POSITION_PROBABILITIES[row, position] * fickett.POSITION_WEIGHTS[row]
        score += fickett.CONTENT_PROBABILITIES[row, content] * fickett.CONTENT_WEIGHTS[row]
    return score


def plain_kmers(sequence, k):
    found = [sequence[i : i + k] for i in range(len(sequence) - k + 1) if "N" not in sequence[i : i + k]]
    return [found.count(word) / max(len(found), 1) for word in words(k)]


def plain_p_nucleotides(sequence, p, width):
    found = [sequence[i : i + p] for i in range(0, len(sequence) - p + 1, p)][:width]
    numbers = [words(p).index(word) + 1 for word in found if "N" not in word]
    padding = [0] * (width - len(numbers))
    return [padding + numbers, padding + numbers[::-1]]


@given(sequence_lists)
def test_fickett_matches_its_twin(sequences):
    scores = fickett_scores(Batch.from_strings(sequences))
    assert scores == pytest.approx([plain_fickett(sequence) for sequence in sequences], abs=1e-6)


def test_fickett_counts_more_bases_than_one_register_holds():
    sequences = [unit * count for unit in ("A", "ACN", "TTG") for count in (4095, 4096, 13_000)]
    scores = fickett_scores(Batch.from_strings(sequences))
    assert scores == pytest.approx([plain_fickett(sequence) for sequence in sequences], abs=1e-6)


@given(
    st.lists(st.lists(st.sampled_from([*PIECES, "GCC" * 21]), max_size=30).map("".join), max_size=4),
    st.booleans(),
)
def test_longest_orfs_match_their_twin(sequences, first_wins):
    def longest(sequence):
        orfs = [(atg, end) for _, _, end, atg in stretches(sequence) if atg is not None]
        return min(
            orfs, key=lambda orf: (orf[0] - orf[1], 0 if first_wins else orf[0] % 3, orf[0]), default=(0, 0)
        )

    found = longest_orfs(Batch.from_strings(sequences), first_wins=first_wins)
    assert list(zip(*found, strict=True)) == [longest(sequence) for sequence in sequences]


def test_fickett_has_the_content_edge_at_19_percent():
    # 18% and 20% A, with every other look-up in the same column.
    low, high = ("AAA" * a + "CCC" * 25 + "GGG" * 25 + "TTT" * 25 + "NNN" * (25 - a) for a in (18, 20))
    scores = fickett_scores(Batch.from_strings([low, high]))
    assert scores[0] - scores[1] == pytest.approx((0.81 - 0.65) * 0.11, abs=1e-6)


@given(sequence_lists, st.integers(1, 4))
def test_kmer_frequencies_match_their_twin(sequences, k):
    expected = [plain_kmers(sequence, k) for sequence in sequences]
    np.testing.assert_allclose(kmer_frequencies(Batch.from_strings(sequences), k), expected, atol=1e-6)


@given(sequence_lists, st.integers(1, 4), st.integers(1, 40))
def test_p_nucleotides_match_their_twin(sequences, p, width):
    expected = [plain_p_nucleotides(sequence, p, width) for sequence in sequences]
    assert p_nucleotides(Batch.from_strings(sequences), p, width).tolist() == expected


@given(sequence_lists, st.integers(0, 90), st.integers(1, 90))
def test_padded_bases_match_their_twin(sequences, start, width):
    rows = np.arange(len(sequences))
    bases = padded_bases(Batch.from_strings(sequences), rows, np.full_like(rows, start), width)
    expected = [sequence[start : start + width].ljust(width, "N") for sequence in sequences]
    assert ["".join("ACGTN"[base] for base in row) for row in bases] == expected


ASK_CPAT = """
import json, sys
from cpmodule.fickett import fickett_value
from cpmodule.FrameKmer import kmer_ratio
sequences, tables = json.load(sys.stdin)
json.dump([[fickett_value(each), kmer_ratio(each, 6, 3, *tables)] for each in sequences], sys.stdout)
"""


def test_scores_agree_with_cpat():
    cpat = shutil.which("cpat")
    if not cpat:
        pytest.skip("needs cpat on PATH: pip install cpat")
    transcripts = Batch.concatenate([records.sequences for records in read_fasta(EXAMPLE)])
    orfs = transcripts.windows(np.arange(len(transcripts)), *longest_orfs(transcripts))
    sequences = [batch.sequence(row) for batch in (transcripts, orfs) for row in range(len(batch))]
    sequences = [piece for each in sequences for piece in (each, each[:90], each[-151:]) if len(piece) >= 6]
    random = np.random.default_rng(0)
    # Repeats of a few codons reach the table's high position values, which real transcripts seldom do.
    sequences += ["".join(random.choice(random.choice(words(3), 12), 60)) for _ in range(2000)]
    counts = random.integers(1000, size=(2, 4096))
    tables = [dict(zip(words(6), (each + 1) / (each + 1).sum(), strict=True)) for each in counts]

    # CPAT may live in an environment of its own, so its own interpreter is asked.
    command = [Path(cpat).resolve().with_name("python"), "-c", ASK_CPAT]
    answer = subprocess.check_output(command, input=json.dumps([sequences, tables]), text=True)
    their_fickett, their_hexamer = np.array(json.loads(answer)).T

    batch = Batch.from_strings(sequences)
    np.testing.assert_allclose(hexamer_scores(batch, log_odds(*counts)), their_hexamer, atol=1e-5)
    # CPAT's content table lacks the edge at 0.19, which shifts its columns below 0.21.
    comparable = np.array([min(map(each.count, "ACGT")) / len(each) >= 0.21 for each in sequences])
    assert comparable.sum() > 100
    np.testing.assert_allclose(fickett_scores(batch)[comparable], their_fickett[comparable], atol=1e-6)
