"""What a user gives and chooses for a run, each declared here once.

The commands, Python, the API, the page, provenance and the report all derive from these declarations.
"""

import math
import re
import shlex
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import Field, asdict, dataclass, field, fields
from numbers import Real
from typing import Any, Literal, Self, TypeVar, get_args

from lncsift.errors import UsageError
from lncsift.sequences.genetic_codes import GENETIC_CODES

_Value = TypeVar("_Value")

Strand = Literal["unknown", "forward", "both"]
Hybrid = Literal["G", "C", "L"]
SideFile = Literal["fasta", "peptides", "cds", "orfs", "annotation", "bed", "parquet"]
RuntimeName = Literal["onnx", "tensorflow"]
Device = Literal["cpu", "gpu"]
TableFormat = Literal["lncsift", "cpc2", "cpat", "cpat2"]
Architecture = Literal["fused", "mdeep", "hdeep"]
Role = Literal["input", "genome", "reference", "design", "expression", "proteins", "hits", "repeats"]
"""What a file is to a run. `input` holds the transcripts."""

Flag = Literal[
    "not_lncrna",
    "overlaps_coding_gene",
    "overlaps_other_gene",
    "coding_isoform",
    "wrong_strand",
    "gene_fragment",
    "too_few_exons",
    "few_samples",
    "low_expression",
    "doubtful",
    "one_sample",
    "no_strand",
    "protein_hit",
    "repeat",
]
"""What can speak against a transcript of a catalogue. Of those that drop it, the first is its reason."""

DEFAULT_MODEL = "fused"
MIN_LNCRNA_LENGTH = 200
MAX_SAMPLES = 2000
ROLES: tuple[Role, ...] = get_args(Role)
FURTHER_INPUTS: dict[Role, str] = {
    "genome": "The genome FASTA that a GTF, GFF3 or BED12 input refers to.",
    "reference": "The species' own annotation. The lncRNA catalogue is compared with it.",
}
EVIDENCE_INPUTS: dict[Role, str] = {
    "design": "A table that gives each sample's condition.",
    "expression": "Output of salmon, kallisto, RSEM, featureCounts or stringtie -e, or a matrix.",
    "proteins": "A FASTA file of proteins, in which DIAMOND is to search for the candidates.",
    "hits": "Protein hits that you already have, from BLAST, DIAMOND or HMMER.",
    "repeats": "The genome's repeats: RepeatMasker's .out, GFF or BED.",
}
"""What only a catalogue takes."""
SAMPLE_ROLES: tuple[Role, ...] = ("input", *FURTHER_INPUTS)
REPEATABLE_ROLES: tuple[Role, ...] = ("input", "expression", "hits")
"""A catalogue may have several inputs in each of these."""
_NEED_A_GENOME = ("min_exons", "id_prefix", "merge_coding")

FLAGS: dict[Flag, str] = {
    "not_lncrna": "has another label",
    "overlaps_coding_gene": "shares exon bases with a coding gene",
    "overlaps_other_gene": "shares exon bases with a pseudogene, a small RNA or the like",
    "coding_isoform": "belongs with a transcript that codes",
    "wrong_strand": "has introns that fit only the other strand",
    "gene_fragment": "is likely a piece of a coding gene",
    "too_few_exons": "has too few exons",
    "few_samples": "was seen in too few samples",
    "low_expression": "is too weakly expressed",
    "doubtful": "has a doubtful call",
    "one_sample": "was seen in one sample only",
    "no_strand": "has no strand",
    "protein_hit": "resembles a known protein",
    "repeat": "is mostly repeats",
}


def check_choice(option: str, value: str, choices: object) -> None:
    """Refuse a value that the `Literal` type `choices` does not list."""
    if value not in get_args(choices):
        raise UsageError(f"{option} must be one of {', '.join(get_args(choices))}, not {value!r}")


def _option(default: _Value, title: str, description: str, **more: Any) -> _Value:
    return field(default=default, metadata={"title": title, "description": description, **more})


