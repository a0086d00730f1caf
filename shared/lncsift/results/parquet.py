"""`predictions.parquet`: the table with typed columns, nulls for its empty cells, and ids as given."""

from collections.abc import Sequence
from pathlib import Path
from typing import IO

import pyarrow as pa
from pyarrow import csv, parquet

from lncsift.results.columns import COLUMNS

ROW_GROUP_BYTES = 8 << 20

_TYPES = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}


def write_parquet(rows: IO[bytes], columns: Sequence[str], path: Path) -> None:
    """Convert tab-separated `rows`. The file does not depend on how the input was cut into chunks."""
    schema = pa.schema([(name, _TYPES[COLUMNS[name].type]) for name in columns])
    parsing = csv.ParseOptions(delimiter="\t", quote_char=False)
    converting = csv.ConvertOptions(column_types=schema, null_values=[""], strings_can_be_null=True)
    with parquet.ParquetWriter(path, schema, compression="zstd") as writer:
        while lines := rows.readlines(ROW_GROUP_BYTES):
            # Parquet's strings must be UTF-8, and a header need not be.
            text = b"".join(lines).decode(errors="backslashreplace").encode()
            reading = csv.ReadOptions(column_names=columns, block_size=len(text), use_threads=False)
            writer.write_table(csv.read_csv(pa.BufferReader(text), reading, parsing, converting))
