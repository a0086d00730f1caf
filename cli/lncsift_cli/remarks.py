"""What a command says of a finished sample, beyond its counts."""

from collections.abc import Iterator
from typing import Any


def remarks(summary: dict[str, Any]) -> Iterator[str]:
    """From `summary.json`, of any release."""
    if catalogue := summary.get("catalogue"):
        kinds = ", ".join(f"{count:,} {kind}" for kind, count in catalogue["novelty"].items())
        yield f"  Catalogue: {catalogue['kept']:,} lncRNAs kept ({kinds})"
    yield from (f"  {advice}" for advice in summary.get("advice", ()))
