"""Gather features into transcripts, in the order in which each first appears.

A transcript's lines may be anywhere in the file. Each rule here is applied to all transcripts at once.
"""

from dataclasses import replace

import numpy as np

from lncsift._util.arrays import Bools, Bytes, Ints, offsets_of, ranges, run_starts
from lncsift.annotation.abundances import Unit
from lncsift.annotation.descriptions import describe_transcripts, promote_childless_genes
from lncsift.annotation.exons import Exons, find_exons
from lncsift.annotation.features import INNER, Collector, Features, Part
from lncsift.annotation.keyed import Keyed, pick
from lncsift.annotation.transcripts import MIN_INTRON, MINUS, Remark, Transcripts
from lncsift.columns.abridged import Abridged, Numbered
from lncsift.columns.intervals import (
    MAX_SETS,
    coordinates_of,
    encloses,
    enclosing,
    gaps_before,
    places,
    sets_of,
)
from lncsift.columns.names import Names
from lncsift.columns.texts import Texts
from lncsift.errors import InputError
from lncsift.sequences.fasta import Defect


def group(collector: Collector) -> tuple[Transcripts, Unit | None, list[str]]:
    """The transcripts, the unit of their abundances, and warnings about what could not be used."""
    features, names = collector.features(), collector.names
    if len(names) >= MAX_SETS // 2:
        raise InputError(f"{collector.name}: there are over {MAX_SETS // 2:,} ids")
    keyed = Keyed(features, len(names))
    alignments = _settle_roles(keyed, collector.has_thin_bed)
    if not collector.wanted.spans and not _says_where_exons_are(keyed):
        raise InputError(f"{collector.name}: {_why_no_exons(collector)}")
    _unroll_circles(keyed, collector.circles)
    _part_proteins(keyed)
    # TAIR names a protein as a second parent of each CDS.
    wanted = keyed.has(keyed.rows(Part.EXON, *INNER, Part.TRANSCRIPT)) & ~keyed.has(keyed.rows(Part.PROTEIN))
    are_genes = promote_childless_genes(keyed, wanted, names)
    wanted |= are_genes
    if not wanted.any():
        raise InputError(f"{collector.name}: no line describes a transcript, only proteins or other features")
    exons = find_exons(keyed, wanted)
    naming_rows = np.where(
        keyed.own_rows >= 0, keyed.own_rows, keyed.first(keyed.rows(Part.EXON), keyed.rows(*INNER))
    )
    ids, genes = keyed.names(naming_rows), _genes(keyed, naming_rows)

    keys = np.flatnonzero(wanted)
    same_text = Names()
    gene_numbers, id_numbers = np.zeros((2, keyed.keys), np.int64)
    gene_numbers[keys], id_numbers[keys] = (
        same_text.add(names.texts(each[keys]), features.contig[naming_rows[keys]]) for each in (genes, ids)
    )
    wanted &= ~_pass_on_stray_cds(keyed, exons, gene_numbers)
    exons.defects[_are_phantoms(keyed, exons, gene_numbers, id_numbers)] = Defect.NO_EXONS
    exons.defects[_are_orphans(keyed) & (exons.defects == 0)] = Defect.NO_TRANSCRIPT
    wanted &= ~are_genes | (exons.defects == 0)

    keys = np.flatnonzero(wanted)
    firsts = keyed.first(np.flatnonzero(features.part < Part.INTRON))[keys]
    keys = keys[np.lexsort((firsts, features.line[firsts]))]
    counts = np.bincount(sets_of(exons.lows), minlength=keyed.keys)
    order = ranges(offsets_of(counts)[keys], counts[keys])
    contigs = features.contig[naming_rows[keys]].astype(np.int64)
    cds_starts, cds_ends, cds_phases, stops = _cds(keyed, exons.strands)
    transcripts = Transcripts(
        ids=names.texts(ids[keys]),
        gene_ids=names.texts(genes[keys]),
        contigs=collector.contigs.texts(contigs),
        contig_numbers=contigs,
        strands=exons.strands[keys],
        exon_counts=counts[keys],
        exon_starts=coordinates_of(exons.lows[order]),
        exon_ends=coordinates_of(exons.highs[order]),
        cds_starts=cds_starts[keys],
        cds_ends=cds_ends[keys],
        cds_phases=cds_phases[keys],
        defects=exons.defects[keys],
        remarks=np.where(exons.defects[keys] == Defect.NO_EXONS, np.uint8(0), exons.remarks[keys]),
    )
    if collector.wanted.biotypes:
        own, of_genes, symbols = describe_transcripts(
            keyed, keys, transcripts.has_cds, are_genes[keys], names
        )
        transcripts = replace(
            transcripts, biotypes=own, gene_biotypes=of_genes, gene_names=symbols, has_stop_codon=stops[keys]
        )
    unit = None
    if collector.wanted.abundances:
        coverages, abundances, unit = collector.abundances.of(keys, keyed.keys)
        transcripts = replace(transcripts, coverages=coverages, abundances=abundances)
    if collector.wanted.attributes:
        transcripts = _with_attributes(transcripts, features, collector, naming_rows[keys], exons.rows[order])
    warnings = []
    if alignments:
        warnings.append(f"its alignments ({alignments:,}) are left out, since it also holds gene models")
    if len(bad_rows := exons.bad_rows[keys][exons.bad_rows[keys] >= 0]):
        warnings.append(
            f"a faulty start, end, strand or BED block makes {len(bad_rows):,} of {len(keys):,} "
            f"transcripts invalid. The first is on line {features.line[bad_rows].min()}"
        )
    return transcripts, unit, warnings


