"""What a run leaves behind: the table, side files, summary, report and provenance."""
