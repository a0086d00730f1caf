"""BED12: one transcript a line, with its exons as blocks, counted from 0."""

from lncsift.sequences.annotation.lines import EXON, BadLine, Feature, strand_of, whole_number

COLUMNS = 12


def is_bed(columns: list[bytes]) -> bool:
    return len(columns) >= 3 and all(column.strip()[:1].isdigit() for column in columns[1:3])


def bed_features(columns: list[bytes], line: int) -> list[Feature]:
    if len(columns) < COLUMNS:
        raise BadLine(
            f"BED needs all {COLUMNS} columns to say where the exons are, and this has {len(columns)}"
        )
    start, end = whole_number(columns[1], "chromStart"), whole_number(columns[2], "chromEnd")
    count = whole_number(columns[9], "blockCount")
    sizes, offsets = _numbers(columns[10], "a block's size"), _numbers(columns[11], "a block's start")
    if not count == len(sizes) == len(offsets):
        raise BadLine(f"blockCount is {count}, but there are {len(sizes)} sizes and {len(offsets)} starts")
    blocks = [
        (start + offset + 1, start + offset + size) for offset, size in zip(offsets, sizes, strict=True)
    ]
    if 0 in sizes:
        raise BadLine("a block has size 0")
    if min(offsets) != 0 or max(last for _, last in blocks) != end:
        raise BadLine("the blocks do not run from chromStart to chromEnd. Their starts count from chromStart")
    contig, name, score = (columns[index].strip() for index in (0, 3, 4))
    strand = strand_of(columns[5])
    # Names may repeat, so it is the line that makes a transcript.
    return [Feature(contig, b"%d" % line, EXON, *block, strand, name, score=score) for block in blocks]


def _numbers(text: bytes, column: str) -> list[int]:
    return [whole_number(number, column) for number in text.strip().removesuffix(b",").split(b",")]
