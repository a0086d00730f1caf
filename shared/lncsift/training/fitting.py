"""Fit one model to one split of the data: learn its table, fit, export, and calibrate what was exported."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from lncsift import __version__
from lncsift._util.arrays import Floats
from lncsift._util.parallel import default_threads, ordered_map
from lncsift.errors import ModelError
from lncsift.features.hexamers import learn_hexamers
from lncsift.models.bundle import Bundle, Calibration
from lncsift.models.keras_backend import write_networks
from lncsift.models.model import Model, load_model, read_tables
from lncsift.options import Architecture
from lncsift.sequences.batch import Batch
from lncsift.training.calibration import calibrate
from lncsift.training.task import Examples, Fitted, Progress, Task

_SCORED_AT_ONCE = 1024


@dataclass(frozen=True)
class Fitter:
    """What stays the same from one fold to the next. TensorFlow must be started first."""

    architecture: Architecture
    settings: Mapping[str, Any]
    base: Bundle | None
    seed: int
    checkpoints: Path | None
    progress: Progress

    def fit(self, train: Examples, valid: Examples, folder: Path) -> tuple[Model, Floats]:
        """Write all but the manifest into `folder`. Returns the model and its probabilities for `valid`."""
        import keras

        # Layer names count up within a process, and would make equal models differ as files.
        keras.backend.clear_session()
        keras.utils.set_random_seed(self.seed)
        module = import_module(f"lncsift.models.{self.architecture}.fitting")
        checkpoints = self._checkpoint_folder(train, valid, {**module.DEFAULTS, **self.settings})
        task = Task(
            train,
            valid,
            self._hexamers(train),
            self.seed,
            self.settings,
            self.base,
            checkpoints,
            self.progress,
        )
        fitted: Fitted = module.fit(task)

        self.progress("Exporting", 0, 1)
        networks = tuple(fitted.networks)
        bundle = Bundle(folder, "", "", self.architecture, fitted.settings, networks, Calibration(), {})
        write_networks(bundle, fitted.networks, fitted.tables)
        model = load_model(bundle)
        logits = self.logits(model, valid.transcripts, "Calibrating")
        if not np.isfinite(logits).all():
            raise ModelError("training diverged: the model's scores are not numbers. Check the --set values")
        calibration = calibrate(logits, valid.is_lncrna, valid.weights())
        model = replace(model, bundle=replace(bundle, calibration=calibration))
        return model, model.calibrated(logits)

    def logits(self, model: Model, bodies: Batch, stage: str) -> Floats:
        starts = range(0, len(bodies), _SCORED_AT_ONCE)
        slices = (
            bodies.take(np.arange(start, min(start + _SCORED_AT_ONCE, len(bodies)))) for start in starts
        )
        pieces = []
        for piece in ordered_map(model.logits, slices, default_threads()):
            pieces.append(piece)
            self.progress(stage, len(pieces), len(starts))
        return np.concatenate(pieces)

    def _hexamers(self, train: Examples) -> Floats:
        if self.base:  # The base's weights were fitted to this table's scores.
            return read_tables(self.base)["hexamers"]
        coding, lncrna = (np.flatnonzero(train.is_lncrna == kind) for kind in (False, True))
        return learn_hexamers(train.transcripts.take(coding), train.transcripts.take(lncrna))

    def _checkpoint_folder(
        self, train: Examples, valid: Examples, settings: Mapping[str, Any]
    ) -> Path | None:
        """Named after all that shapes the fit, so that no run can resume from another's stages."""
        if not self.checkpoints:
            return None
        choices = [__version__, self.architecture, settings, self.seed, self.base and self.base.digest]
        digest = hashlib.sha256(json.dumps(choices, sort_keys=True).encode())
        for part in (train, valid):
            for array in (part.transcripts.offsets, part.transcripts.codes, part.is_lncrna, part.sets):
                digest.update(np.ascontiguousarray(array).data)
        folder = self.checkpoints / f"{self.architecture}-{digest.hexdigest()[:16]}"
        folder.mkdir(parents=True, exist_ok=True)
        return folder
