"""What the steps that see references read: samples, errata, and each reply beside its sample."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from benchtrail import layout, records
from benchtrail.benchmarks.base import Reply
from benchtrail.data.release import Sample, SampleKey
from benchtrail.data.verify import LeftOut
from benchtrail.inference.replies import Response
from benchtrail.provenance.jobs import AnyJob
from benchtrail.validity.errata import Erratum

Samples = dict[SampleKey, Sample]


def samples_of(job: AnyJob) -> Samples:
    return {(sample.task, sample.sample_id): sample for sample in job.samples()}


def ids_of(job: AnyJob, samples: Samples) -> dict[str, set[str]]:
    """By task, with those that the config leaves out."""
    found, chosen = defaultdict(set), job.kind.settings
    path = job.workspace / layout.left_out(job.base)
    left_out = records.read(path, LeftOut) if chosen.limit or chosen.samples else ()
    for task, sample_id in (*samples, *((each.task, each.sample_id) for each in left_out)):
        found[task].add(str(sample_id))
    return dict(found)


def errata_of(job: AnyJob, samples: Samples | None = None) -> dict[SampleKey, Erratum]:
    """Raises for a row that names no sample, or whose answer the scorer cannot read."""
    if not (errata := job.project.errata(job.base)):
        return {}
    samples = samples or samples_of(job)
    return errata.applied(job.kind, samples, ids_of(job, samples))


def with_samples(
    job: AnyJob, responses: Iterable[Response] | None = None
) -> Iterator[tuple[Response, Sample, Reply]]:
    """Each of the job's responses, or of these, with its sample."""
    samples = samples_of(job)
    for line in job.read("responses", Response) if responses is None else responses:
        yield line, samples[line.task, line.sample_id], reply_of(line)


def reply_of(line: Response) -> Reply:
    """What a scorer is shown of a response."""
    said = line.reply
    text = said.response[: line.scored_length]
    return Reply(
        text, said.reasoning or "", said.truncated, line.calls or 0, line.error is not None
    )
