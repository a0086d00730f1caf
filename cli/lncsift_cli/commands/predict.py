"""`lncsift predict`: classify files on this machine."""

import sys
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lncsift.errors import InputError, UsageError
from lncsift.models.bundle import find_bundle
from lncsift.options import DEFAULT_MODEL, Options, Role, TableFormat
from lncsift.results.formats.table_file import check_table_file
from lncsift.results.samples import subfolder, without_folders
from lncsift_cli import arguments
from lncsift_cli.declared import with_declared
from lncsift_cli.progress import file_progress
from lncsift_cli.remarks import print_summary
from lncsift_cli.table_file import open_table_file
from lncsift_cli.tally import conclude

if TYPE_CHECKING:
    from lncsift.pipeline.local import LocalRun


@with_declared
def predict(
    inputs: Annotated[
        list[str],
        typer.Argument(
            metavar="INPUT...", help="FASTA or FASTQ, or GTF, GFF3 or BED12 with --genome. - is stdin."
        ),
    ],
    *,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="Write the table to this file. A .gz name compresses it."),
    ] = None,
    table_format: Annotated[
        TableFormat,
        typer.Option("--format", help="Write the table as CPC2 does, CPAT 3, or CPAT before 3 (cpat2)."),
    ] = "lncsift",
    outdir: Annotated[
        Path | None, typer.Option(help="Write the table, a report and provenance here.")
    ] = None,
    model: arguments.ModelOption = DEFAULT_MODEL,
    further: dict[Role, str],
    options: Options,
    threads: arguments.ThreadsOption = None,
    runtime: arguments.RuntimeOption = None,
    device: arguments.DeviceOption = "cpu",
    name: arguments.NameOption = None,
    force: Annotated[
        bool, typer.Option("--force", help="Replace earlier results in --outdir, or any file given as -o.")
    ] = False,
) -> None:
    """Label each transcript as coding or lncRNA. Prints the table unless told where to write."""
    if output and outdir:
        raise UsageError("give either -o or --outdir, not both")
    if outdir and table_format != "lncsift":
        raise UsageError("--format is for a table alone. Use -o rather than --outdir")
    many = {
        "--write needs": options.write,
        "--reference needs": "reference" in further,
        "several inputs need": inputs[1:],
    }
    for what, given_many in many.items():
        if given_many and not outdir:
            raise UsageError(f"{what} --outdir")
    options.check_inputs(further)
    output = None if str(output) == "-" else output
    if [*inputs, *further.values()].count("-") > 1:
        raise UsageError("only one input can come from stdin")
    given = [Path(path) for path in (*inputs, *further.values())]
    names = arguments.name_samples(inputs, name)
    bundle = find_bundle(model)
    folders: Sequence[Path | None] = [None]
    if outdir:
        from lncsift.results.outputs import output_names
        from lncsift.results.ownership import result_folder

        folders = [outdir / subfolder(each) for each in names] if len(inputs) > 1 else [outdir]
        for planned in filter(None, folders):
            result_folder(planned, output_names(options, further), given, force=force).check()
    else:
        check_table_file(output, [*given, *bundle.files], force=force)

    from lncsift._util.parallel import default_threads
    from lncsift.models.model import load_model
    from lncsift.pipeline.local import LocalRun

    run = LocalRun(load_model(bundle, runtime, device), options, threads or default_threads())
    errors: dict[str, str] = {}
    with run.sharing(further) if len(inputs) > 1 else nullcontext(run) as run:
        for path, sample, folder in zip(inputs, names, folders, strict=True):
            try:
                _predict_one(run, {"input": path, **further}, sample, output, table_format, folder, force)
            except InputError as error:  # One bad sample does not stop the others.
                print(f"Error: {error}", file=sys.stderr)
                errors[sample] = without_folders(str(error), [path, *further.values()])
    if len(inputs) > 1:
        from lncsift.cohort.samples import Outcome

        outcomes = [
            Outcome(each, folder, "failed", errors[each]) if each in errors else Outcome(each, folder)
            for each, folder in zip(names, folders, strict=True)
        ]
        conclude(outcomes, outdir)
    elif errors:
        raise typer.Exit(1)


def _predict_one(
    run: "LocalRun",
    inputs: Mapping[Role, str],
    name: str,
    output: Path | None,
    table_format: TableFormat,
    folder: Path | None,
    force: bool,
) -> None:
    # A bar would garble a table that goes to the same terminal.
    with file_progress(inputs.values(), shown=bool(output or folder) or not sys.stdout.isatty()) as progress:
        run = replace(run, progress=progress)
        if folder:
            summary = run.write_folder(inputs, folder, name=name, force=force)
        else:
            with open_table_file(output, force=force) as table:
                summary = run.write_table(inputs, table, table_format)
    print_summary(summary.to_json(), folder or output)
