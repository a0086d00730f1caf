"""Options that several commands share."""

from collections.abc import Sequence
from typing import Annotated, cast

import typer

from lncsift.errors import UsageError
from lncsift.options import Device, Hybrid, Options, RuntimeName, SideFile, Strand
from lncsift.results.samples import sample_names

ModelOption = Annotated[str, typer.Option("--model", metavar="NAME|DIR", help="See `lncsift models`.")]
StrandOption = Annotated[
    Strand,
    typer.Option(
        "--strand",
        help="unknown: mark records that code far better when reversed. "
        "forward: read the given strand alone. both: keep the more coding strand, for unstranded assemblies.",
    ),
]
HybridOption = Annotated[
    Hybrid,
    typer.Option(
        "--hybrid", help="For hdeep: trust the LSTM first (L), the CNN first (C), or the surer one (G)."
    ),
]
FeaturesOption = Annotated[
    bool, typer.Option("--features", help="Add ORF length and coverage, Fickett, hexamer and GC columns.")
]
WriteOption = Annotated[
    str,
    typer.Option(
        "--write",
        metavar="LIST",
        show_default=False,
        help="Further files, with commas between: fasta, peptides, annotation, parquet.",
    ),
]
RuntimeOption = Annotated[
    RuntimeName | None, typer.Option("--runtime", help="By default onnx on a CPU, and tensorflow on a GPU.")
]
DeviceOption = Annotated[Device, typer.Option("--device", help="gpu needs the `gpu` extra.")]
ThreadsOption = Annotated[
    int | None, typer.Option("--threads", min=1, max=256, help="By default, all cores up to 16.")
]
ForceOption = Annotated[bool, typer.Option("--force", help="Replace earlier results in the output folder.")]
NameOption = Annotated[
    str | None, typer.Option("--name", help="The sample's name in reports. By default, that of its file.")
]


def build_options(strand: Strand, hybrid: Hybrid, features: bool, write: str) -> Options:
    side_files = dict.fromkeys(name.strip() for name in write.split(",") if name.strip())
    return Options(strand, hybrid, features, cast(tuple[SideFile, ...], tuple(side_files)))


def name_samples(inputs: Sequence[str], name: str | None) -> list[str]:
    if name and len(inputs) > 1:
        raise UsageError("--name is for one input. Several are named after their files")
    return [name] if name else sample_names(inputs)
