"""Transcripts as GTF. They and their exons keep their source, score and attributes.

In the files by label, the ORF of a call that codes takes the place of the input's own CDS and UTR lines.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lncsift._kernels.jit import kernel
from lncsift._util.arrays import Bools, Bytes, Floats, Ints
from lncsift._util.packing import Blob
from lncsift.annotation.transcripts import MINUS, PLUS, UNSTRANDED, Transcripts
from lncsift.calling.classified import Classified
from lncsift.calling.labels import LABELS, Label
from lncsift.columns.abridged import AnyTexts, in_full
from lncsift.columns.cells import Choices, numbers
from lncsift.columns.texts import Texts, byte_at, concatenate, find_bytes
from lncsift.orfs.choice import NO_START, NO_STOP
from lncsift.results.columns import PROBABILITY_DECIMALS
from lncsift.results.formats.gtf_text import DOT, Lines, joined_lines
from lncsift.results.outputs import GTF_FILES

_SPACE = ord(" ")


class Stretch(NamedTuple):
    """A feature of the transcripts that have it: half-open, from the 5' end of each spliced one."""

    kind: bytes
    present: Bools
    starts: Ints
    ends: Ints
    sources: Texts | None = None
    phases: Bytes | int = 0


def gtf_texts(classified: Classified) -> dict[str, Blob]:
    calls, has_cds = classified.calls, classified.has_cds
    transcripts = stranded_by_call(classified)
    orfs = orf_stretches(has_cds, *classified.orf_bounds, calls.orf_types)
    lines, owners = gtf_lines(transcripts, verdicts(calls.labels, calls.p_lncrna), orfs, calls.labels)
    counts = np.bincount(calls.labels[owners], minlength=len(Label))
    return dict(zip(GTF_FILES, lines.grouped(counts), strict=True))


def stranded_by_call(classified: Classified) -> Transcripts:
    assert classified.transcripts
    return on_coding_strand(classified.transcripts, classified.has_cds, classified.calls.reverse)


def on_coding_strand(transcripts: Transcripts, coding: Bools, reverse: Bools) -> Transcripts:
    """A CDS needs a strand, and the call has found it."""
    found = coding & (transcripts.strands == UNSTRANDED)
    strands = np.where(found, np.where(reverse, MINUS, PLUS), transcripts.strands)
    return replace(transcripts, strands=strands.astype(np.uint8))


def orf_stretches(present: Bools, starts: Ints, ends: Ints, orf_types: Bytes) -> list[Stretch]:
    has_start, has_stop = (present & (orf_types & lacking == 0) for lacking in (NO_START, NO_STOP))
    # In GTF, unlike GFF3, the CDS ends before the stop codon.
    return [
        Stretch(b"CDS", present, starts, ends - 3 * has_stop),
        Stretch(b"start_codon", has_start, starts, starts + 3),
        Stretch(b"stop_codon", has_stop, ends - 3, ends),
    ]


def cds_stretches(each: Transcripts) -> list[Stretch]:
    """An annotation's own."""
    starts, ends = each.cds_bounds
    assert each.has_stop_codon is not None
    return [
        Stretch(b"CDS", each.has_cds, starts, ends - 3 * each.has_stop_codon, each.sources, each.cds_phases),
        Stretch(b"stop_codon", each.has_stop_codon, ends - 3, ends, each.sources),
    ]


def gtf_lines(
    transcripts: Transcripts, added: Texts, stretches: Sequence[Stretch] = (), labels: Bytes | None = None
) -> tuple[Texts, Ints]:
    """Every line and its transcript, in order or by any `labels`. `added` are attributes of its own line."""
    groups = line_groups(transcripts, stretches, on_transcripts=added)
    owners = np.concatenate([each.owners for each in groups])
    order = np.argsort(owners, kind="stable")
    if labels is not None:
        order = order[np.argsort(labels[owners[order]], kind="stable")]
    return joined_lines(groups, order), owners[order]


def line_groups(
    each: Transcripts,
    stretches: Sequence[Stretch],
    *,
    on_transcripts: Texts,
    on_exons: Texts | None = None,
    on_stretches: Texts | None = None,
) -> list[Lines]:
    """The keywords give further attributes: `on_exons` for each exon, and the others for each transcript."""
    ids = concatenate(attribute("gene_id", each.gene_ids), attribute("transcript_id", each.ids))

    def lines(
        kind: bytes,
        owners: Ints,
        bounds: tuple[Ints, Ints],
        given: tuple[AnyTexts | None, ...],
        added: Texts | None,
        phases: Bytes | None = None,
    ) -> Lines:
        """`given` are the sources, the scores and the attributes."""
        none, phases = (
            Texts.repeated(b"", len(owners)),
            np.full(len(owners), DOT, np.uint8) if phases is None else phases,
        )
        sources, scores, attributes = (None if texts is None else in_full(texts) for texts in given)
        return Lines(
            *(kind, owners, *bounds, each.strands.take(owners), phases, each.contigs.take(owners)),
            *(sources or Texts.repeated(b"lncsift", len(owners)), scores or none, ids.take(owners)),
            *(attributes or none, added or none),
        )

    owners, of_exons = each.exon_owners, (each.exon_sources, each.exon_scores, each.exon_attributes)
    own = each.sources, each.scores, each.attributes
    groups = [
        lines(b"transcript", np.arange(len(each)), (each.starts, each.ends), own, on_transcripts),
        lines(b"exon", owners, (each.exon_starts, each.exon_ends), of_exons, on_exons),
    ]
    for kind, present, firsts, lasts, sources, phases in stretches:
        exons, starts, ends, passed = each.on_genome(firsts, np.where(present, lasts, firsts))
        rows = owners.take(exons)
        frames = ((np.broadcast_to(phases, len(each))[rows] - passed) % 3 + ord("0")).astype(np.uint8)
        given = sources and sources.take(rows), None, None
        groups.append(
            lines(kind, rows, (starts, ends), given, on_stretches and on_stretches.take(rows), frames)
        )
    return groups


def verdicts(labels: Bytes, p_lncrna: Floats) -> Texts:
    chances = numbers(p_lncrna, labels != Label.INVALID, PROBABILITY_DECIMALS)
    return concatenate(
        attribute("lncsift_label", Choices(LABELS, labels).cells()),
        attribute("p_lncrna", chances).only(chances.filled),
    )


def attribute(tag: str, values: Texts) -> Texts:
    quoted = concatenate(b'%b "' % tag.encode(), values, b'"; ')
    if np.count_nonzero(quoted.pool == ord('"')) == 2 * len(values):
        return quoted
    return attribute(tag, Texts.of(text.replace(b'"', b"%22") for text in values.tolist()))


def has_attribute(attributes: Texts, tag: str) -> Bools:
    found = np.zeros(len(attributes), np.bool_)
    _find_tag(
        attributes.pool, attributes.starts, attributes.ends, Texts.of([f'{tag} "'.encode()]).pool, found
    )
    return found


@kernel
def _find_tag(pool: Bytes, starts: Ints, ends: Ints, tag: Bytes, found: Bools) -> None:
    for row in range(len(starts)):
        at = find_bytes(pool, starts[row], ends[row], tag)
        while at > starts[row] and byte_at(pool, at - 1) != _SPACE:
            at = find_bytes(pool, at + 1, ends[row], tag)
        found[row] = at >= 0
