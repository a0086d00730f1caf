"""GTF and GFF3, which differ only in how the ninth column ties an exon to its transcript."""

import re
from dataclasses import dataclass
from functools import cache, lru_cache, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lncsift._util.arrays import Bools, Bytes, Ints, run_starts
from lncsift.annotation.abundances import ABUNDANCE_TAGS
from lncsift.annotation.accessions import without_prefix
from lncsift.annotation.attributes import Tags, are_true, unescaped
from lncsift.annotation.damaged_lines import GFF_COLUMNS
from lncsift.annotation.descriptions import DESCRIBING_TAGS, NAMING_TAGS, describe_lines, is_gene
from lncsift.annotation.features import Collector, Numbers, Part, Wanted
from lncsift.annotation.gff_columns import GffColumns, gff_columns
from lncsift.annotation.lines import Lines
from lncsift.columns.abridged import Abridged, abridged
from lncsift.columns.names import Names
from lncsift.columns.texts import Texts, concatenate
from lncsift.errors import InputError

# A line's attributes are written once for each of its parents.
MAX_REPEATED_BYTES = 16 << 20

# Each pattern takes the terms of the Sequence Ontology, their accessions, and what else tools write.
_PARTS = (
    (
        Part.EXON,
        rb"(pseudogenic_|noncoding_|interior_|(five|three)_prime_noncoding_)?exon",
        (147, 198, 201, 507),
    ),
    (Part.CODING_EXON, rb"(interior_|(five|three)_prime_)?coding_exon", (4, 195, 200, 202)),
    (Part.CDS, rb"cds", (316,)),
    (Part.UTR, rb"((five|three)[-_]prime[-_]|[35]'?[-_]?)?utr|utr[-_]?[35]", (203, 204, 205)),
    (Part.CODON, rb"(start|stop)_codon", (318, 319)),
    (Part.TRANSCRIPT, rb".*(transcript|rna)", (185, 234, 252, 253, 274, 275, 276, 516, 655, 673, 1463, 1877)),
    (Part.PROTEIN, rb"protein(_match)?|polypeptide", (104, 349)),
    (Part.INTRON, rb"((five|three)_prime_utr_)?intron", (188, 446, 447, 448)),
    (Part.MATCH, rb"((cdna|est|expressed_sequence|nucleotide)_)?match", (102, 343, 347, 668, 689)),
    (Part.MATCH_BLOCK, rb"match_part", (39,)),
)
_GFF2_IDS = ("name", "Transcript", "transcriptId", "Parent")
_IDS = ("ID", "transcript_id", "gene_id", "geneID", "locus_tag", "gene", "Target")
_LINKS = {*_IDS, *_GFF2_IDS, "protein_id", "exon_number", "Is_circular"}
# These are written anew. GFF3's links would point at lines that are no longer there.
_REPLACED_TAGS = ("gene_id", "transcript_id", "ID", "Parent", "geneID", "lncsift_label", "p_lncrna")
# RefSeq's id for a gene's exons or CDS when it has no transcript record. Many genes share it.
_NO_TRANSCRIPT_ID = Names.of([b"unknown_transcript_1"])


@dataclass(frozen=True)
class Parsed:
    """What can be read from a block without knowing those before it."""

    lines: Lines
    cells: GffColumns
    tags: dict[str, Texts]
    columns: dict[str, NDArray[Any]]
    others: Abridged | None
    """The attributes to keep."""


def parse_gff(lines: Lines, wanted: Wanted) -> Parsed:
    cells, kinds = gff_columns(lines), Names()
    numbers = kinds.add(cells.types)
    types = kinds.texts().tolist()
    parts = np.array([_part(kind) for kind in types], np.uint8).take(numbers)
    kept = ((parts == Part.EXON) | (parts >= Part.TRANSCRIPT)) & wanted.attributes
    tags, gff3, others = _tags(wanted).read(cells.attributes, kept)
    columns: dict[str, NDArray[Any]] = {
        "line": lines.numbers,
        "part": parts,
        "start": cells.starts,
        "end": cells.ends,
        "strand": cells.strands,
        "phase": cells.phases,
        "is_gff3": gff3,
        "exon_number": tags["exon_number"].numbers().clip(0),
    }
    if wanted.biotypes:
        columns["is_gene"] = np.array([is_gene(kind) for kind in types]).take(numbers)
    return Parsed(
        lines, cells, tags, columns, abridged(others, parts == Part.EXON) if wanted.attributes else None
    )


