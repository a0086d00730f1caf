"""lncRNA_Mdeep's Table 1, Figure 2, Table 2 and Table 3."""

from collections.abc import Iterator

import numpy as np

from benchmarks.papers.figures import cells, mcnemar_cell, table
from benchmarks.papers.study import Scores, Study, exported, length_only, subsample
from lncsift._util.arrays import Floats
from lncsift.models.mdeep.fitting import fit
from lncsift.models.mdeep.settings import MdeepSettings

PER_CLASS = 3000
CNN_EPOCHS = 8
METRICS = ("Accuracy", "Sensitivity", "Specificity", "MCC")
FULL = "ofh+kmer+cnn"

# The paper's accuracies.
TABLE_1 = {
    "ofh": 95.74,
    "kmer": 96.53,
    "cnn": 95.82,
    "ofh+kmer": 95.97,
    "kmer+cnn": 98.36,
    "ofh+cnn": 97.60,
    "voting": 98.42,
    FULL: 98.73,
}
TABLE_2 = {"`mdeep`": 93.12, "CPC2": 77.98, "CPAT": 87.98}
TABLE_3 = {  # lncRNA_Mdeep, CPC2 and CPAT
    "mouse": "92.5 / 80.4 / 90.5",
    "arabidopsis": "95.7 / 93.4 / 91.4",
    "cow": "97.3 / 96.1 / 97.1",
    "celegans": "98.9 / 94.8 / 91.5",
    "chicken": "96.1 / 95.2 / 97.0",
    "fruitfly": "96.1 / 94.3 / 96.0",
    "zebrafish": "96.8 / 96.8 / 97.5",
    "wheat": "",
    "maize": "",
    "pombe": "",
}


def tables(study: Study) -> Iterator[str]:
    train = subsample(study.examples("human", "train"), PER_CLASS, PER_CLASS)
    valid, test = study.examples("human", "valid"), study.examples("human", "test")

    def trained(branches: str, k: int = 6, maxlen: int = 3000) -> Floats:
        def work_out() -> Scores:
            settings = {"branches": branches, "k": k, "maxlen": maxlen, "cnn_epochs": CNN_EPOCHS}
            setup = study.setup(train, valid, MdeepSettings.in_full(settings), phases=f"mdeep-{k}-{maxlen}")
            return {branches: exported("mdeep", fit(setup)).logits(test.transcripts)}

        return study.kept(f"mdeep-{branches}-{k}-{maxlen}", work_out)[branches]

    def compared(title: str, scores: Scores, reference: str, paper: dict[str, float]) -> str:
        rows = (
            [
                name,
                paper.get(name, ""),
                *cells(test, each, METRICS),
                mcnemar_cell(test, each, scores[reference]),
            ]
            for name, each in scores.items()
        )
        return table(title, ["Method", "Paper's accuracy", *METRICS, f"p against {reference}"], rows)

    by_length = length_only(train, test)
    votes = np.sum([trained(branch) >= 0 for branch in FULL.split("+")], axis=0, dtype=np.float32)
    architectures = {name: votes - 2 if name == "voting" else trained(name) for name in TABLE_1}
    yield compared("Table 1: branches and their fusion", architectures | by_length, FULL, TABLE_1)

    by_k = {f"k = {k}": trained("kmer", k=k) for k in (3, 4, 5, 6)}
    yield compared("Figure 2A: k", by_k, "k = 6", {"k = 6": TABLE_1["kmer"]})
    by_maxlen = {f"{maxlen:,} nt": trained("cnn", maxlen=maxlen) for maxlen in (1000, 2000, 3000)}
    yield compared("Figure 2B: maxlen", by_maxlen, "3,000 nt", {"3,000 nt": TABLE_1["cnn"]})

    yield compared("Table 2: human test files", _tools(study, "human") | by_length, "`mdeep`", TABLE_2)

    rows = []
    for name, paper in TABLE_3.items():
        species = study.examples(name, "test")
        scores = _tools(study, name) | length_only(train, species)
        rows.append([name, paper, *(cells(species, each, ["Accuracy"])[0] for each in scores.values())])
    yield table("Table 3: other species", ["Set", "Paper: Mdeep / CPC2 / CPAT", *scores], rows)


def _tools(study: Study, name: str) -> Scores:
    return study.shipped("mdeep", name) | study.peers(name) | study.shipped("fused", name)
