"""mdeep's table look-ups against the convolution that they replace, and against the whole exported graph."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view

from lncsift.errors import ModelError
from lncsift.features.encodings import ONE_HOT
from lncsift.models.bundle import SHIPPED, find_bundle
from lncsift.models.keras_backend import start_tensorflow, write_networks
from lncsift.models.mdeep.look_ups import PASS_TILES, WordTable, shortcut
from lncsift.models.mdeep.scoring import FILTERS, TILE, WINDOW, encode
from lncsift.models.model import load_model
from lncsift.sequences.batch import Batch
from lncsift.sequences.fasta import read_fasta
from tests.support import EXAMPLE, RELEASED

FOLDERS = pytest.mark.parametrize(
    "folder", [SHIPPED / "mdeep", RELEASED / "models" / "mdeep"], ids=["shipped", "released"]
)


def plain_peaks(filters, tiles):
    windows = sliding_window_view(ONE_HOT[tiles].astype(np.float64), WINDOW, axis=1)
    return np.einsum("twbp,fbp->twf", windows, filters, optimize=True).max(axis=1)


@pytest.fixture(scope="module")
def transcripts():
    odd = Batch.from_strings(["", "A", "N" * 300, "ACGNT" * 700])
    return Batch.concatenate([*(records.sequences for records in read_fasta(EXAMPLE)), odd])


@settings(max_examples=25)
@given(
    seed=st.integers(0, 1000),
    count=st.sampled_from([0, 1, PASS_TILES - 1, PASS_TILES, 2 * PASS_TILES + 1]),
    letters=st.integers(1, 5),
    mean=st.sampled_from([-3, 0, 3]),
    scale=st.sampled_from([0, 1e-6, 1, 1e6]),
)
def test_look_ups_give_the_peaks_of_the_convolution(seed, count, letters, mean, scale):
    random = np.random.default_rng(seed)
    filters = (scale * random.normal(mean, 1, (FILTERS, 4, WINDOW))).astype(np.float32)
    tiles = random.integers(letters, size=(count, TILE), dtype=np.int32)
    np.testing.assert_allclose(
        WordTable.of(filters).tile_peaks(tiles), plain_peaks(filters, tiles), rtol=2e-7, atol=3e-5 * scale
    )


@pytest.mark.parametrize("weight", [-0.7, 0.7])
def test_the_most_extreme_score_does_not_overflow(weight):
    table = WordTable.of(np.full((FILTERS, 4, WINDOW), weight, np.float32))
    np.testing.assert_allclose(table.tile_peaks(np.zeros((1, TILE), np.int32)), WINDOW * weight, rtol=1e-6)


@FOLDERS
def test_the_cut_graph_has_no_convolution_and_gives_what_the_whole_one_does(folder, transcripts):
    import onnx
    import onnxruntime

    model = load_model(folder)
    whole = model.bundle.onnx_path("mdeep").read_bytes()
    rest, _ = shortcut(whole)
    assert "Conv" not in {node.op_type for node in onnx.load_from_string(rest).graph.node}
    inputs = encode(transcripts, model.bundle.settings, model.tables)
    (expected,) = onnxruntime.InferenceSession(whole).run(None, inputs)
    np.testing.assert_allclose(model.logits(transcripts), expected[:, 0], atol=2e-5)


@pytest.mark.parametrize("branches", ["cnn", "cnn+ofh", "ofh+kmer"])
def test_any_branches_can_be_exported_and_run(tmp_path, branches, transcripts):
    start_tensorflow("cpu")
    from lncsift.models.mdeep.networks import build

    shipped = load_model("mdeep")
    chosen = {"branches": branches, "k": 2, "maxlen": 300}
    bundle, networks = replace(shipped.bundle, folder=tmp_path, settings=chosen), build(chosen)
    write_networks(bundle, networks, shipped.tables)
    assert bool(shortcut(bundle.onnx_path("mdeep").read_bytes())) == ("cnn" in branches)
    expected = networks["mdeep"](encode(transcripts, chosen, shipped.tables))
    np.testing.assert_allclose(load_model(bundle).logits(transcripts), expected[:, 0], atol=2e-5)


@FOLDERS
def test_the_runtime_takes_the_shortcut(folder, transcripts, monkeypatch):
    monkeypatch.setattr(WordTable, "tile_peaks", lambda _, tiles: np.zeros((len(tiles), FILTERS), np.float32))
    blind = load_model(folder).logits(transcripts)
    monkeypatch.undo()
    assert not np.allclose(blind, load_model(folder).logits(transcripts), atol=1e-3)


@pytest.mark.parametrize("damage", ["cut short", "not a number"])
def test_a_damaged_graph_is_refused(tmp_path, damage):
    import onnx

    path = find_bundle(shutil.copytree(RELEASED / "models" / "mdeep", tmp_path / "model")).onnx_path("mdeep")
    whole = path.read_bytes()
    (filters,) = (each.raw_data for each in onnx.load(path).graph.initializer if len(each.dims) == 4)
    unknown = whole.replace(filters, np.float32("nan").tobytes() + filters[4:])
    path.write_bytes(whole[:-999] if damage == "cut short" else unknown)
    with pytest.raises(ModelError, match="cannot load the model's ONNX graph"):
        load_model(path.parent)
