"""The choices that shape a result. The command, the API and provenance all use this one record."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Literal, Self, get_args

from lncsift.errors import UsageError

Strand = Literal["unknown", "forward", "both"]
Hybrid = Literal["G", "C", "L"]
SideFile = Literal["fasta", "peptides", "annotation", "parquet"]
RuntimeName = Literal["onnx", "tensorflow"]
Device = Literal["cpu", "gpu"]
Architecture = Literal["fused", "mdeep", "hdeep"]

DEFAULT_MODEL = "fused"


def check_choice(option: str, value: str, choices: object) -> None:
    """Refuse a value that the `Literal` type `choices` does not list."""
    if value not in get_args(choices):
        raise UsageError(f"{option} must be one of {', '.join(get_args(choices))}, not {value!r}")


@dataclass(frozen=True)
class Options:
    strand: Strand = "unknown"
    hybrid: Hybrid = "L"
    """How `hdeep` combines its two networks. Other architectures have no use for it."""
    features: bool = False
    write: tuple[SideFile, ...] = ()

    def __post_init__(self) -> None:
        check_choice("strand", self.strand, Strand)
        check_choice("hybrid", self.hybrid, Hybrid)
        for side_file in self.write:
            check_choice("write", side_file, SideFile)

    def check_genome_given(self, given: bool) -> None:
        if "annotation" in self.write and not given:
            raise UsageError("--write annotation needs GTF, GFF3 or BED12 input, with its --genome")

    def to_json(self) -> dict[str, Any]:
        return {**asdict(self), "write": list(self.write)}

    @classmethod
    def from_json(cls, document: Mapping[str, Any]) -> Self:
        return cls(**{**document, "write": tuple(document.get("write", ()))})
