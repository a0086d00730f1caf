"""A bundle's files of arrays."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lncsift.errors import ModelError


@contextmanager
def loading(path: Path) -> Iterator[Mapping[str, NDArray[Any]]]:
    """The arrays by name. Whatever goes wrong within the block is put down to the file."""
    try:
        with np.load(path) as arrays:
            yield arrays
    except Exception as error:  # A damaged header reaches even Python's tokenizer.
        raise ModelError(f"{path.parent}: cannot load {path.name} ({error})") from error
