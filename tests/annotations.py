"""A toy genome that holds the example transcripts in pieces, and its annotation in each tool's dialect."""

import random
from dataclasses import dataclass
from itertools import pairwise

from Bio import SeqIO

from tests.support import EXAMPLE, reverse_complement


@dataclass(frozen=True)
class Gene:
    """A gene with one transcript. Its exons are 1-based, inclusive and in the contig's order."""

    id: str
    transcript: str
    contig: str
    strand: str
    exons: list[tuple[int, int]]
    sequence: str

    def line(self, kind, attributes, span=None):
        start, end = span or (self.exons[0][0], self.exons[-1][1])
        return f"{self.contig}\ttoy\t{kind}\t{start}\t{end}\t.\t{self.strand}\t.\t{attributes}\n"

    def exon_lines(self, attributes, kind="exon"):
        """From the 5' end, as the large databases list them."""
        exons = self.exons[::-1] if self.strand == "-" else self.exons
        return "".join(self.line(kind, attributes, exon) for exon in exons)


def read_records(path):
    with path.open() as stream:
        return [(record.description, str(record.seq)) for record in SeqIO.parse(stream, "fasta")]


def toy_genome(count=48):
    """The genome's FASTA text, and its genes."""
    rng = random.Random(5)
    contigs, genes = {"chr1": "", "chr2": ""}, []
    for number, (header, sequence) in enumerate(read_records(EXAMPLE)[:count]):
        contig, strand = f"chr{1 + 2 * number // count}", "+-"[number % 2]
        along = sequence.upper() if strand == "+" else reverse_complement(sequence.upper())
        cuts = sorted(rng.sample(range(1, len(along)), number % 5))
        exons = []
        for start, end in pairwise([0, *cuts, len(along)]):
            contigs[contig] += "".join(rng.choices("acgt", k=rng.randint(40, 90))) + along[start:end]
            exons.append((len(contigs[contig]) - (end - start) + 1, len(contigs[contig])))
        genes.append(Gene(f"G{number}", header.split()[0], contig, strand, exons, sequence.upper()))
    lines = (
        line
        for name, bases in contigs.items()
        for line in (f">{name} toy", *(bases[at : at + 60] for at in range(0, len(bases), 60)))
    )
    return "\n".join(lines) + "\n", genes


def stringtie(gene):
    ids = f'gene_id "{gene.id}"; transcript_id "{gene.transcript}";'
    exons = "".join(gene.line("exon", f'{ids} cov "3.5";', exon) for exon in gene.exons)
    return gene.line("transcript", f'{ids} TPM "12.5";') + exons


def gencode_gtf(gene):
    ids = f'gene_id "{gene.id}"; transcript_id "{gene.transcript}"; level 2; tag "basic"; tag "CCDS";'
    return (
        gene.line("gene", f'gene_id "{gene.id}"; level 2;')
        + gene.line("transcript", ids)
        + gene.exon_lines(f"{ids} exon_number 1;")
        + gene.line("UTR", ids, gene.exons[0])
    )


def refseq_gtf(gene):
    note = 'note "trap; transcript_id other; #1";'
    ids = f'gene_id "{gene.id}"; {note} transcript_id "{gene.transcript}"; '
    return gene.line("gene", f'gene_id "{gene.id}"; transcript_id ""; ') + gene.exon_lines(ids)


def agat_gtf(gene):
    ids = f'gene_id "{gene.id}"; transcript_id "{gene.transcript}";'
    return (
        gene.line("gene", f'{ids} ID "{gene.id}";')
        + gene.line("mRNA", f'{ids} ID "{gene.transcript}"; Parent "{gene.id}";')
        + gene.exon_lines(f'{ids} ID "agat-exon-1"; Parent "{gene.transcript}";')
    )


def augustus_gtf(gene):
    ids = f'transcript_id "{gene.transcript}"; gene_id "{gene.id}";'
    return gene.line("gene", gene.id) + gene.line("transcript", gene.transcript) + gene.exon_lines(ids, "CDS")


def gencode_gff3(gene):
    ids = f"gene_id={gene.id};transcript_id={gene.transcript}"
    return (
        gene.line("gene", f"ID={gene.id};gene_id={gene.id}")
        + gene.line("transcript", f"ID={gene.transcript};Parent={gene.id};{ids}")
        + gene.exon_lines(f"ID=exon:{gene.transcript}:1;Parent={gene.transcript};{ids}")
    )


def ensembl_gff3(gene):
    own = f"transcript:{gene.transcript}"
    return (
        gene.line("biological_region", "logic_name=cpg")
        + gene.line("ncRNA_gene", f"ID=gene:{gene.id};description=a b%3B c;gene_id={gene.id}")
        + gene.line("lnc_RNA", f"ID={own};Parent=gene:{gene.id};transcript_id={gene.transcript}")
        + gene.exon_lines(f"Parent={own};rank=1")
        + "###\n"
    )


def refseq_gff3(gene):
    own, accession = f"rna-{gene.transcript}", f"transcript_id={gene.transcript}"
    return (
        gene.line("region", f"ID={gene.contig}:1..9;genome=chromosome")
        + gene.line("gene", f"ID=gene-{gene.id};Dbxref=GeneID:1,TAIR:2;gene={gene.id}")
        + gene.line("mRNA", f"ID={own};Parent=gene-{gene.id};gene={gene.id};{accession}")
        + gene.exon_lines(f"ID=exon-{gene.transcript}-1;Parent={own};{accession}")
        + gene.line("CDS", f"ID=cds-NP_1;Parent={own}", gene.exons[0])
    )


def tair_gff3(gene):
    return (
        gene.line("mRNA", f"ID={gene.transcript};Parent={gene.id}")
        + gene.line("protein", f"ID={gene.transcript}-Protein;Derives_from={gene.transcript}")
        + gene.exon_lines(f"Parent={gene.transcript}")
        + gene.exon_lines(f"Parent={gene.transcript},{gene.transcript}-Protein;", "CDS")
    )


def bed12(gene):
    start, end = gene.exons[0][0] - 1, gene.exons[-1][1]
    sizes = "".join(f"{last - first + 1}," for first, last in gene.exons)
    starts = ",".join(str(first - 1 - start) for first, _ in gene.exons)
    columns = (gene.contig, start, end, gene.transcript, 0, gene.strand, start, end, 0, len(gene.exons))
    return "\t".join(map(str, (*columns, sizes, starts))) + "\n"


DIALECTS = (
    *(stringtie, gencode_gtf, refseq_gtf, agat_gtf, augustus_gtf),
    *(gencode_gff3, ensembl_gff3, refseq_gff3, tair_gff3, bed12),
)


def annotation(dialect, genes):
    return "".join(map(dialect, genes))
