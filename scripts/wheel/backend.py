"""Hatchling, plus what `hook.py` needs. Hatchling's own setting would fetch it for editable installs too."""

import tomllib
from pathlib import Path

from hatchling import build
from hatchling.build import *  # noqa: F403
from packaging.requirements import Requirement

FOR_COMPILING = {"backports.zstd", "jinja2", "numba", "onnxruntime", "pyfaidx", "typer", "xopen"}


def get_requires_for_build_wheel(config_settings=None):
    needed = tomllib.loads(Path("pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    ours = [each for each in needed if Requirement(each).name in FOR_COMPILING]
    return [*build.get_requires_for_build_wheel(config_settings), *ours]
