"""What each file of a result folder holds, in a line."""

from lncsift.calling.labels import LABELS
from lncsift.results import names

DESCRIPTIONS = {
    names.TABLE: "The table: each transcript's label, probability and ORF",
    **{name: f"Sequences labelled {label}" for name, label in zip(names.FASTA_FILES, LABELS, strict=True)},
    **{
        name: f"Exons of transcripts labelled {label}"
        for name, label in zip(names.GTF_FILES, LABELS, strict=True)
    },
    names.PEPTIDES: "The proteins of the coding transcripts",
    names.CDS: "The coding sequences of the coding transcripts",
    names.BED: "The transcripts and their ORFs, for a genome browser",
    names.CATALOGUE: "Each transcript's novelty and class, and why it was kept or left out",
    names.CATALOGUE_GTF: "Exons of the lncRNAs that were kept",
    names.CATALOGUE_FASTA: "Sequences of the lncRNAs that were kept",
    names.MERGED: "The reference and the new lncRNAs, for featureCounts or salmon",
    names.PARTNERS: "The neighbours of the lncRNAs that were kept",
    names.GENES: "A label for each gene, from its isoforms",
    names.PARQUET: "The table with typed columns, for pandas, Polars or Arrow",
    names.SUMMARY: "The counts, for scripts",
    names.MULTIQC: "The counts, for MultiQC",
    names.REPORT: "Charts, the least certain calls and a methods paragraph",
    names.CRATE: "The run as an RO-Crate, for archives",
    names.PROVENANCE: "The inputs, model, options and checksums behind these files",
}
