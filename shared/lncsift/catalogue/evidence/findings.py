"""What the evidence says of a catalogue: its flags, its columns and its files."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lncsift._util.arrays import Bools, Doubles, Ints
from lncsift._util.progress import Progress
from lncsift.annotation.kinds import Kind
from lncsift.catalogue.entries import Catalogue
from lncsift.catalogue.evidence import statistics
from lncsift.catalogue.evidence.coexpression import Pairs, best_pairs
from lncsift.catalogue.evidence.expression import DECIMALS, Expression
from lncsift.catalogue.evidence.profiles import Profiles
from lncsift.catalogue.evidence.weighing import Weighed
from lncsift.catalogue.kept_genes import KeptGenes
from lncsift.columns.cells import Choices, Numbers, Values, join_rows, users_text
from lncsift.columns.texts import Texts, concatenate, stack
from lncsift.results import outputs
from lncsift.results.formats.table import batched_table


@dataclass(frozen=True)
class Findings:
    weighed: Weighed
    catalogue: Catalogue
    """With the flags of `weighed`."""
    genes: KeptGenes
    progress: Progress
    threads: int

    @cached_property
    def expressed(self) -> "Expressed | None":
        given = self.weighed.given
        return Expressed(self, given.expression, given.conditions or []) if given.expression else None

    def transcript_columns(self, rows: Ints) -> dict[str, Values]:
        """The last of `catalogue.tsv`, and `samples` if the evidence counts those."""
        columns = dict[str, Values]()
        if self.expressed:
            columns |= self._samples(self.expressed.expression.stand_ins[rows])
            columns |= _profile_columns(self.expressed.of_transcripts, rows)
        return columns | self._sequence_columns(rows)

    def gene_columns(self, rows: Ints) -> dict[str, Values]:
        """Likewise for `lncrna_genes.tsv`. A gene's sequence is that of its main transcript."""
        columns = dict[str, Values]()
        if self.expressed:
            columns |= self._samples(self.expressed.lncrnas[rows])
            columns |= _profile_columns(self.expressed.of_lncrnas, rows)
            columns["partner_p_adjusted"] = _probabilities(self.expressed.partner_p[rows])
        return columns | self._sequence_columns(self.genes.mains[rows])

    def files(self) -> dict[str, Iterable[bytes]]:
        if not self.expressed:
            return {}
        return {
            outputs.EXPRESSION: _tpm_table(self.expressed.expression),
            outputs.COEXPRESSION: self.expressed.pairs_table(),
        }

    def _samples(self, rows: Ints) -> dict[str, Values]:
        seen_in = self.weighed.seen_in
        return {} if seen_in is None else {"samples": _decimals(seen_in[rows], 0)}

    def _sequence_columns(self, rows: Ints) -> dict[str, Values]:
        columns, hits, shares = dict[str, Values](), self.weighed.hits, self.weighed.repeat_shares
        if hits:
            places = self.weighed.hit_places[rows]
            columns["protein_hit"] = users_text(hits.proteins.take_any(places))
            columns["protein_bits"] = _decimals(np.append(hits.bits, np.nan)[places], 1)
        return columns | {
            "repeat_share": _decimals(np.full(len(rows), np.nan) if shares is None else shares[rows], 3)
        }


