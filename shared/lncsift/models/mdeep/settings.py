"""What `--set` can change in lncRNA_Mdeep."""

from typing import Annotated

from pydantic import AfterValidator

from lncsift.models.fitting.settings import ArchitectureSettings, Epochs, LearningRate, between
from lncsift.models.mdeep.scoring import BRANCHES, TILE

ALL_BRANCHES = "+".join(BRANCHES)


def _known_branches(text: str) -> str:
    branches = text.split("+")
    if len(set(branches) & set(BRANCHES)) < len(branches):
        raise ValueError(f"{ALL_BRANCHES} or some of them")
    return text


class MdeepSettings(ArchitectureSettings):
    architecture = "mdeep"
    structural = ("branches", "k", "maxlen")

    branches: Annotated[str, AfterValidator(_known_branches)] = ALL_BRANCHES
    k: Annotated[int, between(1, 8)] = 6
    maxlen: Annotated[int, between(TILE, 30_000)] = 3000
    ofh_epochs: Epochs = 10
    kmer_epochs: Epochs = 10
    cnn_epochs: Epochs = 20
    fusion_epochs: Epochs = 10
    learning_rate: LearningRate = 1e-3
