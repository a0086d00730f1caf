"""Put kernels compiled for this machine into the wheel. Elsewhere they are passed over, so it stays pure."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class CompileKernels(BuildHookInterface):
    def initialize(self, version, build_data):
        self._folder = tempfile.TemporaryDirectory()
        if version == "editable":
            return
        # pip gives the build's own packages through PYTHONPATH.
        paths = [str(Path(self.root, package).parent) for package in self.build_config.packages]
        paths += filter(None, [os.environ.get("PYTHONPATH")])
        command = [sys.executable, "-B", "scripts/compile_kernels.py", "--into", self._folder.name]
        env = os.environ | {"PYTHONPATH": os.pathsep.join(paths)}
        if subprocess.run(command, cwd=self.root, env=env).returncode:
            self.app.display_warning("lncsift's kernels could not be compiled now. Its first run will.")
        else:
            build_data["force_include"][self._folder.name] = "lncsift/_kernels/compiled"

    def finalize(self, version, build_data, artifact_path):
        self._folder.cleanup()
