"""Time a whole process, and take its peak memory."""

import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float
    cpu_seconds: float = 0.0


def measure(command: Sequence[str | Path], *, cwd: Path | None = None, repeats: int = 1) -> Cost:
    """The median of `repeats` runs. Memory is the largest resident set of the process or any child of it."""
    return typical([_once(command, cwd) for _ in range(repeats)])


def typical(costs: Sequence[Cost]) -> Cost:
    """The run with the median time, but with the greatest memory of any."""
    median = sorted(costs, key=lambda cost: cost.seconds)[len(costs) // 2]
    return replace(median, megabytes=max(cost.megabytes for cost in costs))


def _once(command: Sequence[str | Path], cwd: Path | None) -> Cost:
    # GNU time stands between, because a child's peak would otherwise start at this process's own.
    with tempfile.NamedTemporaryFile("r") as report:
        start = time.perf_counter()
        done = subprocess.run(
            ["time", "-f", "%M %U %S", "-o", report.name, *command],
            cwd=cwd,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        )
        seconds = time.perf_counter() - start
        if done.returncode:
            raise SystemExit(f"{command[0]} failed:\n{done.stderr[-2000:]}")
        kilobytes, user, system = map(float, report.read().split())
        return Cost(seconds, kilobytes * 1024 / 1e6, user + system)
