"""Annotations (GTF, GFF3, BED12) and their genome, turned into chunks of spliced transcripts.

Text stays bytes throughout, so that ids reach the results exactly as they were written.
"""