def add_gff(parsed: Parsed, collector: Collector) -> None:
    lines, tags, columns, others = parsed.lines, parsed.tags, dict(parsed.columns), parsed.others
    cells, parts, gff3 = parsed.cells, columns["part"], columns["is_gff3"]
    columns["contig"] = contigs = collector.contigs.add(cells.contigs)
    for row in np.flatnonzero(are_true(tags["Is_circular"])):
        collector.circles[int(contigs[row])] = int(columns["end"][row])
    if others is not None:
        columns["attributes_start"], columns["attributes_size"] = collector.store(others), others.lengths
        columns["source"], columns["score"] = map(collector.names.add, (cells.sources, cells.scores))

    if gff3.any():
        tags = _with_plain_ids(lines.text, tags, parts, gff3)
    links = [_gtf_links(cells, tags, columns, ~gff3, collector)] if not gff3.all() else []
    links += [_gff3_links(lines.text, tags, parts, contigs, gff3, collector)] if gff3.any() else []
    if collector.wanted.biotypes:
        columns |= describe_lines(cells, tags, columns, links, collector.names)
        alone = ((parts == Part.TRANSCRIPT) | columns["is_gene"]) & (columns["biotype"] > 0)
        alone[np.concatenate([each["row"] for each in links])] = False
        if len(rows := np.flatnonzero(alone & ~tags["Parent"].filled)):
            links.append(_links_without_ids(lines, rows, contigs, collector.names))
    linked = reduce(_in_order, links)
    rows = linked.pop("row")
    if collector.wanted.abundances:
        collector.abundances.add(tags, rows, linked["key"], parts[rows] == Part.TRANSCRIPT)
    counts = np.bincount(rows, minlength=len(lines))
    _check_links(lines, counts, columns, collector)
    if (counts != 1).any():
        columns = {name: column.take(rows) for name, column in columns.items()}
    collector.add(**columns, **linked)


@cache
def _tags(wanted: Wanted) -> Tags:
    more = DESCRIBING_TAGS * wanted.biotypes + ABUNDANCE_TAGS * wanted.abundances
    return Tags(*_LINKS, *more, dropped=_REPLACED_TAGS)


@lru_cache(maxsize=256)
def _part(kind: bytes) -> Part:
    term = kind.lower()
    accession = int(term[3:]) if re.fullmatch(rb"so:\d{7}", term) else 0
    found = (part for part, pattern, known in _PARTS if accession in known or re.fullmatch(pattern, term))
    return next(found, Part.OTHER)


def _gtf_links(
    cells: GffColumns,
    tags: dict[str, Texts],
    columns: dict[str, NDArray[Any]],
    gtf: Bools,
    collector: Collector,
) -> dict[str, NDArray[Any]]:
    parts, contigs = columns["part"], columns["contig"]
    keys, genes = tags["transcript_id"], tags["gene_id"]
    loose = (keys.starts > 0) & ~keys.filled
    loose |= _NO_TRANSCRIPT_ID.find(keys.only(keys.initials == ord("u"))) > 0
    if loose.any():
        keys = keys.only(~loose).otherwise(genes.only(loose))
    if (gff2 := ~keys.filled & ~genes.filled).any():  # JGI's files, and WormBase's older ones.
        for tag in _GFF2_IDS:
            keys = keys.otherwise(tags[tag].only(gff2))
    is_linked = (parts != Part.OTHER) & (parts != Part.PROTEIN)
    parent = np.zeros(len(keys), np.int32)
    if collector.wanted.biotypes:
        # FlyBase's pseudogenes have a line of that type in place of a transcript line.
        is_linked |= columns["is_gene"] & ~loose & keys.filled & (cells.types.lengths > len(b"gene"))
        parent = collector.names.add(genes.only(gtf), -contigs)
    key = collector.names.add(keys.only(gtf & is_linked), contigs)
    if collector.wanted.biotypes:  # RefSeq gives a gene's biotype on the gene's own line alone.
        key = np.where(columns["is_gene"] & ~is_linked, parent, key)
    columns = {
        "row": np.arange(len(key)),
        "key": key,
        "name": np.zeros_like(key),
        "gene": collector.names.add(genes.only(key > 0)),
        "parent": parent,
        "protein": collector.names.add(tags["protein_id"].only(loose & (key > 0)), contigs),
        "is_loose": loose,
    }
    return _with_keys(columns)