@dataclass(frozen=True)
class Expressed:
    """Rows are those of `Subjects`."""

    findings: Findings
    expression: Expression
    conditions: list[str | None]

    @cached_property
    def lncrnas(self) -> Ints:
        """The kept genes, in their order."""
        return self.expression.subjects.gene_rows[self.findings.genes.mains]

    @cached_property
    def coding(self) -> tuple[Ints, Ints]:
        """The coding genes, and for each a row of the catalogue's `neighbours`."""
        rows = np.flatnonzero(self.findings.catalogue.neighbours.kinds == Kind.CODING)
        rows = rows[~np.isin(self._neighbours[rows], self.lncrnas)]
        # By id, so that of two equally good genes, the reference's order does not choose one.
        ids = np.array(self.findings.catalogue.neighbours.transcripts.gene_ids.take(rows).tolist(), object)
        rows = rows[np.unique(ids, return_index=True)[1]]
        return self._neighbours[rows], rows

    @cached_property
    def _neighbours(self) -> Ints:
        return self.expression.subjects.by_gene_id.find(
            self.findings.catalogue.neighbours.transcripts.gene_ids
        )

    @cached_property
    def _partners(self) -> Ints:
        """Of each of the study's transcripts."""
        subjects, partners = (
            self.expression.subjects,
            np.append(self._neighbours, -1)[self.findings.catalogue.partners],
        )
        return np.where(partners == subjects.gene_rows[: subjects.assembled], -1, partners)

    @cached_property
    def of_transcripts(self) -> Profiles:
        return Profiles.of(self.expression, self.conditions, self.expression.stand_ins, self._partners)

    @cached_property
    def of_lncrnas(self) -> Profiles:
        return Profiles.of(
            self.expression, self.conditions, self.lncrnas, self._partners[self.findings.genes.mains]
        )

    @cached_property
    def of_coding(self) -> Profiles:
        return Profiles.of(self.expression, self.conditions, self.coding[0], np.full(len(self.coding[0]), -1))

    @cached_property
    def partner_p(self) -> Doubles:
        """Adjusted over the kept genes."""
        found = self.of_lncrnas
        return statistics.adjusted(
            statistics.p_values(np.where(found.testable, found.partner_rho, np.nan), found.testable)
        )

    @cached_property
    def everywhere(self) -> Bools:
        """Whether every sample measured each row."""
        return np.asarray(self.expression.samples_with() == len(self.expression.measures))

    @cached_property
    def pairs(self) -> Pairs:
        """Its rows are places in `lncrnas` and in `coding`."""
        enough = len(self.expression.measures) >= statistics.MIN_SAMPLES
        ones, others = (
            np.flatnonzero(self.everywhere[each] & enough) for each in (self.lncrnas, self.coding[0])
        )
        tables = self.expression.table(self.lncrnas[ones]), self.expression.table(self.coding[0][others])
        found = best_pairs(*tables, self.findings.progress, self.findings.threads)
        return replace(found, lncrnas=ones[found.lncrnas], genes=others[found.genes])

    def pairs_table(self) -> Iterator[bytes]:
        catalogue, pairs = self.findings.catalogue, self.pairs

        def columns(rows: Ints) -> dict[str, Values]:
            mains, genes = self.findings.genes.mains[pairs.lncrnas[rows]], pairs.genes[rows]
            return {
                "gene_id": users_text(catalogue.study.merged_gene_ids.take(mains)),
                "coding_gene": users_text(
                    catalogue.neighbours.transcripts.gene_ids.take(self.coding[1][genes])
                ),
                "coding_name": users_text(catalogue.neighbours.gene_names.take(self.coding[1][genes])),
                "rho": _decimals(pairs.rho[rows], DECIMALS),
                "p_value": _probabilities(pairs.p[rows]),
                "p_adjusted": _probabilities(pairs.adjusted_p[rows]),
                "is_partner": Choices(("false", "true"), self.coding[0][genes] == self._partners[mains]),
            }

        return batched_table(columns, len(pairs.rho))


def sample_columns(expression: Expression) -> list[str]:
    """The samples as `expression.tsv` heads them."""
    names = users_text(Texts.of(os.fsencode(" ".join(name.split())) for name in expression.measures))
    return list(map(os.fsdecode, names.tolist()))


def _tpm_table(expression: Expression) -> Iterator[bytes]:
    """Transcripts, and genes only where an input gave them whole. So a gene's rows sum to the gene."""
    subjects = expression.subjects
    names = sample_columns(expression)
    yield os.fsencode("\t".join(["id", "gene_id", *names]) + "\n")
    ids = stack(subjects.ids, concatenate(subjects.gene_ids))
    genes = np.append(subjects.genes, np.arange(len(subjects.gene_ids)))
    for rows in statistics.blocks(np.flatnonzero(expression.stated), len(names)):
        named = users_text(ids.take(rows)), users_text(subjects.gene_ids.take(genes[rows]))
        yield join_rows([*named, *(_decimals(each, DECIMALS) for each in expression.table(rows).T)])


def _profile_columns(profiles: Profiles, rows: Ints) -> dict[str, Values]:
    return {
        name: _decimals(getattr(profiles, name)[rows], DECIMALS) for name in ("max_tpm", "tau", "partner_rho")
    }


def _decimals(values: Doubles, decimals: int) -> Numbers:
    return Numbers(values, ~np.isnan(values), decimals)


def _probabilities(values: Doubles) -> Texts:
    return Texts.of(b"%.5g" % each for each in values.tolist()).only(~np.isnan(values))
