"""Which new genes count as pieces of others. Each case has a twin that differs in one thing and is kept."""

import numpy as np
import pytest

from lncsift.annotation.genome import Genome
from lncsift.annotation.reference import read_reference
from lncsift.calling.labels import Label
from lncsift.catalogue.assembly import read_assembly
from lncsift.catalogue.calls import CALL
from lncsift.catalogue.entries import make_catalogue
from lncsift.catalogue.study import merge_study
from lncsift.options import FLAGS, Options
from tests.unit.toys import source

HOST = [(1001, 1500), (4001, 4500)]


def gtf(name, exons, strand="+", tags="", contig="x"):
    spans = [("transcript", exons[0][0], exons[-1][1]), *(("exon", *each) for each in exons)]
    ids = f'gene_id "{name}"; transcript_id "{name}"; {tags}'
    return "".join(
        f"{contig}\t.\t{kind}\t{start}\t{end}\t.\t{strand}\t.\t{ids}\n" for kind, start, end in spans
    )


def reason(
    exons, *, strand="+", level=1, samples=4, gap=900, known=True, tag="TPM", contig="x", p=0.99, **options
):
    """Of a lncRNA call near `HOST`, which codes and has a level of 100 in all four samples."""
    others = [[(20_000 + n * (gap + 100), 20_099 + n * (gap + 100))] for n in range(30)]
    genes = "".join(
        gtf(f"r{n}", each, tags='gene_biotype "protein_coding";')
        for n, each in enumerate(others + [HOST] * known)
    )
    host, ours = (f'{tag} "{each}";' if tag else "" for each in (100, level))
    texts = [
        gtf("host", HOST, tags=host) + gtf("ours", exons, strand, ours, contig) * (n < samples)
        for n in range(4)
    ]
    assemblies = [read_assembly(f"s{n}", source(text), alone=False) for n, text in enumerate(texts)]
    chosen = Options(skip_checks=True, **options)
    with Genome(source("".join(f">{name}\n{'A' * 400_000}\n" for name in {"x", contig}))) as genome:
        study = merge_study(assemblies, 4, genome, lambda: read_reference(source(genes), 1), chosen).study()
    row, calls = study.samples[0].rows[1], np.zeros(2, CALL)
    calls["label"] = Label.CODING
    calls[["label", "p_lncrna", "confident"]][row] = Label.LNCRNA, p, p > 0.9
    return [*FLAGS, "kept"][make_catalogue(study, calls, chosen).reasons[row]]


IN_INTRON, JUST_PAST, FAR_PAST, BEFORE = [(2000, 2600)], [(4700, 5300)], [(8000, 8600)], [(300, 900)]


@pytest.mark.parametrize(
    ("exons", "piece", "twin"),
    [
        (IN_INTRON, {}, {"strand": "-"}),
        (IN_INTRON, {"strand": "."}, {"strand": ".", "level": 150}),
        (IN_INTRON, {"tag": "cov"}, {"tag": "cov", "level": 150}),
        (IN_INTRON, {"tag": None}, {"tag": None, "strand": "-"}),
        (JUST_PAST, {"level": 45}, {"level": 55}),
        (JUST_PAST, {}, {"gap": 300}),
        (FAR_PAST, {"samples": 1}, {"samples": 2}),
        (FAR_PAST, {"gap": 12_000}, {}),
        (BEFORE, {"known": False}, {}),
        ([(1100, 1450)], {"strand": "-", "level": 4}, {"strand": "-", "level": 6}),
        ([(15_000, 15_250)], {"gap": 6000}, {}),
        ([(15_000, 15_600)], {"contig": "chrM"}, {"contig": "chr1"}),
    ],
)
def test_a_piece_is_dropped_and_its_twin_is_kept(exons, piece, twin):
    assert (reason(exons, **piece), reason(exons, **twin)) == ("gene_fragment", "kept")


def test_a_spliced_gene_in_an_intron_is_its_own():
    assert reason([(2000, 2300), (2600, 2900)]) == "kept"


def test_a_doubtful_call_drops_by_default_only_near_the_cut():
    found = [
        reason(BEFORE, **each)
        for each in (
            {"p": 0.69},
            {"p": 0.71},
            {"p": 0.69, "keep": "doubtful"},
            {"p": 0.71, "drop": "doubtful"},
        )
    ]
    assert found == ["doubtful", "kept", "kept", "doubtful"]
