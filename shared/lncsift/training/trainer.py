"""`lncsift.train`: from labelled FASTA files to a calibrated model folder with its card."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from lncsift._util.progress import Progress, no_progress
from lncsift.errors import UsageError
from lncsift.evaluation import metrics
from lncsift.evaluation.labelled import LabelledFile, Paths, as_list, pair_files
from lncsift.models.architectures import ARCHITECTURES, DEFAULT_ARCHITECTURE
from lncsift.models.bundle import CARD, Bundle, find_bundle, read_bundle
from lncsift.models.fitting.examples import Examples
from lncsift.models.keras_backend import require_exporter, start_tensorflow, write_manifest
from lncsift.options import Architecture, Device
from lncsift.results.provenance import software_versions
from lncsift.training import checks, splits
from lncsift.training.card import model_card
from lncsift.training.dataset import Dataset, read_dataset
from lncsift.training.fitter import Fitter
from lncsift.training.publishing import model_folder
from lncsift.training.recipe import Recipe


def train(
    coding: Paths,
    lncrna: Paths,
    output: str | Path,
    *,
    valid_coding: Paths = (),
    valid_lncrna: Paths = (),
    arch: Architecture | None = None,
    base: str | Path | None = None,
    settings: Mapping[str, Any] | None = None,
    undersample: float | None = None,
    folds: int | None = None,
    seed: int = 0,
    skip_checks: bool = False,
    device: Device = "cpu",
    name: str | None = None,
    description: str | None = None,
    credits: str | Sequence[str] = (),
    checkpoints: str | Path | None = None,
    force: bool = False,
    progress: Progress = no_progress,
) -> Bundle:
    """Train a model into the folder `output`. The options are the command's, with `base` for `--from`."""
    recipe = Recipe(
        coding=as_list(coding),
        lncrna=as_list(lncrna),
        output=str(output),
        valid_coding=as_list(valid_coding),
        valid_lncrna=as_list(valid_lncrna),
        arch=arch,
        base=None if base is None else str(base),
        settings=settings or {},
        undersample=undersample,
        folds=folds,
        seed=int(seed),
        skip_checks=skip_checks,
        device=device,
        name=name,
        description=description,
        credits=as_list(credits),
    )
    with model_folder(Path(output), force=force).staging() as staged:
        bundle = _make_bundle(recipe, staged, Path(checkpoints) if checkpoints else None, progress)
        write_manifest(bundle)
        (staged / CARD).write_text(model_card(bundle), "utf-8", errors="backslashreplace")
    return read_bundle(Path(output))


def _make_bundle(recipe: Recipe, folder: Path, checkpoints: Path | None, progress: Progress) -> Bundle:
    base = None if recipe.base is None else find_bundle(recipe.base)
    arch = recipe.arch or (base.architecture if base else DEFAULT_ARCHITECTURE)
    if base and arch != base.architecture:
        raise UsageError(
            f"{recipe.base} has the {base.architecture} architecture, not {arch}. Leave out --arch"
        )
    files = {
        "train": pair_files(recipe.coding, recipe.lncrna),
        "valid": pair_files(recipe.valid_coding, recipe.valid_lncrna),
    }
    # Whatever can be refused without the data is refused before they are read.
    settings = ARCHITECTURES[arch].settings().in_full(recipe.settings, base)
    progress("Starting TensorFlow", 0, 1)
    start_tensorflow(recipe.device)
    require_exporter(recipe.device)

    dataset = _read_checked(recipe, files, progress)
    fitting, valid = _split(dataset.train, dataset.valid, recipe)
    fitter = Fitter(arch, settings, base, recipe.seed, checkpoints, progress)
    cross_validation = _cross_validate(fitter, dataset, recipe, recipe.folds) if recipe.folds else None
    left_out = dataset.left_out
    del dataset  # The split holds its own copy of the sequences.
    model, p_lncrna = fitter.fit(fitting, valid, folder)

    sizes = checks.class_sizes(fitting)
    made = f"Fine-tuned from {base.name}" if base else f"The {arch} architecture, trained"
    return replace(
        model.bundle,
        name=recipe.name or Path(recipe.output).resolve().name,
        description=recipe.description
        or f"{made} on {sizes['coding']:,} coding transcripts and {sizes['lncRNA']:,} lncRNAs.",
        training={
            "command": recipe.command(),
            "seed": recipe.seed,
            "base": base and {"name": base.name, "digest": base.digest},
            "files": {role: [file.to_json() for file in each] for role, each in files.items()},
            "credits": recipe.credits,
            "left_out": left_out,
            "transcripts": {"train": sizes, "valid": checks.class_sizes(valid)},
            "validation": metrics.summarise(
                valid.is_lncrna, p_lncrna, model.bundle.calibration, valid.transcripts.lengths, valid.sets
            ),
            "cross_validation": cross_validation,
            "software": software_versions("tensorflow"),
        },
    )


def _read_checked(recipe: Recipe, files: Mapping[str, list[LabelledFile]], progress: Progress) -> Dataset:
    dataset = read_dataset(files["train"], files["valid"], recipe.seed, progress)
    checks.check_sizes(dataset.train, dataset.left_out, fine_tuning=recipe.base is not None)
    if not recipe.skip_checks:
        checks.check_labels(dataset.train, files["train"])
    if dataset.valid is not None:
        advice = "Give more, of genes that the training files lack, or leave out the validation files"
        checks.check_subset(dataset.valid, "validation", advice)
        if not recipe.skip_checks:
            checks.check_labels(dataset.valid, files["valid"])
    return dataset


def _split(examples: Examples, valid: Examples | None, recipe: Recipe) -> tuple[Examples, Examples]:
    advice = "A gene or cluster is never split, so more of them are needed"
    if valid is None:
        examples, valid = splits.hold_out(examples, recipe.seed)
        checks.check_subset(valid, "validation", advice)
    checks.check_subset(examples, "fitting", advice)
    if recipe.undersample:
        examples = splits.undersample(examples, recipe.undersample, recipe.seed)
    return examples, valid


def _cross_validate(fitter: Fitter, dataset: Dataset, recipe: Recipe, folds: int) -> dict[str, Any]:
    """Each fold is scored by a model whose table, stopping point and calibration all come from elsewhere."""
    examples = dataset.train
    assigned = splits.assign_folds(examples, folds, recipe.seed)
    for fold in range(folds):
        checks.check_subset(examples.take(np.flatnonzero(assigned == fold)), "a fold", "Use fewer --folds")
    results = []
    for fold in range(folds):
        rest, held = (examples.take(np.flatnonzero(rows)) for rows in (assigned != fold, assigned == fold))
        in_fold = replace(fitter, progress=_prefixed(fitter.progress, f"Fold {fold + 1} of {folds}: "))
        with tempfile.TemporaryDirectory(prefix="lncsift-") as scratch:
            model, _ = in_fold.fit(*_split(rest, dataset.valid, recipe), Path(scratch))
        p_lncrna = model.calibrated(in_fold.logits(model, held.transcripts, "Scoring"))
        results.append(metrics.measure(held.is_lncrna, p_lncrna, model.bundle.calibration))
    columns = {name: np.array([result[name] for result in results]) for name in metrics.TITLES}
    return {
        "mean": metrics.for_json({name: float(values.mean()) for name, values in columns.items()}),
        "sd": metrics.for_json({name: float(values.std(ddof=1)) for name, values in columns.items()}),
        "folds": [metrics.for_json(result) for result in results],
    }


def _prefixed(progress: Progress, prefix: str) -> Progress:
    return lambda activity, done, total: progress(prefix + activity, done, total)
