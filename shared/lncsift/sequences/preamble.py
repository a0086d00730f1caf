"""What stands before a FASTA file's first header: harmless titles, or a sign that it is not FASTA."""

import codecs
import re

from lncsift.errors import InputError

MAX_PREAMBLE_BYTES = 1 << 20

_LINE = re.compile(rb"([^\r\n]*)(?:\r\n|\r|\n|\Z)")
_OTHER_FORMATS = (
    (rb"@(HD|SQ)\t", "is SAM, not FASTA. Convert it with `samtools fasta`"),
    (rb"@", "looks like FASTQ, not FASTA. Convert it with `seqtk seq -a`"),
    (rb"LOCUS\s", "is GenBank, not FASTA. Export the records as FASTA"),
    (rb"ID   \S", "is EMBL, not FASTA. Export the records as FASTA"),
    (rb"\{\\rtf", "is rich text, not FASTA. Save it as plain text"),
    (
        rb"[^\t#]+\t([^\t]*\t[^\t]*\t)?\d+\t\d+\t",
        "looks like an annotation (GTF, GFF3 or BED), not FASTA. Give its genome with --genome",
    ),
)


def skip_preamble(head: bytes, name: str) -> bytes:
    """Return `head` from its first header on. It holds the whole file or `MAX_PREAMBLE_BYTES` at least."""
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, b">\0", b"\0>")):
        raise InputError(f"{name}: the file is UTF-16. Save it as UTF-8 or ASCII")
    for number, match in enumerate(_LINE.finditer(head), start=1):
        line = match[1].removeprefix(codecs.BOM_UTF8).strip()
        if b"\0" in line:
            raise InputError(
                f"{name}: line {number} is binary data, not FASTA. Unpack a zip or tar archive first"
            )
        if line.startswith(b">"):
            return head[head.index(b">", match.start()) :]
        for pattern, verdict in _OTHER_FORMATS:
            if re.match(pattern, line):
                raise InputError(f"{name}: line {number} {verdict}")
        if _is_sequence(line.partition(b">")[0]):
            raise InputError(
                f"{name}: line {number} is sequence with no header above it. Add a line like `>name`"
            )
    if not head.removeprefix(codecs.BOM_UTF8).strip():
        raise InputError(f"{name}: the file is empty")
    raise InputError(f"{name}: not FASTA: no line in its first {len(head):,} bytes starts with `>`")


def _is_sequence(line: bytes) -> bool:
    # Words such as "mRNA" and "data" are spelt in IUPAC letters too, but not mostly in plain bases.
    letters = line.upper().translate(None, b" \t-.*0123456789")
    others = letters.translate(None, b"ACGTUN")
    if len(letters) >= 40 and line.isalpha():
        return True
    return bool(letters) and not others.translate(None, b"RYSWKMBDHVX") and len(others) <= 0.2 * len(letters)
