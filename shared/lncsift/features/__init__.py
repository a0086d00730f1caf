"""Evidence about transcripts, computed by numba kernels over a whole batch."""