@dataclass(frozen=True)
class Options:
    """The choices that shape a result."""

    strand: Strand = _option(
        "unknown",
        "Strand",
        "Which way round the records lie.",
        choices={
            "unknown": "mark those that code far better when reversed",
            "forward": "read the given strand alone, for a stranded library",
            "both": "average the two strands' odds of coding, for an unstranded assembly",
        },
    )
    hybrid: Hybrid = _option(
        "L",
        "Hybrid",
        "Which of hdeep's networks to trust.",
        choices={"L": "the LSTM first", "C": "the CNN first", "G": "the surer one"},
        architecture="hdeep",
    )
    features: bool = _option(
        False, "Evidence columns", "Add ORF length and coverage, Fickett, hexamer and GC."
    )
    write: tuple[SideFile, ...] = _option(
        (),
        "Further files",
        "Further files to write.",
        choices={
            "fasta": "FASTA by label",
            "peptides": "peptides",
            "cds": "coding sequences",
            "orfs": "every ORF of 10 codons or more, with its peptide",
            "annotation": "GTF by label",
            "bed": "BED12 for a genome browser",
            "parquet": "Parquet",
        },
        needs={"annotation": "genome"},
    )
    min_exons: int = _option(
        1, "Fewest exons", "The exons that a new lncRNA needs to enter the catalogue.", for_catalogue=True
    )
    skip_checks: bool = _option(
        False,
        "Skip the genome check",
        "Go on even if the strands seem reversed, or the genome seems not to be the annotation's own.",
    )
    genetic_code: int = _option(
        0,
        "Genetic code",
        "NCBI's number for it, such as 1 (standard), 2 (vertebrate mitochondria) or 6 (ciliates). "
        "With 0, a record follows the standard code unless it surely codes under a common other one.",
        allowed=(0, *GENETIC_CODES),
    )
    error_rate: float | None = _option(
        None,
        "Error rate",
        "The share of wrong bases in raw or consensus long reads, such as 0.05. "
        "By default, each FASTQ read follows its own qualities, and FASTA counts as clean.",
        most=0.3,
    )
    min_samples: int = _option(
        1, "Fewest samples", "The samples in which a new lncRNA must be seen.", for_catalogue=True
    )
    min_tpm: float = _option(
        0.0, "Lowest TPM", "The TPM that a new lncRNA must reach in a sample.", for_catalogue=True
    )
    keep: tuple[Flag, ...] = _option(
        (), "Keep in spite of", "Flags that are not to drop a transcript.", choices=FLAGS, for_catalogue=True
    )
    drop: tuple[Flag, ...] = _option(
        (), "Also drop", "Further flags that are to drop a transcript.", choices=FLAGS, for_catalogue=True
    )
    id_prefix: str = _option(
        "",
        "Id prefix",
        "What the ids of new genes start with. By default it is SIFT, and a single input keeps its own ids.",
        pattern=r"([A-Za-z0-9][A-Za-z0-9_.:\-]{0,39})?",
        for_catalogue=True,
    )
    merge_coding: bool = _option(
        False, "Merge coding transcripts", "Add new coding transcripts to merged.gtf too.", for_catalogue=True
    )

    def __post_init__(self) -> None:
        for option in OPTIONS:
            object.__setattr__(self, option.name, option.checked(getattr(self, option.name)))
        if both := [flag for flag in self.keep if flag in self.drop]:
            raise UsageError(f"{both[0]} is named in both keep and drop")

    def check_inputs(self, given: Collection[Role]) -> None:
        if "reference" in given and "genome" not in given:
            raise UsageError(
                "a reference needs a GTF, GFF3 or BED12 input and its genome: FASTA has no positions"
            )
        if "repeats" in given and "genome" not in given:
            raise UsageError("repeats need a GTF, GFF3 or BED12 input and its genome: FASTA has no positions")
        for option in OPTIONS:
            for choice, role in option.needs.items():
                if choice in getattr(self, option.name) and role not in given:
                    raise UsageError(f"{option.flag} {choice} needs --{role}. {FURTHER_INPUTS[role]}")

    def check_study(self, samples: int, given: Collection[Role]) -> None:
        if not 0 < samples <= MAX_SAMPLES:
            raise UsageError(f"a catalogue takes 1 to {MAX_SAMPLES:,} samples, not {samples:,}")
        if "genome" not in given and samples > 1:
            raise UsageError(
                "several assemblies need --genome, and must be GTF, GFF3 or BED12. With no genome, give one "
                "FASTA assembly, and each sample's quantification as --expression"
            )
        placed = [each for each in OPTIONS if each.name in _NEED_A_GENOME and each.name in self.changed()]
        if "genome" not in given and placed:
            raise UsageError(f"{placed[0].flag} needs a GTF, GFF3 or BED12 input and --genome")
        if self.min_samples > samples and not (samples == 1 and "expression" in given):
            raise UsageError(f"min_samples is {self.min_samples:,}, but the study has only {samples:,}")
        self.check_inputs(given)

    def changed(self) -> dict[str, Any]:
        """What is sent and stored, so that a new option troubles no older process until it is used."""
        return {each.name: value for each in OPTIONS if (value := getattr(self, each.name)) != each.default}

    def as_arguments(self) -> str:
        words = []
        for option in OPTIONS:
            if (value := getattr(self, option.name)) != option.default:
                text = ",".join(value) if option.kind == "several" else str(value)
                words += [option.flag] if option.kind == "flag" else [option.flag, text]
        return shlex.join(words)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, document: Mapping[str, Any]) -> Self:
        """Raises `UsageError` for an option or a value that this release does not know."""
        known = [option.name for option in OPTIONS]
        if unknown := [name for name in document if name not in known]:
            raise UsageError(f"there is no option {unknown[0]!r}. Choose from {', '.join(known)}")
        return cls(**document)

    @classmethod
    def understood(cls, document: Mapping[str, Any]) -> Self:
        """As much as this release knows of a later one's options. For showing a job, never for running it."""
        known: dict[str, Any] = {}
        for name, value in document.items():
            with suppress(UsageError):
                known |= cls.from_json({name: value}).changed()
        return cls(**known)


