"""The files of a result folder. Options and kinds of input decide which, so a pipeline can declare them."""

from collections.abc import Collection

from lncsift.calling.labels import LABELS
from lncsift.options import Options, Role, SideFile

TABLE = "predictions.tsv"
FASTA_FILES = tuple(f"{label.lower()}.fa" for label in LABELS)
GTF_FILES = tuple(f"{label.lower()}.gtf" for label in LABELS)
PEPTIDES = "peptides.faa"
CDS = "cds.fna"
BED = "predictions.bed"
GENES = "genes.tsv"
"""The one exception: FASTA gets it only if its headers name genes."""
CATALOGUE = "catalogue.tsv"
CATALOGUE_GTF = "catalogue.gtf"
CATALOGUE_FASTA = "catalogue.fa"
MERGED = "merged.gtf"
PARTNERS = "partners.tsv"
PARQUET = "predictions.parquet"
SUMMARY = "summary.json"
MULTIQC = "lncsift_mqc.json"
REPORT = "report.html"
CRATE = "ro-crate-metadata.json"
PROVENANCE = "provenance.json"

_SIDE_FILES: dict[SideFile, tuple[str, ...]] = {
    "fasta": FASTA_FILES,
    "peptides": (PEPTIDES,),
    "cds": (CDS,),
    "annotation": GTF_FILES,
    "bed": (BED,),
    "parquet": (PARQUET,),
}


def output_names(options: Options, roles: Collection[Role]) -> list[str]:
    side_files = [name for kind, names in _SIDE_FILES.items() if kind in options.write for name in names]
    catalogue = [CATALOGUE, CATALOGUE_GTF, CATALOGUE_FASTA, MERGED, PARTNERS] if "reference" in roles else []
    return [TABLE, *catalogue, *side_files, GENES, SUMMARY, MULTIQC, REPORT, CRATE, PROVENANCE]
