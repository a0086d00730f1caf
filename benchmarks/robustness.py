"""How calls hold up under tails, indels and trimming, and on random sequence.

python -m benchmarks.robustness --corpus DIR [--split valid] [--model NAME|DIR]
"""

import random
import tempfile
from collections.abc import Iterable
from pathlib import Path

from benchmarks.corpus import labelled_set, print_table, scoring_arguments
from benchmarks.inputs import write_fasta
from lncsift import Prediction, predict
from lncsift.models.model import Model, load_model
from lncsift.options import Strand


def calls(model: Model, transcripts: Iterable[str], strand: Strand = "unknown") -> list[Prediction]:
    with tempfile.TemporaryDirectory() as folder:
        return list(predict(write_fasta(Path(folder) / "input.fa", transcripts), model, strand=strand))


def with_indels(transcript: str, draw: random.Random) -> str:
    """One insertion or deletion of one base per 1,000, on average."""
    return "".join(
        base if draw.random() >= 0.001 else draw.choice(["", draw.choice("ACGT") + base])
        for base in transcript
    )


def percent(outcomes: Iterable[bool]) -> float:
    listed = list(outcomes)
    return 100 * sum(listed) / len(listed)


def robustness(model: Model, coding: list[str], lncrna: list[str]) -> dict[str, float]:
    draw = random.Random(0)
    every = coding + lncrna
    before = calls(model, every)
    called = [(each, call) for each, call in zip(coding, before, strict=False) if call.label == "coding"]

    def changes(transcripts: Iterable[str]) -> list[tuple[str, str]]:
        return [(old.label, new.label) for old, new in zip(before, calls(model, transcripts), strict=True)]

    trimmed = changes(each[30:-30] for each in every)
    figures = {
        "Labels changed by adding 60 A's": percent(
            old != new for old, new in changes(each + "A" * 60 for each in every)
        ),
        "Labels changed by trimming 30 nt from both ends": percent(old != new for old, new in trimmed),
        "The same, not counting `lncRNA` that falls under 200 nt": percent(
            old != new and (old, new) != ("lncRNA", "short_noncoding") for old, new in trimmed
        ),
        "Coding calls kept with one indel per 1,000 nt": percent(
            call.label == "coding" for call in calls(model, (with_indels(each, draw) for each, _ in called))
        ),
    }
    for gc in (35, 50, 65):
        made = ("".join(draw.choices("ACGT", (100 - gc, gc, gc, 100 - gc), k=1500)) for _ in range(2000))
        figures[f"Random 1,500 nt at {gc}% GC called `lncRNA`"] = percent(
            call.label == "lncRNA" for call in calls(model, made)
        )
    return figures


def main() -> None:
    given = scoring_arguments(__doc__)
    figures = robustness(load_model(given.model), *labelled_set(given.corpus, "human", given.split))
    print_table(["Trial", "%"], [[trial, f"{value:.2f}"] for trial, value in figures.items()])


if __name__ == "__main__":
    main()
