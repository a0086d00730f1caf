"""The default model stops reading a transcript only when its first part settles the call."""

import math

import numpy as np
import pytest

import lncsift
from lncsift.models.fused import evidence
from lncsift.models.model import load_model
from lncsift.sequences.batch import Batch
from tests.annotations import read_records
from tests.support import EXAMPLE

MRNAS = {header.split()[0]: sequence.upper() for header, sequence in read_records(EXAMPLE) if "NM_" in header}


def cut_short(sequences):
    return evidence.encode(Batch.from_strings(sequences), load_model().tables, whole=False)[1]


def p_lncrna(sequences):
    return np.array([call.p_lncrna for call in lncsift.predict(sequences, strand="forward")])


def test_reading_every_transcript_whole_gives_the_same_calls(monkeypatch):
    assert cut_short(MRNAS.values()).sum() >= 5
    usual = p_lncrna(MRNAS)
    monkeypatch.setattr(evidence, "ENOUGH", evidence.NEVER)
    assert usual == pytest.approx(p_lncrna(MRNAS), abs=0.08)


@pytest.mark.parametrize("unit", ["CAG", "GAA", "CCG", "CTG"])
def test_a_repeat_that_scores_like_a_gene_does_not_hide_the_gene_behind_it(unit, monkeypatch):
    sequences = {name: unit * 150 + sequence for name, sequence in MRNAS.items()}
    assert cut_short(sequences.values()).all()
    usual = p_lncrna(sequences) < 0.5
    monkeypatch.setattr(evidence, "ENOUGH", evidence.NEVER)
    whole = p_lncrna(sequences) < 0.5
    assert whole.sum() >= 5 and usual[whole].all()


@pytest.mark.parametrize("lead", ["", "CAG" * 150])
def test_explain_weighs_the_reading_that_gave_the_call(lead):
    longest = max(MRNAS.values(), key=len)
    explained = lncsift.explain({"a": lead + longest}, strand="forward", genetic_code=1)
    reading = explained.readings["+"]
    score = reading.baseline + sum(reading.shares.values())
    assert 1 / (1 + math.exp(score)) == pytest.approx(explained.prediction.p_lncrna, rel=1e-3)
