"""Readers that turn files into chunks, and chunks into batches of encoded transcripts."""
