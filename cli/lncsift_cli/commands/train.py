"""`lncsift train`: make a model from transcripts whose class is known."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import lncsift
from lncsift._util.progress import Progress
from lncsift.errors import UsageError
from lncsift.options import Architecture
from lncsift_cli import arguments
from lncsift_cli.progress import progress_bar


def train(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The new model's folder.")],
    coding: Annotated[
        list[Path] | None, typer.Option(metavar="FASTA", help="Whole mRNAs. Repeat for more sets.")
    ] = None,
    lncrna: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FASTA", help="The nth file pairs with the nth --coding. With none, stand-ins are used."
        ),
    ] = None,
    annotation: arguments.AnnotationOption = None,
    genome: arguments.GenomeOption = None,
    extra_coding: Annotated[
        list[Path] | None,
        typer.Option(metavar="FASTA", help="mRNAs or bare CDSs of further species, with no partner file."),
    ] = None,
    genetic_code: arguments.GeneticCodeOption = 0,
    valid_coding: Annotated[
        list[Path] | None,
        typer.Option(metavar="FASTA", help="By default, a seventh of the genes is held out."),
    ] = None,
    valid_lncrna: Annotated[
        list[Path] | None, typer.Option(metavar="FASTA", help="Goes with --valid-coding.")
    ] = None,
    arch: Annotated[Architecture | None, typer.Option(help="By default fused, or that of --from.")] = None,
    base: Annotated[
        str | None,
        typer.Option("--from", metavar="NAME|DIR", help="Fine-tune this model. Best for few data."),
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Change a setting of the architecture."),
    ] = None,
    undersample: Annotated[
        float | None,
        typer.Option(metavar="RATIO", help="Thin the larger class, by k-means, to RATIO times the smaller."),
    ] = None,
    folds: Annotated[int | None, typer.Option(metavar="K", help="Also cross-validate, in K folds.")] = None,
    seed: Annotated[int, typer.Option(help="Decides the split, the sampling and the first weights.")] = 0,
    checkpoints: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep finished phases here, and resume from them.")
    ] = None,
    skip_checks: Annotated[
        bool,
        typer.Option(
            "--skip-checks", help="Train even on files that look swapped, CDS only or of another genome."
        ),
    ] = False,
    name: Annotated[str | None, typer.Option(help="By default, the folder's name.")] = None,
    description: Annotated[str | None, typer.Option(help="One line for the card.")] = None,
    credit: Annotated[
        list[str] | None, typer.Option(metavar="TEXT", help="A source of the data, for the card. Repeatable.")
    ] = None,
    device: arguments.DeviceOption = "cpu",
    force: Annotated[bool, typer.Option("--force", help="Replace a model that is in the folder.")] = False,
) -> None:
    """Train a model on your own annotation, or on transcripts whose class is known."""
    if malformed := [setting for setting in settings or () if "=" not in setting]:
        raise UsageError(f"--set takes KEY=VALUE, not {malformed[0]!r}")
    with progress_bar() as show:
        bundle = lncsift.train(
            coding or (),
            lncrna or (),
            output,
            annotation=annotation,
            genome=genome,
            extra_coding=extra_coding or (),
            genetic_code=genetic_code,
            valid_coding=valid_coding or (),
            valid_lncrna=valid_lncrna or (),
            arch=arch,
            base=base,
            settings=dict(setting.split("=", 1) for setting in settings or ()),
            undersample=undersample,
            folds=folds,
            seed=seed,
            skip_checks=skip_checks,
            device=device,
            name=name,
            description=description,
            credits=credit or (),
            checkpoints=checkpoints,
            force=force,
            progress=show if sys.stderr.isatty() else _activity_lines(),
        )
    if result := bundle.training["cross_validation"]:
        mean, sd = (result[statistic]["balanced_accuracy"] for statistic in ("mean", "sd"))
        print(
            f"Balanced accuracy over {folds} folds: {mean:.1%}, standard deviation {sd:.1%}", file=sys.stderr
        )
    validation = bundle.training["validation"]
    length_only = validation["length_only"]["balanced_accuracy"]
    default = bundle.training["default_model"]["balanced_accuracy"]
    kind = "mRNAs and stand-ins for lncRNAs" if bundle.training["stand_ins"]["valid"] else "transcripts"
    print(
        f"Balanced accuracy on {sum(validation['counts'].values()):,} validation {kind}: "
        f"{validation['balanced_accuracy']:.1%} "
        f"(the default model: {default:.1%}, length alone: {length_only:.1%})\n"
        f"The model and its card are in {output}",
        file=sys.stderr,
    )


def _activity_lines() -> Progress:
    """Progress for a log file, such as a cluster job's: a line as each activity starts."""
    current = ""

    def show(activity: str, done: int, total: int | None) -> None:
        nonlocal current
        if activity != current:
            current = activity
            print(activity, file=sys.stderr)

    return show
