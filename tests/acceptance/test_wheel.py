"""A plain install of the built wheel, in an environment of its own, away from the checkout."""

import os
import signal
import subprocess
import sys
import time

import pytest

from tests.support import EXAMPLE, ROOT, lncsift

pytestmark = pytest.mark.timeout(900)


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    subprocess.run([sys.executable, "-m", "build", "--outdir", folder, ROOT], check=True, capture_output=True)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / "env"], check=True)
    pip = [sys.executable, "-m", "pip", "--python", folder / "env/bin/python", "install", "--no-compile"]
    subprocess.run([*pip, "-q", "-c", ROOT / "constraints.txt", *folder.glob("*.whl")], check=True)
    return folder / "env"


def run(installed, *arguments, status=0, env=None):
    command = [installed / "bin/lncsift", *arguments]
    done = subprocess.run(
        command, cwd=installed, env={**os.environ, **(env or {})}, capture_output=True, text=True
    )
    assert done.returncode == status, done.stderr
    return done


def test_it_compiles_once_even_where_nothing_is_writable(installed, tmp_path):
    # Permissions do not bind root, so files stand where the cache folders would have to be made.
    blocks = [
        path.with_name("__pycache__") for path in installed.glob("lib/*/site-packages/lncsift/**/__init__.py")
    ]
    for block in blocks:
        block.touch()
    env = {"HOME": os.devnull, "XDG_CACHE_HOME": os.devnull, "TMPDIR": str(tmp_path)}
    first, second = (run(installed, "predict", EXAMPLE, env=env) for _ in range(2))
    for block in blocks:
        block.unlink()
    assert "Compiling" in first.stderr and "Compiling" not in second.stderr
    assert first.stdout == second.stdout == lncsift("predict", EXAMPLE).stdout
    assert list(tmp_path.glob("lncsift-kernels-*/*.kernel"))


@pytest.mark.parametrize("model", ["fused", "mdeep", "hdeep"])
def test_every_model_predicts_without_tensorflow(installed, model):
    assert not list(installed.glob("lib/*/site-packages/tensorflow"))
    assert len(run(installed, "predict", EXAMPLE, "--model", model).stdout.splitlines()) == 49


def test_asking_for_tensorflow_names_the_extra(installed):
    assert "[tensorflow]" in run(installed, "predict", EXAMPLE, "--runtime", "tensorflow", status=1).stderr


def test_it_serves(installed, tmp_path):
    env = {"LNCSIFT_HOME": str(tmp_path / "home")}
    command = [installed / "bin/lncsift", "serve", "--port", "0", "--concurrency", "1"]
    with subprocess.Popen(command, cwd=installed, env={**os.environ, **env}) as serve:
        try:
            while serve.poll() is None and not (tmp_path / "home/url").exists():
                time.sleep(0.1)
            run(installed, "submit", EXAMPLE, "--outdir", tmp_path / "out", env=env)
        finally:
            serve.send_signal(signal.SIGINT)
    assert serve.returncode == 0
    assert (tmp_path / "out/predictions.tsv").read_text() == run(installed, "predict", EXAMPLE).stdout
    assert (tmp_path / "out/report.html").stat().st_size
