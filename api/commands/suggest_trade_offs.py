"""`suggest` for several objectives, or under limits."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from compsieve.api.inputs.aims import Aims, check_prices
from compsieve.api.inputs.evidence import Evidence, gather, has_metric
from compsieve.api.inputs.learn_from import OtherLibraries
from compsieve.api.inputs.variables import unshared_variables
from compsieve.api.requests.choosing import SuggestRequest
from compsieve.api.results.findings import fit_record, learned_from, own_rounds
from compsieve.api.results.fit_wording import about_model, fit_warnings
from compsieve.api.results.refusals import worded_refusals
from compsieve.api.results.screen import Screen
from compsieve.api.results.slips import possible_slip
from compsieve.api.results.track_record import track_record
from compsieve.api.results.trade_offs import about_front, front_picks, hope_of, trade_offs_table
from compsieve.query.tradeoffs.batch import FrontBatch
from compsieve.query.tradeoffs.select import Aim, idle_twins, select_for_front
from compsieve.store.errors import InputError
from compsieve.store.model.fit import FitRecord, StoppingAdvice
from compsieve.store.model.library import Library
from compsieve.store.model.method import Method
from compsieve.store.model.objective import PRICE
from compsieve.store.model.parameters import Parameters
from compsieve.store.model.trade_offs import TradeOffs
from compsieve.store.wording import counted, option

from .finish import ranked_selection, record_screen
from .job import Job


def suggest_trade_offs(
    job: Job, request: SuggestRequest, aims: Aims, others: OtherLibraries, pending: Sequence[Library], asked: Parameters
) -> Screen:
    """The batch that most improves the Pareto front within the limits. `asked` is what any suggestion records."""
    if request.margin is not None and len(aims.objectives) > 1:
        raise InputError(f"{option('margin')} is a gain in one metric, so it takes no further objective")
    as_given, evidence = _gathered(job, aims, others)
    aims = _known_last(job, as_given)
    job.set_aside([metric for metric in aims.metrics if not _is_filled(job, metric)])
    job.warn(*unshared_variables(job.pool, others.libraries))
    if aims.prices is not None:
        check_prices(aims.prices, job.pool)

    literature = job.consult_literature()
    goals = {objective.metric: objective.goal for objective in aims.objectives}
    limits = {limit.metric: limit for limit in aims.limits}
    # The phrase says what the material is for, which is what the first objective measures. No phrase is about price.
    subject = next(metric for metric in as_given.metrics if not (aims.prices and metric == PRICE))
    wanted = [
        Aim(
            goals.get(metric),
            limits.get(metric),
            evidence[metric].learning(literature if metric == subject else None, request.scale),
            aims.prices if metric == PRICE else None,
        )
        for metric in aims.metrics
    ]
    _check_room(job, wanted, request.batch)
    failed = [samples for one in evidence.values() for samples in one.failed]
    source, ruled_out = job.stored.data, job.constraints.absent
    with worded_refusals("batch"):
        batch = select_for_front(
            job.pool, source, job.scoring, request.batch, wanted, pending, failed, request.margin, ruled_out
        )
    if isinstance(source, Library) and (is_idle := idle_twins(source, wanted)).any():
        source = source.take(~is_idle)  # so that a measured sample is named by its own row

    fits = _tell_findings(job, aims, evidence, batch)
    job.tell(about_front(batch, aims, source, ruled_out))
    selection = ranked_selection(job, batch.picks, hope_of(batch, aims))
    trade_offs = TradeOffs(trade_offs_table(batch, aims, evidence, job.pool, source))
    selection = replace(selection, picks=front_picks(selection.picks, batch, aims), trade_offs=trade_offs)
    leading = aims.objectives[0]
    parameters = replace(
        asked,
        metric=None if aims.prices and leading.metric == PRICE else leading.metric,
        goal=leading.goal,
        objectives=[(objective.metric, objective.goal) for objective in as_given.objectives],
        within={limit.metric: limit.ends for limit in aims.limits},
        prices=aims.prices or {},
        measured=max((fit.readings for fit in fits), default=0),
    )
    return record_screen(job, Method.SUGGEST, parameters, selection, parameters.objective, fits=fits, also=others.items)


def _gathered(job: Job, aims: Aims, others: OtherLibraries) -> tuple[Aims, dict[str, Evidence]]:
    """Each metric's readings, and the aims under the libraries' own headers."""
    evidence = {metric: _evidence(job, aims, others, metric) for metric in aims.metrics}
    names = {metric: one.metric or metric for metric, one in evidence.items()}
    warnings = [
        warning
        for one in evidence.values()
        for warning in (*one.warnings, *own_rounds(one, job.stored.name, others.libraries))
    ]
    job.warn(*aims.notes, *dict.fromkeys(warnings))
    return aims.renamed(names), {names[metric]: one for metric, one in evidence.items()}


def _known_last(job: Job, aims: Aims) -> Aims:
    """The leading objective is one that is still to be measured, if any is."""
    is_known = {name: bool(aims.prices and name == PRICE) or _is_filled(job, name) for name in aims.metrics}
    return replace(aims, objectives=sorted(aims.objectives, key=lambda objective: is_known[objective.metric]))


def _evidence(job: Job, aims: Aims, others: OtherLibraries, metric: str) -> Evidence:
    """A library to learn from may have only some of the metrics."""
    if aims.prices and metric == PRICE:
        return Evidence()
    having = [library for library in others.libraries if has_metric(library, metric)]
    if having or (isinstance(job.stored.data, Library) and has_metric(job.stored.data, metric)):
        others = replace(others, libraries=having)
    return gather(job.stores.project, job.stored, others, metric)


def _is_filled(job: Job, metric: str) -> bool:
    data = job.stored.data
    return isinstance(data, Library) and metric in data.columns and not data.columns[metric].null_count


def _check_room(job: Job, wanted: Sequence[Aim], size: int) -> None:
    """Refuse limits that too few candidates can meet, by what is known already."""
    breaking = [aim.breaks_limit(job.pool, job.stored.data) for aim in wanted]
    count = int(np.sum(~np.any(breaking, axis=0)))
    if count < min(size, len(job.pool)):
        limits = " and ".join(str(aim.limit) for aim, breaks in zip(wanted, breaking, strict=True) if breaks.any())
        raise InputError(f"{counted(count, 'candidate')} can have {limits}, too few for this batch: widen the limit")


def _tell_findings(job: Job, aims: Aims, evidence: dict[str, Evidence], batch: FrontBatch) -> list[FitRecord]:
    """Tell the user what the batch rests on. Returns the record of each model."""
    fits = []
    for metric, criterion in zip(aims.metrics, batch.picked.criteria, strict=True):
        if criterion.is_known:
            job.tell(f"{metric} is known for every candidate.")
        elif criterion.surrogate:
            fits.append(fit_record(evidence[metric], criterion.surrogate))
            job.tell(f"{learned_from(evidence[metric])} {about_model(fits[-1])}".strip(), fit_warnings(fits[-1]))
            job.warn(*possible_slip(evidence[metric], criterion.surrogate))
            if record := track_record(job.stores.project, job.stored, metric):
                job.tell(record.summary)
        elif batch.is_guided:
            job.warn(f"No sample has a value of {metric} yet, so it plays no part in this batch.")
    if fits:  # the advice on stopping goes with the leading model, as it does for one objective
        stopping = batch.stopping
        advice = StoppingAdvice(stopping.margin, stopping.chance, is_within_limits=True) if stopping else None
        fits[0] = replace(fits[0], front_growth=batch.growth, stopping=advice)
    return fits
