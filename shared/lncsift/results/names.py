"""The files of a result folder. The options alone decide which there are, so a pipeline can declare them."""

from lncsift.calling.labels import LABELS
from lncsift.options import Options, SideFile

TABLE = "predictions.tsv"
FASTA_FILES = tuple(f"{label.lower()}.fa" for label in LABELS)
GTF_FILES = tuple(f"{label.lower()}.gtf" for label in LABELS)
PEPTIDES = "peptides.faa"
GENES = "genes.tsv"
PARQUET = "predictions.parquet"
SUMMARY = "summary.json"
MULTIQC = "lncsift_mqc.json"
REPORT = "report.html"
CRATE = "ro-crate-metadata.json"
PROVENANCE = "provenance.json"

_SIDE_FILES: dict[SideFile, tuple[str, ...]] = {
    "fasta": FASTA_FILES,
    "peptides": (PEPTIDES,),
    "annotation": (*GTF_FILES, GENES),
    "parquet": (PARQUET,),
}


def output_names(options: Options) -> list[str]:
    side_files = [name for kind, names in _SIDE_FILES.items() if kind in options.write for name in names]
    return [TABLE, *side_files, SUMMARY, MULTIQC, REPORT, CRATE, PROVENANCE]
