"""`lncsift.predict`: predictions as Python objects."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lncsift._util.parallel import default_threads
from lncsift.errors import UsageError
from lncsift.models.model import Model, load_model
from lncsift.options import DEFAULT_MODEL, FURTHER_INPUTS, Device, Options, RuntimeName
from lncsift.pipeline.local import LocalRun
from lncsift.results.columns import Prediction, read_table
from lncsift.results.names import TABLE


def predict(
    path: str | Path,
    model: str | Path | Model = DEFAULT_MODEL,
    *,
    outdir: str | Path | None = None,
    name: str | None = None,
    force: bool = False,
    threads: int | None = None,
    runtime: RuntimeName | None = None,
    device: Device = "cpu",
    **choices: Any,
) -> Iterator[Prediction]:
    """A prediction for each record of a file, in order. Bad input raises `InputError`.

    `choices` are the fields of `Options`, such as `strand`, and further inputs, such as `genome`.
    With `outdir`, the result folder is complete when this returns. Without, the file is read lazily.
    """
    further = {role: given for role in FURTHER_INPUTS if (given := choices.pop(role, None))}
    options = Options.from_json(choices)
    if not outdir and (options.write or "reference" in further):
        raise UsageError(f"{'write' if options.write else 'reference'} needs outdir")
    loaded = model if isinstance(model, Model) else load_model(model, runtime, device)
    run = LocalRun(loaded, options, threads or default_threads())
    if not outdir:
        return run.predictions({"input": path, **further})
    run.write_folder({"input": path, **further}, Path(outdir), name=name, force=force)
    return read_table(Path(outdir) / TABLE)
