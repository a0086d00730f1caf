"""Transcripts for property tests, rich in the starts, stops and gaps that kernels must get right."""

from hypothesis import strategies as st

PIECES = [
    "A",
    "C",
    "G",
    "T",
    "N",
    "ATG",
    "TAA",
    "TAG",
    "TGA",
    "GCC",
    "GAGCTG",
    "AAAAAAAAAAA",
    "NNNNN",
    "TTTTTTTTTT",
]
transcripts = st.lists(st.sampled_from(PIECES), max_size=60).map("".join)
batches = st.lists(transcripts, min_size=1, max_size=4)
