"""How long work tells its caller how far it has got."""

from collections.abc import Callable

Progress = Callable[[str, int, int | None], None]
"""Takes what is being done, the steps done, and the steps in all if known. A file counts in bytes."""


def no_progress(activity: str, done: int, total: int | None) -> None:
    pass
