"""Classify one chunk. The command, Python and the workers all come through here."""

from lncsift.calling.classified import Classified
from lncsift.calling.classify import classify
from lncsift.models.model import Model
from lncsift.options import Options
from lncsift.sequences.chunks import Chunk
from lncsift.sequences.fasta import parse


def classify_chunk(chunk: Chunk, model: Model, options: Options) -> Classified:
    if not chunk.structures:
        records = parse(chunk)
        return Classified(chunk, records, classify(records, model, options), model.hexamers)
    from lncsift.sequences.annotation.transcripts import UNSTRANDED, parse_spliced

    records, transcripts = parse_spliced(chunk)
    stranded = transcripts.strands != UNSTRANDED
    return Classified(
        chunk, records, classify(records, model, options, stranded), model.hexamers, transcripts
    )
