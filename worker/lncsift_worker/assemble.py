"""The assemble stage: join the chunks' outputs in order, make any catalogue, and publish the results."""

import tempfile
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from lncsift._util.parallel import finished
from lncsift._util.shrinking import restore
from lncsift.catalogue.evidence.given import EvidenceFile
from lncsift.catalogue.study import Study
from lncsift.jobs import leases, manager
from lncsift.jobs.errors import LeaseLost
from lncsift.jobs.leases import StoredOutput
from lncsift.jobs.queries import sample_name
from lncsift.jobs.tables import JobRow, TaskRow
from lncsift.options import EVIDENCE_INPUTS, ROLES, Options, Role
from lncsift.pipeline.study import write_study
from lncsift.results.chunk_output import ChunkOutput
from lncsift.results.folder import ResultWriter
from lncsift.results.outputs import FASTA_FILES
from lncsift.results.provenance import ChunkRun, FileDigest, Run
from lncsift.results.report.page import Section
from lncsift.storage import layout
from lncsift_worker import chunk_store, sources
from lncsift_worker.attempt import Attempt
from lncsift_worker.read import samples_in_order
from lncsift_worker.search import all_found

# For each transcript in each sample, while expression is weighed.
_BYTES_AN_ABUNDANCE = 25


def assemble(attempt: Attempt) -> None:
    job, storage = attempt.job, attempt.service.storage
    chunks = attempt.record(leases.finished_chunks)
    if len(chunks) != job.chunks:  # The job was cancelled and swept since the claim.
        raise LeaseLost
    assert job.digests
    inputs = {role: [FileDigest(**job.digests[role])] for role in ROLES if role in job.digests}
    with (
        tempfile.TemporaryDirectory() as scratch,
        ResultWriter(Path(scratch), Options.from_json(job.options)) as writer,
    ):
        catalogue = None
        if job.samples:
            catalogue = _write_catalogue(attempt, chunk_store.outputs(attempt, chunks), writer, inputs)
        else:
            for output in chunk_store.outputs(attempt, chunks):
                writer.add(output)
        listed = writer.finish(_run(job, inputs, chunks, sample_name(attempt.service, job)), catalogue)
        for_the_service = job.samples and "fasta" not in writer.options.write
        unlisted = [writer.file(name).digest for name in FASTA_FILES] if for_the_service else []
        if job.ranges:
            sources.open_pinned(attempt, job.inputs["input"], 0, 1).close()  # Raises if it has changed.
        prefix = layout.results_prefix(job.owner, job.id, attempt.lease.task.epoch)
        for file in (*unlisted, *listed):
            attempt.pause()
            storage.put_file(prefix + file.name, Path(scratch, file.name), attempt.check)
    attempt.record(manager.finish_job, prefix, listed, unlisted, writer.summary.to_json()["labels"])


def _write_catalogue(
    attempt: Attempt,
    outputs: Iterable[ChunkOutput],
    writer: ResultWriter,
    inputs: dict[Role, list[FileDigest]],
) -> Section:
    """`inputs` gains the digests of those that other tasks than the plan have read."""
    job, found = attempt.job, None
    evidence: dict[Role, list[EvidenceFile]] = {
        role: [
            EvidenceFile(pinned.name, partial(sources.open_source, attempt, pinned))
            for pinned in attempt.record(leases.pinned_inputs, role)
        ]
        for role in EVIDENCE_INPUTS
        if role in job.inputs and role != "proteins"
    }
    if "proteins" in job.inputs:
        found, proteins = all_found(attempt)
        inputs["proteins"] = [proteins]
    if "genome" in job.inputs:
        samples = samples_in_order(attempt)
        inputs["input"] = [FileDigest(each.name, each.bytes, read.input_sha256) for each, read in samples]
    study = finished(_study(attempt)) if job.study else job.inputs["input"].sample
    assert study is not None
    return write_study(study, outputs, writer, attempt.progress, evidence, found)


def _study(attempt: Attempt) -> Study:
    """Damage to it counts as the first chunk's, which has the plan make both again."""
    assert attempt.job.study
    [data] = chunk_store.fetch(attempt.service.storage, **attempt.job.study, position=0)
    data = restore(data)
    attempt.check()
    study = Study.from_bytes(data)
    attempt.expect_memory(_BYTES_AN_ABUNDANCE * len(study) * sum(bool(each.unit) for each in study.samples))
    return study


def _run(
    job: JobRow,
    inputs: Mapping[Role, Sequence[FileDigest]],
    chunks: list[tuple[TaskRow, StoredOutput]],
    name: str,
) -> Run:
    return Run(
        inputs={role: inputs[role] for role in ROLES if role in inputs},
        model_name=job.model_name,
        model_digest=job.model_digest,
        options=Options.from_json(job.options),
        chunks=[
            ChunkRun(
                task.position,
                task.records,
                task.worker or "",
                task.epoch,
                ran.runtime,
                ran.device,
                ran.seconds,
            )
            for task, ran in chunks
        ],
        software=list({str(ran.software): ran.software for _, ran in chunks}.values()),
        submitted=datetime.fromtimestamp(job.created_at, UTC),
        started=datetime.fromtimestamp(job.started_at or job.created_at, UTC),
        job_id=job.id,
        name=name,
    )
