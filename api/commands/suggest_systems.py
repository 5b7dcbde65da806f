"""`suggest` with `systems`: which systems of a palette's elements to make next."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from compsieve.api.inputs.evidence import Evidence, find_objective, gather
from compsieve.api.inputs.learn_from import OtherLibraries
from compsieve.api.inputs.library_names import DEFAULT_STEP
from compsieve.api.requests.choosing import SuggestRequest
from compsieve.api.results.findings import fit_record, learned_from
from compsieve.api.results.fit_wording import about_model, fit_warnings
from compsieve.api.results.literature import literature_reasons, topic_cautions
from compsieve.api.results.refusals import worded_refusals
from compsieve.api.results.systems import SystemBatch, systems_table
from compsieve.query.batches.measured import fit_library
from compsieve.query.batches.pool import one_thread
from compsieve.query.literature.score import LiteratureScore
from compsieve.query.systems.judges import Judge, LiteratureJudge, ModelJudge, on_one_scale
from compsieve.query.systems.palette import Palette
from compsieve.query.systems.ranking import RankedSystem, rank_systems
from compsieve.store.errors import InputError, LimitError
from compsieve.store.model.grid import Grid
from compsieve.store.model.library import Library
from compsieve.store.model.method import Mode
from compsieve.store.model.objective import Objective
from compsieve.store.reading.columns.process import describe_process
from compsieve.store.wording import option
from compsieve.store.workspace.system_batches import Basis, system_batch_item

from .job import Job

MAX_BATCH = 1000


def suggest_systems(job: Job, request: SuggestRequest, size: int, others: OtherLibraries) -> SystemBatch:
    """Rank the systems of `size` of the source's elements, by the literature, the measurements or both."""
    _check(request, size)
    project, stored = job.stores.project, job.stored
    objective = find_objective(project, stored, others, request.first_metric, request.first_goal)
    evidence = gather(project, stored, others, objective.metric if objective else None)
    literature = job.consult_literature()
    job.warn(*others.notes, *evidence.warnings, *(topic_cautions(job.topic) if job.topic else []))

    grid = stored.data if isinstance(stored.data, Grid) else Grid(stored.data.elements, round(100 / DEFAULT_STEP))
    made = {frozenset(one.library.elements) for one in evidence.measured}
    left_out = sorted("-".join(sorted(one)) for one in made if len(one) == size and one <= set(grid.elements))
    if left_out:
        job.tell(f"Left out as already made: {', '.join(left_out)}.")
    with worded_refusals(), one_thread():
        palette = Palette.of(grid, size, job.constraints)
        if not len(palette.systems):
            raise InputError(f"no system of {size} of these elements meets the constraints with all of them present")
        judge = _judge(job, request, palette, evidence, objective, literature)
        systems = rank_systems(palette, judge, request.batch, made)

    used = evidence if isinstance(judge, ModelJudge) else Evidence()
    basis = Basis(
        phrase=job.topic.phrase if job.topic else None,
        metric=used.metric,
        goal=str(judge.goal) if isinstance(judge, ModelJudge) else None,
        unit=used.unit,
        measured=used.count,
        candidates=len(palette.systems) - len(left_out),
    )
    reasons = _reasons(palette, systems, literature, used)
    samples = stored.data if isinstance(stored.data, Library) else stored.data.library(np.empty(0, np.int64))
    job.record([*others.items, system_batch_item(stored.key, basis, systems_table(systems, reasons))], samples)
    return SystemBatch(
        library=stored.name, basis=basis, systems=systems, reasons=reasons, reading=job.reading, notes=job.warnings
    )


def _check(request: SuggestRequest, size: int) -> None:
    if request.pending or request.mode is not Mode.ELEMENTS:
        raise InputError(f"{option('systems')} takes neither {option('pending')} nor {option('mode', 'prompt')}")
    has_several = max(len(request.metric), len(request.goal)) > 1
    if has_several or request.within or request.process or request.prices is not None or request.margin is not None:
        others = ", ".join(map(option, ("within", "prices", "process", "margin")))
        raise InputError(f"{option('systems')} takes one metric and goal, and none of {others}")
    if request.max_elements is not None and request.max_elements < size:
        raise InputError(f"a system of {size} elements needs {option('max_elements')} to be {size} or more")
    if request.batch > MAX_BATCH:
        raise LimitError(f"at most {MAX_BATCH:,} systems can be ranked, not {request.batch:,}")


def _judge(
    job: Job,
    request: SuggestRequest,
    palette: Palette,
    evidence: Evidence,
    objective: Objective | None,
    literature: LiteratureScore | None,
) -> Judge:
    """The model of the measurements if any differ, and otherwise the literature."""
    if objective and evidence.measured:
        evidence = replace(evidence, measured=on_one_scale(evidence.measured))
        learning = evidence.learning(literature, request.scale)
        surrogate = fit_library(palette.sample(), job.scoring, learning, objective.goal)
        fit = fit_record(evidence, surrogate)
        job.tell(f"{learned_from(evidence)} {about_model(fit)}".strip(), fit_warnings(fit))
        job.warn(*_pooled(evidence))
        if surrogate.fitted:
            return ModelJudge(surrogate, objective.goal)
    if literature and literature.confidence:
        return LiteratureJudge(literature)
    raise InputError(
        f"nothing tells these systems apart: say what the material is for with {option('for_metric')}, in words that "
        f"the corpus knows, or give libraries whose measurements differ with {option('learn_from')}"
    )


def _pooled(evidence: Evidence) -> list[str]:
    """A note on each library whose readings were taken at several values of a process variable."""
    notes = []
    for one in evidence.measured:
        samples = one.samples
        if varied := [name for name in samples.process if len(samples.columns[name].unique()) > 1]:
            notes.append(
                f"{samples.name} was measured at several values of {describe_process(samples, varied)}. Systems are "
                "ranked by composition alone, so these readings are pooled, and the expected best is for no one value."
            )
    return notes


def _reasons(
    palette: Palette, systems: Sequence[RankedSystem], literature: LiteratureScore | None, evidence: Evidence
) -> list[str]:
    """For each system, what the readings and the papers have for it."""
    aims = np.array([[system.aim.get(element, 0.0) for element in palette.elements] for system in systems])
    parts: list[list[str]] = [[] for _ in systems]
    if evidence.measured:
        for words, system in zip(parts, systems, strict=True):
            words.append(_measured_before(system, evidence))
    if literature and literature.confidence:
        at_aims = Library("", palette.elements, aims, np.arange(1, len(aims) + 1))
        for words, reason in zip(parts, literature_reasons(literature, at_aims), strict=True):
            words.append(reason)
    for words, system in zip(parts, systems, strict=True):
        if system.is_near_copy:
            words.append("much like an earlier pick")
    return ["; ".join(words) for words in parts]


def _measured_before(system: RankedSystem, evidence: Evidence) -> str:
    """What the readings hold of a system: samples of it, its elements in other mixes, or not even those."""
    seen: set[str] = set()
    inside = 0
    for measured in evidence.measured:
        samples = measured.library.take(np.unique(measured.readings.samples))
        is_present = samples.fractions > 0
        seen |= set(np.array(samples.elements)[is_present.any(axis=0)])
        is_member = np.isin(samples.elements, system.elements)
        if is_member.sum() == len(system.elements):
            inside += int(np.sum((is_present == is_member).all(axis=1)))
    if unseen := [element for element in system.elements if element not in seen]:
        return f"extrapolates to {', '.join(unseen)}"
    return f"{inside:,} of its samples measured" if inside else "its elements were measured in other mixes"
