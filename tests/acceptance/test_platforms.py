"""lncsift installs with no compiler on each system that the manual names, and the conda recipe keeps up."""

import os
import re
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor

import jinja2
import yaml
from packaging.requirements import Requirement

from lncsift import __version__
from tests.support import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
PLATFORMS = {
    "Linux on x86-64": "x86_64-manylinux_2_28",
    "Linux on ARM": "aarch64-manylinux_2_28",
    "macOS on Apple silicon": "aarch64-apple-darwin",
    "macOS on Intel": "x86_64-apple-darwin",
    "Windows": "x86_64-pc-windows-msvc",
}
CONDA_NAMES = {"prometheus-client": "prometheus_client", "redis": "redis-py"}


def test_wheels_alone_resolve_on_each_system_of_the_manual(tmp_path):
    section = (ROOT / "docs/deployment.md").read_text().partition("## Systems")[2].partition("\n## ")[0]
    oldest, newest = re.search(r"Python (3\.\d+) to (3\.\d+)", section).groups()
    named = dict(re.findall(r"(?m)^\| ([^|]+?) \|(?:.*up to Python (3\.\d+))?", section)[1:])
    targets = [(name, python) for name, last in named.items() for python in (oldest, last or newest)]
    env = os.environ | {"MACOSX_DEPLOYMENT_TARGET": re.search(r"macOS (\d+)", section)[1] + ".0"}

    def failure(target):
        """Unlike `pip --platform`, uv judges markers for the target, and fetches only metadata."""
        command = [sys.executable, "-m", "uv", "pip", "compile", "--quiet", "--only-binary", ":all:"]
        command += ["--python-platform", PLATFORMS[target[0]], "--python-version", target[1]]
        command += ["--python", sys.executable, "--cache-dir", tmp_path, "pyproject.toml"]
        done = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)
        return f"{target}: {done.stderr}" if done.returncode or "numba==" not in done.stdout else None

    assert list(named) == list(PLATFORMS)
    with ThreadPoolExecutor(8) as pool:
        assert list(filter(None, pool.map(failure, targets))) == []


def test_the_conda_recipe_has_this_release_and_its_dependencies():
    template = jinja2.Template((ROOT / "deploy/conda/meta.yaml").read_text())
    pins = dict.fromkeys(("pin_subpackage", "pin_compatible"), lambda name, **_: f"{name} pinned")
    recipe = yaml.safe_load(template.render(PYTHON="python", **pins))
    listed = dict(each.partition(" ")[::2] for each in recipe["requirements"]["run"])

    assert recipe["package"]["version"] == __version__
    assert (listed.pop("python"), listed.pop("numba")) == ("", "pinned")
    assert {name: set(bounds.split(",")) for name, bounds in listed.items()} == {
        CONDA_NAMES.get(each.name, each.name): set(map(str, each.specifier))
        for each in map(Requirement, PROJECT["dependencies"])
        if each.name != "numba"
    }