def _says_where_exons_are(keyed: Keyed) -> bool:
    """Exon lines do, and so do transcripts that take a line for each exon, as GFF3 allows."""
    features = keyed.features
    if (features.part <= Part.CODON).any():
        return True
    own = keyed.rows(Part.TRANSCRIPT)
    return bool(4 * keyed.differs(own[features.is_gff3[own]], features.start).sum() > keyed.has(own).sum())


def _why_no_exons(collector: Collector) -> str:
    if collector.unnamed.count:
        return (
            f"line {collector.unnamed.first_number} names no transcript, and nor does any other exon or CDS. "
            "They need transcript_id (GTF) or Parent (GFF3)"
        )
    return "there are no exon lines, so no transcript can be spliced"


def _settle_roles(keyed: Keyed, has_thin_bed: bool) -> int:
    """Decide on the features whose meaning depends on the rest. Returns how many alignments are left out."""
    features, part = keyed.features, keyed.features.part
    # Many tools draw a transcript without a CDS thick from end to end. Such a stretch is loose.
    thick = keyed.rows(Part.THICK)
    part[thick[has_thin_bed | ~features.is_loose[thick]]] = Part.CDS
    # WormBase gives the coding stretch of an exon beside the exon itself.
    if len(coding := keyed.rows(Part.CODING_EXON)):
        part[coding[enclosing(*keyed.bounds(coding), *keyed.bounds(keyed.rows(Part.EXON))) < 0]] = Part.EXON
    # Beside gene models, as in the files of RefSeq and MAKER, alignments are only their evidence.
    matches, blocks = keyed.rows(Part.MATCH), keyed.rows(Part.MATCH_BLOCK)
    aligned = np.concatenate([matches, blocks])
    has_models = ((part <= Part.CODON) & ~keyed.bad).any()
    part[matches] = Part.OTHER
    if not has_models:
        part[blocks] = part[keyed.among(matches, ~keyed.has(blocks))] = Part.EXON
        targets = keyed.most(aligned, features.parent[aligned])[features.key[aligned]]
        features.name[aligned] = np.where(targets > 0, targets, features.name[aligned])
        features.is_loose[aligned] = False
    features.parent[aligned] = 0
    return int(np.count_nonzero(keyed.has(aligned))) if has_models else 0


def _unroll_circles(keyed: Keyed, circles: dict[int, int]) -> None:
    """Move the features that follow the origin to past the contig's end, where GFF3 says they belong."""
    if not circles:
        return
    features = keyed.features
    lengths = np.zeros(max(int(features.contig.max()), *circles) + 1, np.int64)
    lengths[list(circles)] = list(circles.values())
    rows = np.flatnonzero((lengths[features.contig] > 0) & (features.part <= Part.TRANSCRIPT) & ~keyed.bad)
    rows = rows[np.argsort(keyed.bounds(rows)[0])]
    length = lengths[features.contig[rows]]
    crossing = rows[(features.end[rows] > length) & (features.part[rows] == Part.TRANSCRIPT)]
    turns = keyed.least(crossing, features.start[crossing])
    # With no line that crosses, one that reaches the end and one at the start meet at the origin.
    whole = (features.start[rows] == 1) & (features.end[rows] == length)
    meeting = keyed.has(rows[features.start[rows] == 1]) & keyed.has(rows[features.end[rows] == length])
    joined = keyed.among(rows, meeting & ~keyed.has(rows[whole]) & (turns < 0))
    gaps = np.where(run_starts(features.key[joined]), 0, gaps_before(*keyed.bounds(joined)).clip(0))
    widest = joined[(gaps > 0) & (gaps == keyed.most(joined, gaps)[features.key[joined]])]
    turns = np.maximum(turns, keyed.most(widest, features.start[widest]))
    shifts = length * (features.end[rows] < turns[features.key[rows]])
    features.start[rows] += shifts
    features.end[rows] += shifts