@dataclass(frozen=True)
class OptionInfo:
    name: str
    kind: Literal["flag", "number", "decimal", "text", "one", "several"]
    default: Any
    title: str
    description: str
    choices: dict[str, str] = field(default_factory=dict)
    """What each value does, for the kinds `one` and `several`."""
    needs: dict[str, Role] = field(default_factory=dict)
    """The further input that a value needs."""
    architecture: Architecture | None = None
    """The only one that has a use for it."""
    allowed: tuple[int, ...] = ()
    """The only values of a `number`, if it cannot be any."""
    most: float | None = None
    """The highest value of a `decimal`. One whose default is null may also be left out."""
    pattern: str | None = None
    """What the whole of a `text` must match."""
    for_catalogue: bool = False
    """Whether only a catalogue has a use for it."""

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")

    def checked(self, value: Any) -> Any:
        if self.kind == "several":
            values = [value] if isinstance(value, str) else value
            if isinstance(values, Collection):
                return tuple(dict.fromkeys(map(self._choice, values)))
        elif self.kind == "one":
            return self._choice(value)
        elif self.kind == "text":
            if isinstance(value, str) and re.fullmatch(self.pattern or ".*", value):
                return value
            raise UsageError(f"{self.name} takes up to 40 letters, digits and signs of _.:-, not {value!r}")
        elif self.kind == "decimal":
            return value if value is self.default else self._decimal(value)
        elif type(value) is type(self.default) and value >= 0:
            if self.allowed and value not in self.allowed:
                raise UsageError(
                    f"{self.name} must be one of {', '.join(map(str, self.allowed))}, not {value}"
                )
            return value
        raise UsageError(f"{self.name} cannot be {value!r}")

    def _decimal(self, value: Any) -> float:
        is_number = isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
        if not (is_number and 0 <= value <= (self.most or math.inf)):
            bounds = f"from 0 to {self.most}" if self.most else "of 0 or more"
            raise UsageError(f"{self.name} must be a number {bounds}, not {value!r}")
        return float(value)

    def _choice(self, value: Any) -> Any:
        if value not in list(self.choices):
            raise UsageError(f"{self.name} must be one of {', '.join(self.choices)}, not {value!r}")
        return value


def _kind(option: Field[Any]) -> Any:
    if isinstance(option.default, str):
        return "one" if "choices" in option.metadata else "text"
    return {bool: "flag", int: "number", tuple: "several"}.get(type(option.default), "decimal")


OPTIONS = [OptionInfo(each.name, _kind(each), each.default, **each.metadata) for each in fields(Options)]
