"""`lncsift predict`: classify files on this machine."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, BinaryIO

import typer

from lncsift.errors import InputError, UsageError
from lncsift.files import atomic_write
from lncsift.options import DEFAULT_MODEL, Options
from lncsift_cli import arguments
from lncsift_cli.progress import progress_bar

if TYPE_CHECKING:
    from lncsift.runs import LocalRun


def predict(
    inputs: Annotated[
        list[str],
        typer.Argument(metavar="INPUT...", help="FASTA, or GTF, GFF3 or BED12 with --genome. - is stdin."),
    ],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="Write the table to this file. A .gz name compresses it."),
    ] = None,
    outdir: Annotated[
        Path | None, typer.Option(help="Write the table, a report and provenance here.")
    ] = None,
    model: arguments.ModelOption = DEFAULT_MODEL,
    strand: arguments.StrandOption = "unknown",
    genome: Annotated[
        Path | None, typer.Option(help="The genome FASTA that an annotation refers to.")
    ] = None,
    write: arguments.WriteOption = "",
    features: arguments.FeaturesOption = False,
    hybrid: arguments.HybridOption = "L",
    threads: arguments.ThreadsOption = None,
    runtime: arguments.RuntimeOption = None,
    device: arguments.DeviceOption = "cpu",
    force: arguments.ForceOption = False,
) -> None:
    """Label each transcript as coding or lncRNA. Prints the table unless told where to write."""
    options = arguments.build_options(strand, hybrid, features, write)
    if output and outdir:
        raise UsageError("give either -o or --outdir, not both")
    if not outdir and (len(inputs) > 1 or options.write):
        raise UsageError(f"{'--write needs' if options.write else 'several inputs need'} --outdir")
    if output and output.is_dir():
        raise UsageError(f"{output} is a folder. Use --outdir for that")
    if [*inputs, str(genome)].count("-") > 1:
        raise UsageError("only one input can come from stdin")
    given = [Path(path) for path in (*inputs, genome) if path]
    if output and output.exists() and any(path.exists() and output.samefile(path) for path in given):
        raise UsageError(f"{output} is an input of this run, and would be replaced")

    from lncsift.models.model import load_model
    from lncsift.parallel import default_threads
    from lncsift.runs import LocalRun

    options.check_genome_given(genome is not None)
    folders: Sequence[Path | None] = (
        _result_folders(outdir, inputs, options, given, force) if outdir else [None]
    )
    run = LocalRun(load_model(model, runtime, device), options, genome, threads or default_threads())
    failed = False
    for path, folder in zip(inputs, folders, strict=True):
        try:
            _predict_one(run, path, output, folder, force)
        except InputError as error:  # One bad sample does not stop the others.
            print(f"Error: {error}", file=sys.stderr)
            failed = True
    if failed:
        raise typer.Exit(1)


def _result_folders(
    outdir: Path, inputs: list[str], options: Options, given: list[Path], force: bool
) -> list[Path]:
    from lncsift.results.publishing import check_folder

    folders = [outdir / name for name in arguments.sample_names(inputs)] if len(inputs) > 1 else [outdir]
    for folder in folders:
        check_folder(folder, options, given, force=force)
    return folders


def _predict_one(run: "LocalRun", path: str, output: Path | None, folder: Path | None, force: bool) -> None:
    sizes = {
        str(file): Path(file).stat().st_size for file in (path, run.genome) if file and Path(file).is_file()
    }
    # A bar would garble a table that goes to the same terminal.
    with progress_bar(shown=bool(output or folder) or not sys.stdout.isatty()) as show:
        run = replace(
            run, progress=lambda stage, done, total: show(Path(stage).name, done, total or sizes.get(stage))
        )
        if folder:
            tally = run.write_folder(path, folder, force=force)
        else:
            with _open_table(output) as table:
                tally = run.write_table(path, table)
    if destination := folder or output:
        counts = ", ".join(f"{count:,} {label}" for label, count in tally.labels.items() if count)
        print(f"{tally.records:,} records: {counts}. Written to {destination}", file=sys.stderr)


@contextmanager
def _open_table(output: Path | None) -> Iterator[BinaryIO]:
    if output is None or str(output) == "-":
        try:
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
        except BrokenPipeError:  # The reader, such as `head`, has all that it wants.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            raise typer.Exit from None
    elif output.exists() and (not output.is_file() or output.parent == Path("/dev")):
        with output.open("ab") as pipe:  # A pipe or a device cannot be replaced by renaming.
            yield pipe
    else:
        output.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(output.resolve()) as stream, _compressed(stream, output.suffix) as table:
            yield table


def _compressed(stream: BinaryIO, suffix: str) -> AbstractContextManager[BinaryIO]:
    from xopen import xopen

    if suffix not in (".gz", ".bz2", ".xz", ".zst"):
        return nullcontext(stream)
    return xopen(stream, "wb", format=suffix[1:], threads=0)