def _with_plain_ids(text: Bytes, tags: dict[str, Texts], parts: Bytes, gff3: Bools) -> dict[str, Texts]:
    """This changes `text`. `Parent` is left as it is, since an escaped comma parts nothing."""
    is_match = (parts == Part.MATCH) | (parts == Part.MATCH_BLOCK)
    tags = tags | {"Target": tags["Target"].only(is_match).before(b" ")}
    return tags | {tag: unescaped(text, tags[tag], gff3) for tag in {*_IDS, *NAMING_TAGS} & tags.keys()}


def _gff3_links(
    text: Bytes, tags: dict[str, Texts], parts: Bytes, contigs: Numbers, gff3: Bools, collector: Collector
) -> dict[str, NDArray[Any]]:
    names = collector.names
    is_match = (parts == Part.MATCH) | (parts == Part.MATCH_BLOCK)
    is_own_row = ((parts >= Part.TRANSCRIPT) & (parts <= Part.OTHER)) | (parts == Part.MATCH)
    parents, owners = tags["Parent"].only(gff3).split(b",")
    parents = unescaped(text, parents.trimmed(), gff3[owners])
    own, transcripts, gene_ids, other_gene_ids, loci, symbols, targets = (
        tags[tag].only(gff3) for tag in _IDS
    )
    genes = gene_ids.otherwise(other_gene_ids)

    # Every line keeps one row, and a line that is no head gets one more for each further parent.
    has_parent = np.bincount(owners[parents.filled], minlength=len(parts)) > 0
    kept = np.flatnonzero(parents.filled | (run_starts(owners) & ~has_parent[owners]))
    kept = kept[run_starts(owners[kept]) | ~is_own_row[owners[kept]]]
    parents, rows = parents.take(kept), owners[kept]

    # A bacterial CDS stands alone, and so does an alignment.
    alone = transcripts.otherwise(own.only(parts != Part.INTRON)).otherwise(targets)
    keys = (
        own.otherwise(targets)
        .only(is_own_row)
        .take(rows)
        .otherwise(parents.otherwise(alone.take(rows)).only(~is_own_row[rows]))
    )
    accessions = transcripts.otherwise(genes.otherwise(loci).otherwise(symbols).only(is_own_row)).take(rows)
    key, bare = names.add(keys, contigs[rows]), without_prefix(keys, accessions)
    name = names.add(bare.only(bare.starts > keys.starts))
    parent = np.where(
        is_match[rows], names.add(targets)[rows], names.add(parents.only(is_own_row[rows]), contigs[rows])
    )
    columns = {
        "row": rows,
        "key": key,
        "name": name,
        "gene": names.add(genes)[rows],
        "parent": parent,
        "protein": names.add(own.only((parts == Part.CDS) & has_parent).take(rows), contigs[rows]),
        "is_loose": ~run_starts(rows) | ~(has_parent | transcripts.filled)[rows],
    }
    return _with_keys(columns)


def _with_keys(links: dict[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    if links["key"].all():
        return links
    rows = np.flatnonzero(links["key"])
    return {title: column.take(rows) for title, column in links.items()}


def _in_order(first: dict[str, NDArray[Any]], second: dict[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    order = np.argsort(np.concatenate([first["row"], second["row"]]), kind="stable")
    return {name: np.concatenate([first[name], second[name]])[order] for name in first}


def _links_without_ids(lines: Lines, rows: Ints, contigs: Numbers, names: Names) -> dict[str, NDArray[Any]]:
    """barrnap gives its rRNAs no id, so their types and places name them."""
    kind, contig, start, end = (lines.take(rows).cells(column).trimmed() for column in (2, 0, 3, 4))
    key = names.add(concatenate(kind, b"_", contig, b"_", start, b"_", end), contigs[rows])
    nothing = dict.fromkeys(("name", "gene", "parent", "protein"), np.zeros_like(key))
    return {"row": rows, "key": key, **nothing, "is_loose": key < 0}


def _check_links(lines: Lines, links: Ints, columns: dict[str, NDArray[Any]], collector: Collector) -> None:
    needed = (columns["part"] <= Part.CDS) | (columns["part"] == Part.CODING_EXON)
    if len(unnamed := np.flatnonzero(needed & (links == 0))):
        row = unnamed[0]
        collector.unnamed.add(len(unnamed), int(lines.numbers[row]), lines.rest(GFF_COLUMNS - 1)[row])
    for row in np.flatnonzero(links * columns.get("attributes_size", 0) > MAX_REPEATED_BYTES):
        raise InputError(
            f"{collector.name}: line {lines.numbers[row]} has {links[row]:,} parents, and its attributes "
            f"would take over {MAX_REPEATED_BYTES:,} bytes if written for each. Leave out --write annotation"
        )
