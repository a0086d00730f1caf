"""PlncRNA-HDeep's six baselines, with scikit-learn's defaults, on 88 of its 90 features.

The two that need RNA folding are left out.
"""

import re

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from benchmarks.papers.study import SEED, Scores
from lncsift._util.arrays import Floats
from lncsift.features.kmers import kmer_frequencies
from lncsift.models.fitting.examples import Examples
from lncsift.sequences.batch import Batch, C, G

# Over codons that each end in a space: from an ATG, at least TransDecoder's 100 codons, and any stop.
_LONG_ORF = re.compile(r"ATG (?:(?!TAA|TAG|TGA)... ){99,}(TAA |TAG |TGA )?")


def shallow_scores(train: Examples, test: Examples) -> Scores:
    scaler = StandardScaler()
    known, unknown = (
        scaler.fit_transform(_features(train.transcripts)),
        scaler.transform(_features(test.transcripts)),
    )
    classifiers = {
        "SVM": SVC(),
        "Random forest": RandomForestClassifier(random_state=SEED),
        "k-NN": KNeighborsClassifier(),
        "Decision tree": DecisionTreeClassifier(random_state=SEED),
        "Naive Bayes": GaussianNB(),
        "Logistic regression": LogisticRegression(max_iter=1000),
    }
    return {
        name: each.fit(known, train.is_lncrna).predict(unknown) - 0.5 for name, each in classifiers.items()
    }


def _features(batch: Batch) -> Floats:
    kmers = [kmer_frequencies(batch, k) for k in (1, 2, 3)]
    orfs = np.array([_orf_features(batch.sequence(row)) for row in range(len(batch))], np.float32)
    return np.column_stack([*kmers, orfs, kmers[0][:, C] + kmers[0][:, G]])


def _orf_features(transcript: str) -> tuple[float, float, float]:
    """Whether any long ORF is complete, their total length per base, and their number per base."""
    frames = ("".join(f"{codon} " for codon in re.findall("...", transcript[frame:])) for frame in range(3))
    orfs = [orf for codons in frames for orf in _LONG_ORF.finditer(codons)]
    bases = sum(3 * len(orf[0]) // 4 for orf in orfs)
    return any(orf[1] for orf in orfs), bases / len(transcript), len(orfs) / len(transcript)
