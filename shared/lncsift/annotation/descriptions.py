"""Where GTF and GFF3 keep biotypes and genes' names: in attributes, in a line's type, or in its source."""

import re
from collections.abc import Callable
from functools import reduce
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from lncsift._util.arrays import Bools, Ints, run_starts
from lncsift.annotation.attributes import are_true
from lncsift.annotation.features import Part
from lncsift.annotation.gff_columns import GffColumns
from lncsift.annotation.keyed import Keyed, pick
from lncsift.annotation.kinds import Meaning, for_each_word, meaning_of
from lncsift.columns.names import Names
from lncsift.columns.texts import Texts

Columns: TypeAlias = dict[str, NDArray[Any]]

_OWN = ("transcript_type", "transcript_biotype")
_OF_GENES = ("gene_type", "gene_biotype", "locus_type")
# Of whatever the line describes.
_OF_LINES = ("biotype", "ebi_biotype", "ncrna_class")
_NAMES = ("gene_name", "gene_symbol")
NAMING_TAGS = (*_NAMES, "Name", "gene")
DESCRIBING_TAGS = (*_OWN, *_OF_GENES, *_OF_LINES, *NAMING_TAGS, "type", "gbkey", "pseudo", "pseudogene")

# What R and pandas write for a missing value.
MISSING_WORDS = (b"NA", b"<NA>", b"N/A", b"NaN", b"None", b"NULL", b".", b"-")
_MISSING = Names.of(MISSING_WORDS)
# TAIR's `mRNA_TE_gene` is a transcript.
_GENE = re.compile(rb"(?!mrna)(.*_)?(pseudo)?gene|so:0000(704|336)", re.IGNORECASE)
_ASSEMBLER = re.compile(rb"stringtie|cufflinks|scallop|isoquant|bambu|flair|pacbio|talon", re.IGNORECASE)


def is_gene(kind: bytes) -> bool:
    return bool(_GENE.fullmatch(kind))


def describe_lines(
    cells: GffColumns, tags: dict[str, Texts], columns: Columns, links: list[Columns], names: Names
) -> Columns:
    """Further columns of `Features`. Lines that only repeat the one before are passed over."""
    is_own = (columns["part"] == Part.TRANSCRIPT) | (columns["part"] == Part.OTHER)
    is_pseudo = are_true(tags["pseudo"]) | tags["pseudogene"].filled
    read = is_own | is_pseudo
    for tag in (*_OWN, *_OF_GENES, *_OF_LINES, *_NAMES):
        filled = tags[tag].filled
        read[1:] |= filled[1:] > filled[:-1]
    for each in links:
        read[each["row"].compress(run_starts(each["key"]))] = True
    rows = np.flatnonzero(read)
    flags = is_own, is_pseudo, columns["is_gene"], columns["is_gff3"]
    found = _described(
        cells.types.take(rows),
        cells.sources.take(rows),
        {tag: tags[tag].take(rows) for tag in DESCRIBING_TAGS},
        names,
        *(each[rows] for each in flags),
    )
    spread = {name: np.zeros(len(read), column.dtype) for name, column in found.items()}
    for name, column in found.items():
        spread[name][rows] = column
    return spread


def _described(
    types: Texts,
    sources: Texts,
    tags: dict[str, Texts],
    names: Names,
    is_own: Bools,
    is_pseudo: Bools,
    is_gene: Bools,
    gff3: Bools,
) -> Columns:
    is_mrna = _where(types, lambda word: word.lower() in (b"mrna", b"so:0000234"))

    def first_of(*choices: str) -> Texts:
        given = (tags[tag] for tag in choices if tags[tag].filled.any())
        known = (each.only(_MISSING.find(each) == 0) for each in given)
        return reduce(Texts.otherwise, known, types.only(np.zeros(len(types), np.bool_)))

    def telling(words: Texts) -> Texts:
        return words.only(for_each_word(words, meaning_of) > Meaning.UNKNOWN_WORD)

    # Converters make an mRNA of any transcript, where `tRNA` or `lnc_RNA` says what it is.
    typed = telling(types.only(is_own & (~is_mrna | tags["gbkey"].filled)))
    # RNAcentral has a `type`, and Ensembl had the biotype as the source up to its release 75.
    implied = telling(tags["type"]).otherwise(typed).otherwise(telling(sources))
    stated = names.add(first_of(*_OF_LINES))
    plain = np.where(is_pseudo, _number(b"pseudogene", names), np.where(stated, stated, names.add(implied)))
    own, of_genes = names.add(first_of(*_OWN)), names.add(first_of(*_OF_GENES))

    symbols = reduce(
        Texts.otherwise, (*(tags[tag] for tag in _NAMES), tags["Name"].only(gff3 & is_gene), tags["gene"])
    )
    return {
        "biotype": np.where(own, own, plain),
        "gene_biotype": np.where(of_genes, of_genes, plain * is_gene),
        "gene_name": names.add(symbols.only(_MISSING.find(symbols) == 0)),
        "is_mrna": is_mrna & ~_where(sources, _ASSEMBLER.match),
    }


def promote_childless_genes(keyed: Keyed, are_transcripts: Bools, names: Names) -> Bools:
    """Make a transcript of each gene that has none, as RefSeq's pseudogenes do not. Returns their keys."""
    features = keyed.features
    genes = keyed.among(np.flatnonzero(features.is_gene), ~are_transcripts)
    if not len(genes):
        return keyed.has(genes)
    members = are_transcripts[features.key]
    is_parent, is_named = np.zeros((2, keyed.keys), np.bool_)
    is_parent[features.parent[members]] = is_named[features.gene[members]] = True
    is_parent[features.parent[is_parent[features.key]]] = True
    is_named[0] = False
    named = is_named[features.gene[genes]] | is_named[names.find(names.texts(keyed.names(genes)))]
    genes = genes[~is_parent[features.key[genes]] & ~named]
    features.part[genes] = Part.TRANSCRIPT
    return keyed.has(genes)


def describe_transcripts(
    keyed: Keyed, keys: Ints, has_cds: Bools, are_genes: Bools, names: Names
) -> tuple[Texts, Texts, Texts]:
    """The biotype, the gene's biotype and the gene's name of each of `keys`. Some are childless genes."""
    features = keyed.features

    def by_key(column: NDArray[Any]) -> Ints:
        own = keyed.own_rows[pick(column, keyed.own_rows) > 0]
        return pick(column, keyed.first(own, np.flatnonzero(column)))

    parents = by_key(features.parent)

    def inherited(values: Ints) -> Ints:
        for _ in range(2):  # A miRNA's gene is its grandparent.
            values = np.where(values > 0, values, values[parents])
        return values[keys]

    own = by_key(features.biotype)[keys] * ~are_genes
    of_genes, symbols = inherited(by_key(features.gene_biotype)), inherited(by_key(features.gene_name))
    # Without this word, a gene of which nothing is known would be a lncRNA by its length.
    of_genes[are_genes & (of_genes == 0)] = _number(b"gene", names)
    # A file that calls everything an mRNA, but gives some of them a CDS, is a converter's.
    unnamed = (own == 0) & (of_genes == 0)
    if not (has_cds.any() and unnamed.all()):
        own[unnamed & ~has_cds & keyed.has(np.flatnonzero(features.is_mrna))[keys]] = _number(b"mRNA", names)
    return names.texts(own), names.texts(of_genes), names.texts(symbols)


def _where(words: Texts, test: Callable[[bytes], object]) -> Bools:
    return for_each_word(words, lambda word: bool(test(word))) > 0


def _number(word: bytes, names: Names) -> int:
    return int(names.add(Texts.of([word]))[0])