def _part_proteins(keyed: Keyed) -> None:
    """A gene with CDSs and no transcript may hold several proteins. Each becomes one of its transcripts."""
    features = keyed.features
    if not features.protein.any():
        return
    inner = keyed.among(keyed.rows(*INNER), ~keyed.has(keyed.rows(Part.EXON, Part.TRANSCRIPT, Part.PROTEIN)))
    named = inner[features.protein[inner] > 0]
    several = keyed.differs(named, features.protein) & ~keyed.has(inner[features.protein[inner] == 0])
    cds = keyed.among(keyed.rows(Part.CDS), several)
    cds = cds[np.argsort(keyed.bounds(cds)[0])]
    # Many tools give each piece of one CDS its own id. Such pieces do not overlap, and no two share an id.
    are_apart = (gaps_before(*keyed.bounds(cds)) <= -MIN_INTRON) | ~features.is_gff3[cds]
    are_apart |= np.bincount(features.protein[cds])[features.protein[cds]] > 1
    rows = keyed.among(inner, keyed.has(cds[are_apart]))
    features.parent[rows] = np.where(features.is_gff3[rows], features.key[rows], features.parent[rows])
    features.key[rows], features.name[rows], features.is_loose[rows] = features.protein[rows], 0, True


def _genes(keyed: Keyed, naming_rows: Ints) -> Ints:
    features = keyed.features
    own, parents = pick(features.gene, naming_rows), pick(features.parent, naming_rows)
    of_parents = np.where(keyed.own_rows[parents] >= 0, keyed.names(keyed.own_rows[parents]), parents)
    of_any = pick(
        features.gene, keyed.first(np.flatnonzero((features.gene > 0) & (features.part < Part.INTRON)))
    )
    return np.select([own > 0, parents > 0, of_any > 0], [own, of_parents, of_any], keyed.names(naming_rows))


def _pass_on_stray_cds(keyed: Keyed, exons: Exons, genes: Ints) -> Bools:
    """Find the CDSs that name no transcript, or only a gene, but lie in one. That transcript gets them."""
    features = keyed.features
    is_real = keyed.has(keyed.rows(Part.EXON, Part.TRANSCRIPT))
    inner = keyed.among(keyed.rows(*INNER), (exons.remarks & Remark.FROM_CDS.value > 0) & ~is_real)
    named = keyed.has(inner[~features.is_loose[inner]])
    absorbed = np.zeros(keyed.keys, np.bool_)
    if not len(inner):
        return absorbed
    keys = sets_of(exons.lows)
    # One that names a gene must lie in a transcript of that gene, and the others in any on their strand.
    for strays, by_gene in ((keyed.own_rows >= 0, True), ((keyed.own_rows < 0) & ~named, False)):
        rows = np.flatnonzero((strays & ~is_real)[keys])
        if not len(rows):
            continue
        hosts = np.flatnonzero(is_real[keys])
        sets = 2 * (genes[keys] if by_gene else features.contig[exons.rows]) + (exons.strands[keys] == MINUS)
        lows, highs = places(sets, coordinates_of(exons.lows)), places(sets, coordinates_of(exons.highs))
        found = enclosing(lows[rows], highs[rows], lows[hosts], highs[hosts])
        # A spliced CDS is better than the unspliced transcript line around it.
        is_bare = np.append(exons.remarks[keys[hosts]] & Remark.ONE_EXON.value > 0, False)[found]
        found[is_bare & (keyed.count(exons.rows)[keys[rows]] > 1)] = -1
        inside = keyed.has(exons.rows[rows]) & ~keyed.has(exons.rows[rows[found < 0]])
        new_keys = np.zeros(keyed.keys, np.int64)
        new_keys[keys[rows[found >= 0]]] = keys[hosts[found[found >= 0]]]
        cds = keyed.rows(Part.CDS)
        moved = keyed.among(cds, inside & ~keyed.has(cds)[new_keys])
        # As `THICK`, they count for the CDS alone, and not for the order of the transcripts.
        features.key[moved], features.part[moved] = new_keys[features.key[moved]], Part.THICK
        features.is_loose[moved] = False
        absorbed |= inside
    return absorbed


