"""One sequence under the names of several databases: `1` and `chr1`, `MT` and `chrM`, `Pt` and `ChrC`."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from lncsift._util.arrays import Bools, Ints
from lncsift.annotation.lines import shown
from lncsift.annotation.reading import Annotation, warn
from lncsift.columns.names import Names
from lncsift.columns.texts import Texts, stack

EXAMPLE_NAMES = 3

_PREFIX = re.compile(rb"(chr(om(osome)?)?[_.-]?|ch(?=\d))?(0+(?=\d))?")
# UCSC writes GL000195.1 as chrUn_GL000195v1, and KI270706.1 as chr1_KI270706v1_random.
_UCSC_SCAFFOLD = re.compile(rb"[a-z\d]+_([a-z_]+\d+)v(\d+)(?:_random|_alt|_fix)?")
_ORGANELLES = {
    b"mitochondrion": re.compile(rb"m|mt(dna)?|(.*_)?mito(chondri(on|a|al))?(_.*)?"),
    b"plastid": re.compile(rb"c|cp(dna)?|pt|pltd|(.*_)?(chloroplast|plastid)(_.*)?"),
}


def is_organelle(name: bytes) -> bool:
    return _as_organelle(name) in _ORGANELLES


def on_organelles(contigs: Texts) -> Bools:
    """Where chromosomes go by letters, as in some yeasts, C and M are two of them."""
    distinct = Names()
    numbers, names = distinct.add(contigs), distinct.texts().tolist()
    letters = (b"c", b"m") if b"b" in map(_without_prefix, names) else ()
    return np.array([is_organelle(each) and _without_prefix(each) not in letters for each in names])[numbers]


def rows_among(contigs: Texts, names: Texts) -> Ints:
    """The row in `names` of each contig, under its own name or another usual one, or -1."""
    known = Names()
    numbers = known.add(names)
    by_number = np.full(len(known), -1)
    by_number[numbers] = np.arange(len(names))
    by_number[0] = -1
    rows = by_number[known.find(contigs)]
    # Some yeasts have chromosomes C and M besides their organelles, so the plainer match comes first.
    for spelling in (_without_prefix, _as_organelle):
        if not len(lost := np.flatnonzero((rows < 0) & contigs.filled)):
            break
        free = np.flatnonzero(~np.isin(numbers, numbers[rows[rows >= 0]]))
        free = free[np.unique(numbers[free], return_index=True)[1]]
        ours, theirs = ([*map(spelling, each.tolist())] for each in (contigs.take(lost), names.take(free)))
        ours_counted, theirs_counted = Counter(ours), Counter(theirs)
        found = dict(zip(theirs, free.tolist(), strict=True))
        rows[lost] = [found[each] if ours_counted[each] == theirs_counted[each] == 1 else -1 for each in ours]
    return rows


def respelled(reference: Annotation, names: Texts) -> Annotation:
    """With each contig as `names` spells it, where they have it."""
    rows = rows_among(reference.contigs, names)
    own = np.arange(len(rows))
    contigs = stack(reference.contigs, names.take(rows[rows >= 0]))
    contigs = contigs.take(np.where(rows < 0, own, len(rows) + np.cumsum(rows >= 0) - 1))
    transcripts = replace(reference.transcripts, contigs=contigs.take(reference.transcripts.contig_numbers))
    return replace(reference, transcripts=transcripts, contigs=contigs, written_contigs=contigs)


def renamed_like(reference: Annotation, names: Texts) -> Annotation:
    """`respelled`, with warnings about the contigs that were renamed and those whose genes filter nothing."""
    renamed, used = respelled(reference, names), np.unique(reference.transcripts.contig_numbers)
    before, after, known = reference.contigs.take(used), renamed.contigs.take(used), Names()
    known.add(names)
    numbers, found = known.find(after), []
    if len(changed := np.flatnonzero(known.find(before) != numbers)):
        found.append(
            f"{len(changed):,} of its contigs are read under the names that the other files give them: "
            f"{examples(before.take(changed))} as {examples(after.take(changed))}"
        )
    # Where every name has genes, the rest are only patches, or chromosomes that the user left out.
    if not numbers.all() and np.count_nonzero(numbers) < len(known) - 1:
        lost = after.take(numbers == 0)
        found.append(
            f"{len(lost):,} of its contigs with genes match no contig of the other files, so those genes "
            f"are not used: {examples(lost)}. Rename any that is there under another name"
        )
    return replace(
        renamed, warnings=(*reference.warnings, *(warn(f"{reference.name}: {each}") for each in found))
    )


def examples(contigs: Texts) -> str:
    """The first few distinct names, for a message."""
    names = Names.of(contigs)
    return ", ".join(map(shown, names.texts().take(slice(1, EXAMPLE_NAMES + 1)).tolist()))


def _without_prefix(name: bytes) -> bytes:
    plain = _PREFIX.sub(b"", name[:100].lower(), count=1) + name[100:]
    scaffold = _UCSC_SCAFFOLD.fullmatch(plain) if len(plain) < 100 else None
    return b"%b.%b" % scaffold.groups() if scaffold else plain


def _as_organelle(name: bytes) -> bytes:
    plain = _without_prefix(name)
    return next((word for word, pattern in _ORGANELLES.items() if pattern.fullmatch(plain[:100])), plain)
