"""The models and results that a release stored still open."""

import shutil

import pytest

import lncsift as library
from lncsift.models.bundle import find_bundle
from tests.labelled import write_pair
from tests.support import EXAMPLE, RELEASED, assert_same_table, lncsift, table_rows

ARCHITECTURES = ("fused", "mdeep", "hdeep")


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_a_model_gives_the_calls_that_it_gave(name):
    folder, expected = RELEASED / "models" / name, (RELEASED / "models" / f"{name}.tsv").read_text()
    table = lncsift("predict", EXAMPLE, "--model", folder, "--strand", "forward").stdout
    # The ORF belongs to the release and not to the model.
    assert_same_table(table, expected, but=("orf_start", "orf_end", "orf_type"))
    assert find_bundle(folder).digest in (folder / "README.md").read_text()
    on_tensorflow = library.predict(EXAMPLE, folder, strand="forward", runtime="tensorflow")
    assert [call.p_lncrna for call in on_tensorflow] == pytest.approx(
        [float(row["p_lncrna"]) for row in table_rows(expected)], abs=1e-4
    )


def test_a_model_can_be_fine_tuned_and_replaced(tmp_path):
    folder = shutil.copytree(RELEASED / "models" / "fused", tmp_path / "model")
    digest = find_bundle(folder).digest
    tuned = library.train(
        *write_pair(tmp_path, "more", 80), folder, base=folder, settings={"epochs": 1}, force=True
    )
    assert tuned.training["base"]["digest"] == digest != tuned.digest
    assert (tuned.format_version, tuned.settings["evidence"]) == (1, 1)


def test_a_result_folder_is_known_as_ours(tmp_path):
    folder = shutil.copytree(RELEASED / "results", tmp_path / "old")
    assert "--force" in lncsift("predict", EXAMPLE, "--outdir", folder, status=2).stderr
    lncsift("predict", EXAMPLE, "--outdir", folder, "--force")
    lncsift("predict", EXAMPLE, "--outdir", tmp_path / "new")
    assert {path.name for path in folder.iterdir()} == {path.name for path in (tmp_path / "new").iterdir()}
