"""`lncsift explain`: why one transcript got its call."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from lncsift._util.publishing import refuse_input
from lncsift.errors import UsageError
from lncsift.options import DEFAULT_MODEL, FURTHER_INPUTS
from lncsift_cli import arguments
from lncsift_cli.declared import annotation_of

if TYPE_CHECKING:
    StrandOption = Any
    GeneticCodeOption = Any
    SkipChecksOption = Any
else:
    StrandOption, GeneticCodeOption, SkipChecksOption = map(
        annotation_of, ("strand", "genetic_code", "skip_checks")
    )


def explain(
    path: Annotated[
        str,
        typer.Argument(
            metavar="INPUT", help="FASTA or FASTQ, or GTF, GFF3 or BED12 with --genome. - is stdin."
        ),
    ],
    *,
    record: Annotated[
        str | None,
        typer.Option("--id", metavar="ID", help="The transcript, unless the input holds only one."),
    ] = None,
    genome: Annotated[str | None, typer.Option(metavar="FILE", help=FURTHER_INPUTS["genome"])] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the six frames, as .png, .svg or .pdf.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    model: arguments.ModelOption = DEFAULT_MODEL,
    strand: StrandOption = "unknown",
    genetic_code: GeneticCodeOption = 0,
    error_rate: arguments.ErrorRateOption = None,
    hybrid: arguments.HybridOption = "L",
    skip_checks: SkipChecksOption = False,
    runtime: arguments.RuntimeOption = None,
    force: Annotated[bool, typer.Option("--force", help="Replace any file given as --plot.")] = False,
) -> None:
    """Show why a transcript got its call: both strands, its ORFs, and what moved the model's score."""
    if path == genome == "-":
        raise UsageError("only one input can come from stdin")
    from lncsift.explaining.explain import explain as explain_record
    from lncsift.explaining.plot import check_plot_file

    if plot:
        refuse_input(plot, [Path(each) for each in (path, genome) if each])
        check_plot_file(plot, force=force)
    explanation = explain_record(
        path,
        record,
        model,
        genome=genome,
        runtime=runtime,
        strand=strand,
        genetic_code=genetic_code,
        error_rate=error_rate,
        hybrid=hybrid,
        skip_checks=skip_checks,
    )
    print(json.dumps(explanation.to_json(), indent=2) if as_json else explanation)
    if plot:
        explanation.plot(plot, force=force)
