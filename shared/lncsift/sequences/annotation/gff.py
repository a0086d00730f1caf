"""GTF and GFF3, which differ only in how the ninth column ties an exon to its transcript."""

import re
from collections.abc import Iterator
from functools import lru_cache

from lncsift.sequences.annotation.lines import (
    EXON,
    EXON_PART,
    OTHER,
    PROTEIN,
    TRANSCRIPT,
    BadLine,
    Feature,
    shown,
    strand_of,
    whole_number,
)

COLUMNS = 9

_ROLES = (
    (rb"(pseudogenic_|noncoding_)?exon", EXON),
    (rb"cds|(start|stop)_codon|(five_prime_|three_prime_|[35]'?[-_]?)?utr", EXON_PART),
    (rb".*(transcript|rna)", TRANSCRIPT),
    (rb"protein|polypeptide", PROTEIN),
)
_GFF3_START = re.compile(rb'[ ;]*[^\s=;"]+ ?=')
_GTF_PAIR = re.compile(rb'([^\s;"]+)\s*("[^"]*"|(?:[^;" ]| (?!#))*)')
# Nearly every GTF starts its attributes like this, and matching it spares reading the dozen that follow.
_USUAL_GTF_START = re.compile(rb'gene_id "([\w.:-]+)";(?: gene_version "\d+";)? transcript_id "([\w.:-]+)";')
# Control characters and quotes stay escaped: neither the table nor GTF has a way to write them.
_ESCAPE = re.compile(rb"%(?!22|7[Ff])([2-9A-Fa-f][0-9A-Fa-f])")
# RefSeq's ids for a gene's exons or CDS when it has no transcript record. Many genes share them.
_NO_TRANSCRIPT = (b"", b"unknown_transcript_1")


def gff_features(columns: list[bytes]) -> list[Feature]:
    if len(columns) < COLUMNS - 1:
        raise BadLine(
            f"{shown(b' '.join(columns))} has {len(columns)} of the {COLUMNS} tab-separated columns of GTF "
            "and GFF3 (BED has 12). If it is a comment, start it with #"
        )
    start, end = whole_number(columns[3], "the start"), whole_number(columns[4], "the end")
    role, attributes, strand = _role(columns[2]), b" ".join(columns[8:]), b"."
    if role <= TRANSCRIPT:
        strand = strand_of(columns[6])
        if not 1 <= start <= end:
            raise BadLine(
                f"the feature runs from {start} to {end}, but needs 1 <= start <= end on either strand"
            )
    links = (_gff3_links if _GFF3_START.match(attributes) else _gtf_links)(attributes, role)
    if not links and role <= EXON_PART:
        raise BadLine(
            f"this {shown(columns[2])} names no transcript. It needs transcript_id (GTF) or Parent (GFF3)"
        )
    contig, source, score = columns[0].strip(), columns[1].strip(), columns[5].strip()
    return [
        Feature(contig, key, role, start, end, strand, name, gene, parent, source, score, attributes)
        for key, name, gene, parent in links
    ]


def attribute_pairs(attributes: bytes) -> Iterator[tuple[bytes, bytes]]:
    """The ninth column of either format as tags and values, with quotes and escapes removed."""
    if _GFF3_START.match(attributes):
        return ((tag, _unescaped(value)) for tag, value in _gff3_pairs(attributes))
    return _gtf_pairs(attributes)


@lru_cache(maxsize=256)
def _role(kind: bytes) -> int:
    return next((role for pattern, role in _ROLES if re.fullmatch(pattern, kind.strip().lower())), OTHER)


def _gtf_pairs(attributes: bytes) -> Iterator[tuple[bytes, bytes]]:
    for match in _GTF_PAIR.finditer(attributes):
        if match[1].startswith(b"#"):
            return
        if match[2]:
            yield match[1], match[2].strip(b"\"' ")


def _gtf_links(attributes: bytes, role: int) -> list[tuple[bytes, bytes, bytes, bytes]]:
    if role > TRANSCRIPT:
        return []
    if usual := _USUAL_GTF_START.match(attributes):
        gene, transcript = usual.groups()
    else:
        tags = dict(_gtf_pairs(attributes))
        gene, transcript = tags.get(b"gene_id"), tags.get(b"transcript_id")
    if transcript in _NO_TRANSCRIPT:
        transcript = gene
    return [(transcript, transcript, gene or b"", b"")] if transcript else []


def _gff3_pairs(attributes: bytes) -> Iterator[tuple[bytes, bytes]]:
    for pair in attributes.split(b";"):
        tag, _, value = pair.partition(b"=")
        if value:
            yield tag.strip(), value.strip(b'" ')


def _gff3_links(attributes: bytes, role: int) -> list[tuple[bytes, bytes, bytes, bytes]]:
    tags = dict(_gff3_pairs(attributes))
    own, transcript = _unescaped(tags.get(b"ID", b"")), _unescaped(tags.get(b"transcript_id", b""))
    gene = _unescaped(tags.get(b"gene_id") or tags.get(b"geneID", b""))
    parents = [
        _unescaped(parent.strip()) for parent in tags.get(b"Parent", b"").split(b",") if parent.strip()
    ]
    if role <= EXON_PART:
        # A bacterial CDS stands alone, but an exon without a transcript is a mistake.
        keys = parents or [transcript or (own if role == EXON_PART else b"")]
        return [(key, _bare(key, transcript), gene, b"") for key in keys if key]
    accession = transcript or gene or _unescaped(tags.get(b"locus_tag") or tags.get(b"gene", b""))
    return [(own, _bare(own, accession), gene, parents[0] if parents else b"")] if own else []


def _bare(key: bytes, accession: bytes) -> bytes:
    """Ensembl's `transcript:ENST1` and RefSeq's `rna-NM_1` go by the accession, as in their GTF files."""
    prefixed = accession and key.endswith((b":" + accession, b"-" + accession))
    return accession if prefixed else key


def _unescaped(value: bytes) -> bytes:
    return _ESCAPE.sub(lambda match: bytes([int(match[1], 16)]), value) if b"%" in value else value
