"""A bundle loaded into a runtime: transcripts in, calibrated probabilities out."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lncsift._util.arrays import Floats
from lncsift.features.codons import HEXAMERS
from lncsift.models.architectures import ARCHITECTURES
from lncsift.models.arrays import loading
from lncsift.models.bundle import TABLES, Bundle, find_bundle
from lncsift.models.runtimes import Runtime, open_runtime
from lncsift.options import DEFAULT_MODEL, Device, Hybrid, RuntimeName
from lncsift.sequences.batch import Batch


@dataclass(frozen=True)
class Model:
    bundle: Bundle
    tables: dict[str, NDArray[Any]]
    runtime: Runtime

    @property
    def hexamers(self) -> Floats:
        """Every architecture carries this table, because `--features` rests on it."""
        return self.tables["hexamers"]

    def logits(self, bodies: Batch, hybrid: Hybrid = "L") -> Floats:
        """Uncalibrated log-odds of lncRNA, for transcripts whose tails are already trimmed."""
        if not len(bodies):
            return np.empty(0, np.float32)
        return ARCHITECTURES[self.bundle.architecture].scoring()(bodies, self, hybrid)

    def calibrated(self, logits: Floats, prior: float | NDArray[np.float64] = 0) -> Floats:
        """`prior` is the log-odds of lncRNA apart from the model's evidence."""
        slope, intercept = self.bundle.calibration.slope, self.bundle.calibration.intercept + prior
        scaled = np.clip(slope * logits.astype(np.float64) + intercept, -60, 60)
        return np.asarray(1 / (1 + np.exp(-scaled)), np.float32)


def load_model(
    model: str | Path | Bundle = DEFAULT_MODEL, runtime: RuntimeName | None = None, device: Device = "cpu"
) -> Model:
    bundle = model if isinstance(model, Bundle) else find_bundle(model)
    return Model(bundle, read_tables(bundle), open_runtime(bundle, runtime, device))


def read_tables(bundle: Bundle) -> dict[str, NDArray[Any]]:
    with loading(bundle.folder / TABLES) as arrays:
        tables = {name: aligned(table) for name, table in arrays.items()}
        # Kernels index this table unchecked.
        if tables["hexamers"].shape != (HEXAMERS,):
            raise ValueError("the hexamer table has the wrong size")
    return tables


def aligned(table: NDArray[Any]) -> NDArray[Any]:
    """A copy that starts on a cache line, so that fetching a 64-byte row touches one line and not two."""
    room = np.empty(table.nbytes + 64, np.uint8)
    copy = room[-room.ctypes.data % 64 :][: table.nbytes].view(table.dtype).reshape(table.shape)
    copy[...] = table
    return copy
