"""`lncsift.predict`: predictions as Python objects."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lncsift._util.parallel import default_threads
from lncsift.errors import UsageError
from lncsift.models.model import Model, load_model
from lncsift.options import DEFAULT_MODEL, FURTHER_INPUTS, Device, Options, RuntimeName
from lncsift.pipeline.local import LocalRun
from lncsift.results.columns import Prediction


def predict(
    path: str | Path,
    model: str | Path | Model = DEFAULT_MODEL,
    *,
    threads: int | None = None,
    runtime: RuntimeName | None = None,
    device: Device = "cpu",
    **choices: Any,
) -> Iterator[Prediction]:
    """Yield a prediction for each record of a file, in order. Bad input raises `InputError`.

    `choices` are the fields of `Options`, such as `strand`, and further inputs, such as `genome`.
    """
    further = {role: given for role in FURTHER_INPUTS if (given := choices.pop(role, None))}
    options = Options.from_json(choices)
    if options.write:
        raise UsageError("write needs a result folder, and predict makes none")
    loaded = model if isinstance(model, Model) else load_model(model, runtime, device)
    yield from LocalRun(loaded, options, threads or default_threads()).predictions({"input": path, **further})