def _are_phantoms(keyed: Keyed, exons: Exons, genes: Ints, ids: Ints) -> Bools:
    """Transcript lines with no children, which only repeat a transcript that has them or span its intron."""
    bare: Bools = (exons.remarks & Remark.ONE_EXON.value > 0) & (exons.defects == 0)
    if not bare.any():
        return bare
    keys, starts, ends = sets_of(exons.lows), coordinates_of(exons.lows), coordinates_of(exons.highs)
    rows, firsts = np.flatnonzero(bare[keys]), run_starts(keys)
    after = np.flatnonzero(~firsts & (gaps_before(exons.lows, exons.highs) >= MIN_INTRON))
    introns = places(genes[keys[after]], ends[after - 1]), places(genes[keys[after]], starts[after])
    found = np.zeros(len(rows), np.bool_)
    for relatives in (genes[keys[rows]], ids[keys[rows]]):
        found |= encloses(places(relatives, starts[rows]), places(relatives, ends[rows]), *introns)

    def spans(exon_rows: Ints, sets: Ints) -> list[tuple[int, ...]]:
        last = keyed.most(exons.rows, ends)[keys[exon_rows]]
        columns = sets[exon_rows], exons.strands[keys[exon_rows]], starts[exon_rows], last
        return list(zip(*(column.tolist() for column in columns), strict=True))

    others = np.flatnonzero(firsts & ~bare[keys] & np.isin(starts, starts[rows]))
    spliced = others[keyed.count(exons.rows)[keys[others]] > 1]
    for twins, sets in ((others, genes[keys]), (spliced, keyed.features.contig[exons.rows].astype(np.int64))):
        known = set(spans(twins, sets))
        found |= np.array([span in known for span in spans(rows, sets)], np.bool_)
    return keyed.has(exons.rows[rows[found]])


def _are_orphans(keyed: Keyed) -> Bools:
    """GFF3 exons with an id but no parent. Those of one id on consecutive lines do make a transcript."""
    features = keyed.features
    exons = keyed.rows(Part.EXON)
    loose = exons[features.is_loose[exons] & features.is_gff3[exons]]
    # A further parent is loose too, but it follows another row of the same line.
    loose = loose[run_starts(features.line)[loose]]
    return (
        keyed.has(loose) & (keyed.own_rows < 0) & ~(keyed.are_consecutive(loose) & (keyed.count(loose) > 1))
    )


def _cds(keyed: Keyed, strands: Bytes) -> tuple[Ints, Ints, Bytes, Bools]:
    """Each key's outer bounds and phase, and whether a stop codon's line ends them."""
    features = keyed.features
    rows = keyed.rows(Part.CDS, Part.THICK)
    rows = rows[~keyed.bad[rows] & ((features.part[rows] == Part.CDS) | ~features.is_loose[rows])]
    starts, ends = keyed.least(rows, features.start[rows]), keyed.most(rows, features.end[rows])
    keys = features.key[rows]
    leading = np.where(
        strands[keys] == MINUS, features.end[rows] == ends[keys], features.start[rows] == starts[keys]
    )
    phases = pick(features.phase, keyed.first(rows[leading])) - np.uint8(ord("0"))
    codons = keyed.among(keyed.rows(Part.CODON), ends > 0)
    codons = codons[~keyed.bad[codons]]
    lowest, highest = keyed.least(codons, features.start[codons]), keyed.most(codons, features.end[codons])
    minus = strands == MINUS
    stops = keyed.has(codons) & np.where(minus, lowest <= starts, highest >= ends)
    starts, ends = np.where(stops & minus, lowest, starts), np.where(stops & ~minus, highest, ends)
    return starts.clip(0), ends.clip(0), np.where(phases <= 2, phases, 0).astype(np.uint8), stops


def _with_attributes(
    transcripts: Transcripts, features: Features, collector: Collector, naming_rows: Ints, exons: Ints
) -> Transcripts:
    names, stored = collector.names, collector.stored()
    starts, sizes = features.attributes_start, features.attributes_size
    is_exon = features.part[exons] == Part.EXON
    has_line = (features.part[naming_rows] == Part.TRANSCRIPT) | (features.part[naming_rows] == Part.OTHER)
    return replace(
        transcripts,
        sources=names.texts(features.source[naming_rows]),
        scores=names.texts(features.score[naming_rows]),
        attributes=Texts(stored, starts[naming_rows], starts[naming_rows] + sizes[naming_rows] * has_line),
        exon_sources=Numbered(names.texts(), features.source.take(exons)),
        exon_scores=Numbered(names.texts(), features.score.take(exons) * is_exon),
        exon_attributes=Abridged(stored, starts.take(exons), sizes.take(exons) * is_exon),
    )
