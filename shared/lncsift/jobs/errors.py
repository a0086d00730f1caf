"""What can end an attempt at a task."""

from lncsift.errors import LncsiftError


class DamagedChunk(LncsiftError):
    """A chunk, or its output, did not come back from storage as it was written."""

    def __init__(self, position: int) -> None:
        super().__init__(f"the stored copy of chunk {position} is damaged or missing")
        self.position = position


class LeaseLost(Exception):
    """The task was cancelled, or now belongs to another worker."""
