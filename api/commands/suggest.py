"""`suggest`: the next batch to measure, given the measurements so far."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Unpack

from compsieve.api.inputs.evidence import gather, other_library
from compsieve.api.inputs.pending import at_rows, under_way
from compsieve.api.inputs.sources import COMPOSITION_KEYWORDS, FORMAT_KEYWORDS, Source, is_named, sources
from compsieve.api.results.screen import Screen
from compsieve.api.results.track_record import track_record
from compsieve.indexer.registry import DEFAULT_MODEL
from compsieve.query.choosing import select_batch
from compsieve.store.arguments import whole
from compsieve.store.errors import InputError

from .job import Job, JobKeywords

if TYPE_CHECKING:
    from compsieve.api.workspace import Workspace


def suggest(
    workspace: "Workspace",
    source: Source,
    *,
    batch: int,
    metric: str | None = None,
    goal: str | None = None,
    learn_from: Source = None,
    pending: Source = None,
    model: str = DEFAULT_MODEL,
    mode: str = "elements",
    concepts: Sequence[str] | None = None,
    **options: Unpack[JobKeywords],
) -> Screen:
    """The next `batch` samples to measure, each with a predicted value and its uncertainty.

    The source's rows without a value are the candidates. `learn_from` names other libraries or files whose
    measurements count too, which lets a grid be the source. `pending` holds the samples that are being measured now,
    as row numbers, ids, formulas, files or tables. `metric` and `goal` default to those of the library's last
    suggestion. With no measurement at all, this is `screen` with a budget.
    """
    batch, reading = whole(batch, "batch"), _reading_options(source, sources(learn_from), options)
    job, project = Job.open(workspace, source, "suggest", **options), workspace.project
    teachers = [other_library(project, other, reading) for other in sources(learn_from)]
    evidence = gather(project, job.stored, teachers, metric, goal)
    exclude = reading.get("exclude") or options.get("exclude")
    rows, others = under_way(project, job.stored.data, pending, {"exclude": exclude})
    waiting = [at_rows(job.stored.data, rows), *others] if rows else others
    job = job.telling(evidence.summary, evidence.warnings)
    if evidence.metric and (record := track_record(project, job.stored, evidence.metric)):
        job = job.telling(record.summary)
    method = job.method(model, mode, concepts)
    selection = select_batch(
        project, job.stored, method, job.constraints, batch, evidence.goal, evidence.measured, waiting, evidence.failed
    )
    parameters = {
        "batch": batch,
        "learn_from": [library.digest for library in teachers],
        "metric": evidence.metric,
        "goal": evidence.goal,
        "measured": evidence.count,
        "pending": [*rows, *(library.digest for library in others)],
    }
    given = {name: value for name, value in parameters.items() if value}
    return job.finish(
        method, "suggest", given, selection, (evidence.metric, evidence.goal) if evidence.metric else None
    )


def _reading_options(source: Source, others: list[Source], options: Any) -> dict[str, Any]:
    """How to read the files to learn from. Options that a grid or a stored source has no use for are theirs."""
    if all(map(is_named, others)):
        return {}
    if is_named(source):
        keys = COMPOSITION_KEYWORDS + (() if options.get("measurements") else FORMAT_KEYWORDS)
        return {key: options.pop(key) for key in keys if key in options}
    if options.get("weight_percent"):
        raise InputError("--weight-percent could mean the source, the --learn-from files or both: `add` each one first")
    return {"exclude": options.get("exclude")}  # leaving oxygen out of one side alone would compare unlike things
