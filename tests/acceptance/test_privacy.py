"""lncsift reports to nobody."""

import os
import subprocess
import sys

import pytest

from tests.support import EXAMPLE

# The hook ends the process before ONNX Runtime can load with its telemetry on, so even a failure is silent.
GUARD = """
import os, sys

def guard(event, arguments):
    if event == "import" and arguments[0].startswith("onnxruntime"):
        if os.environ.get("ORT_DISABLE_TELEMETRY") != "1":
            os._exit(77)

sys.addaudithook(guard)
"""
PROGRAMS = {
    "command": "from lncsift_cli.main import main; sys.argv[1:1] = ['predict']; main()",
    "library": "import lncsift; print(list(lncsift.predict(sys.argv[1])))",
    "exporter": "import lncsift.models.keras_backend, onnxruntime; print(onnxruntime.__version__)",
}


@pytest.mark.parametrize("program", PROGRAMS)
def test_onnx_runtime_loads_with_its_telemetry_off(tmp_path, program):
    env = {name: value for name, value in os.environ.items() if not name.startswith(("ORT_", "XDG_"))}
    command = [sys.executable, "-c", GUARD + PROGRAMS[program], EXAMPLE]

    done = subprocess.run(command, env=env | {"HOME": str(tmp_path)}, capture_output=True)

    assert done.returncode == 0 and done.stdout, done.stderr
    assert not list(tmp_path.rglob("Microsoft"))
