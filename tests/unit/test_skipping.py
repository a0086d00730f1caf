"""The suite's own rule on what may skip."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support import ROOT

TESTS = """
import pytest

@pytest.fixture
def program():
    pytest.skip("needs a program")

def test_in_a_fixture(program): pass
def test_in_the_body(): pytest.skip("needs a program")
def test_without_data(data): pass
"""


@pytest.mark.parametrize("ci, summary", [("true", "1 failed, 1 skipped, 2 errors"), ("", "4 skipped")])
def test_under_ci_only_missing_data_may_skip(tmp_path, ci, summary):
    shutil.copy(ROOT / "tests" / "conftest.py", tmp_path)
    (tmp_path / "test_some.py").write_text(TESTS)
    (tmp_path / "test_module.py").write_text("import pytest; pytest.importorskip('not_installed')")
    env = {"CI": ci, "LNCSIFT_DATA": str(tmp_path / "absent"), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    command = [sys.executable, "-m", "pytest", "--continue-on-collection-errors", tmp_path]

    done = subprocess.run(command, cwd=ROOT, env=os.environ | env, capture_output=True, text=True)

    assert summary in done.stdout.splitlines()[-1]
