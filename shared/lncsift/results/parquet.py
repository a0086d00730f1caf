"""`predictions.parquet`: the table as Arrow holds it."""

from collections.abc import Sequence
from pathlib import Path
from typing import IO

from pyarrow import parquet

from lncsift.results.arrow import arrow_table, schema_of

ROW_GROUP_BYTES = 8 << 20


def write_parquet(rows: IO[bytes], columns: Sequence[str], path: Path) -> None:
    """Convert tab-separated `rows`. The file does not depend on how the input was cut into chunks."""
    with parquet.ParquetWriter(path, schema_of(columns), compression="zstd") as writer:
        while lines := rows.readlines(ROW_GROUP_BYTES):
            writer.write_table(arrow_table(columns, b"".join(lines)))
