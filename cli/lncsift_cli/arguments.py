"""Options that several commands share, and the naming of one subfolder per input."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import PurePath
from typing import Annotated, cast

import typer

from lncsift.errors import UsageError
from lncsift.options import Device, Hybrid, Options, RuntimeName, SideFile, Strand

ModelOption = Annotated[str, typer.Option("--model", metavar="NAME|DIR", help="See `lncsift models`.")]
StrandOption = Annotated[
    Strand,
    typer.Option(
        "--strand",
        help="unknown: mark records that code only when reversed. forward: read the given strand alone. "
        "both: keep the more coding strand, for unstranded assemblies.",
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

_EXTENSIONS = re.compile(
    r"(\.(fa|fasta|fna|ffn|fas|fsa|txt|gtf|gff3?|bed|bed12))?(\.(gz|bgz|bz2|xz|zst))?$", re.I
)


def build_options(strand: Strand, hybrid: Hybrid, features: bool, write: str) -> Options:
    side_files = dict.fromkeys(name.strip() for name in write.split(",") if name.strip())
    return Options(strand, hybrid, features, cast(tuple[SideFile, ...], tuple(side_files)))


def sample_names(inputs: Sequence[str]) -> list[str]:
    """A folder name for each input: its name less extensions, after its folder's name where two clash."""
    paths = [PurePath("stdin" if path == "-" else path) for path in inputs]
    stems = [_EXTENSIONS.sub("", path.name).strip(".") or "input" for path in paths]
    counts = Counter(stems)
    names = [
        f"{path.parent.name}_{stem}".lstrip("._") if counts[stem] > 1 else stem
        for path, stem in zip(paths, stems, strict=True)
    ]
    if clashes := [name for name, count in Counter(names).items() if count > 1]:
        raise UsageError(
            f"several inputs would share the subfolder {clashes[0]!r}. Rename one, or run them apart"
        )
    return names
