"""How far to trust a screen, in a headline and the reasons behind it."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from compsieve.api.figures.scene import tried_since
from compsieve.api.inputs.aims import Aims
from compsieve.api.results.cautions import Outdated
from compsieve.api.results.literature import subject_of
from compsieve.api.results.progress import are_wild
from compsieve.api.results.screen import Screen
from compsieve.api.results.track_record import TrackRecord, how_it_fared
from compsieve.api.results.trust import Level, Trust, trust_in_model
from compsieve.api.results.verdict import mostly_unmeasured
from compsieve.store.model.evaluation import Evaluation
from compsieve.store.model.fit import FitRecord
from compsieve.store.model.grid import Grid
from compsieve.store.model.library import Library
from compsieve.store.model.method import Method
from compsieve.store.model.objective import Goal
from compsieve.store.model.topic import TopicRecord
from compsieve.store.wording import counted, option

from .best import about_best, about_best_within

_UNLIKELY = 0.05  # a result that random picks match less often than this is not put down to luck
_FIRM = 0.75

TrackRecords = Mapping[str, TrackRecord | None]
"""By metric."""


def trust(screen: Screen, records: TrackRecords, library: Library | Grid | None = None) -> Trust:
    """The verdict on a screen: by its models, by its evaluation, or else that it is unchecked.

    The best so far is looked for in all of `library`, since a batch has to beat samples outside its limits too.
    """
    picks = screen.selection.picks
    if screen.selection.trade_offs and screen.fits:
        verdict = _of_trade_offs(screen, records, library)
    elif "predicted" in picks.column_names:
        verdict = _of_batch(screen, records.get(screen.metric or ""), library)
    elif screen.evaluation:
        verdict = _of_evaluation(screen.evaluation, screen.candidates)
    else:
        verdict = _unchecked(screen)
    reasons = list(verdict.reasons)
    if absent := sorted(screen.record.parameters.constraints.absent):
        reasons.append(f"These elements were ruled out, so no pick holds them: {', '.join(absent)}.")
    topic = screen.record.topic
    if topic and not topic.is_hardly_known:
        reasons.append(_of_literature(topic, is_first=not screen.fits and "predicted" not in picks.column_names))
    if "confidence" in picks.column_names:
        firm = int(np.sum(picks["confidence"].to_numpy() >= _FIRM))
        reasons.append(
            f"{firm:,} of the {screen.selected:,} picks {'has' if firm == 1 else 'have'} a confidence of {_FIRM:.0%} "
            "or more. Confidence is how often a sample, or one near it, is picked again when the compositions and the "
            "method's inputs vary within their errors. It says how stable a pick is, and not how good."
        )
    cautions = [str(caution) for caution in screen.cautions if not isinstance(caution, Outdated)]
    if tried := tried_since(screen):
        return _of_measured(screen, tried, [*reasons, *cautions])
    if screen.is_outdated:
        return Trust(Level.POOR, "Out of date", [str(Outdated()), *reasons, *cautions])
    return replace(verdict, reasons=[*reasons, *cautions])


def _of_measured(screen: Screen, tried: int, reasons: list[str]) -> Trust:
    """A batch whose picks have been measured since, all or some. That is the usual end of a round, and no fault."""
    fared = list(filter(None, (how_it_fared(screen.selection, fit) for fit in screen.fits)))
    if tried < screen.selected:
        headline = f"Partly measured: {tried:,} of the {screen.selected:,} picks"
        return Trust(Level.MEASURED, headline, [*fared, *reasons])
    return Trust(Level.MEASURED, "Measured", [*fared, *reasons, "For the next batch, run “compsieve suggest”."])


def without_mended_readings(screen: Screen, library: Library | Grid) -> Screen:
    """The screen without the warnings of wild readings that have since been corrected or taken back."""
    if not screen.is_outdated or not isinstance(library, Library):
        return screen

    def still_wild(fit: FitRecord) -> FitRecord:
        if fit.metric not in library.metrics:
            return replace(fit, wild=())
        readings = library.readings(fit.metric)
        return replace(fit, wild=tuple(one for one in fit.wild if are_wild(library, readings, [one]).any()))

    fit = still_wild(screen.fit) if screen.fit else None
    further_fits = tuple(map(still_wild, screen.record.further_fits))
    return replace(screen, record=replace(screen.record, fit=fit, further_fits=further_fits))


def _trust_in_fit(screen: Screen, fit: FitRecord, record: TrackRecord | None) -> Trust:
    """The trust in one of a screen's models, with the library's wild readings under its title."""
    wild = tuple(replace(one, library=screen.title) for one in fit.wild if one.library == screen.library)
    return trust_in_model(replace(fit, wild=wild), screen.title, record)


def _of_literature(topic: TopicRecord, is_first: bool) -> str:
    leaning = f"what {counted(topic.papers, 'paper')} on “{subject_of(topic)}” name more often than other papers do"
    if not is_first:
        return f"The predictions start from {leaning}. The measurements decide how far that is believed."
    return (
        f"The batch leans towards {leaning}. That shows what has been studied, which is not always what works, and "
        "it misses what nobody has tried. So the batch also allows for the literature being wrong."
    )


def _of_evaluation(result: Evaluation, candidates: int) -> Trust:
    if result.measured_selected == result.measured:
        return Trust(
            Level.UNKNOWN, "No comparison with chance is possible", ["Every measured sample is among the selected."]
        )
    reason = (
        f"The best selected sample ranks {result.best_selected_rank:,} of {result.measured:,} measured, where the "
        f"{result.goal.best_is} counts as best. The measurements played no part in the choice."
    )
    if mostly_unmeasured(result, candidates):
        return Trust(Level.UNKNOWN, "Too few samples are measured to compare with chance", [reason])
    if result.chance_probability < _UNLIKELY:
        return Trust(Level.GOOD, "Clearly better than random picks on this library", [reason])
    if result.error_abs < result.chance_error_abs:
        return Trust(Level.FAIR, "Ahead of random picks, but within luck", [reason])
    return Trust(Level.POOR, "No better than random picks on this library", [reason])


def _unchecked(screen: Screen) -> Trust:
    samples = screen.selection.samples
    has_values = any(np.isfinite(samples.values(name)[screen.selection.positions]).any() for name in samples.metrics)
    next_step = (
        f"To check it against the library's measurements, screen again with {option('metric')} and {option('goal')}."
        if has_values
        else "Once these are measured, “compsieve suggest” chooses the next batch."
    )
    if screen.method is Method.FRONTS:
        basis = "the compositions and a text model alone"
    elif screen.record.topic and screen.record.topic.confidence:
        basis = "the compositions and the literature alone"
    else:
        basis = "the compositions alone, and knows nothing of what the material is for"
    reason = f"This choice rests on {basis}. It is a reasoned place to start, and it can miss the best sample."
    if not tried_since(screen):
        reason += f" {next_step}"
    return Trust(Level.UNKNOWN, "Not checked against measurements", [reason])


def _of_batch(screen: Screen, record: TrackRecord | None, library: Library | Grid | None) -> Trust:
    """A suggested batch: what it aims at, how well its model holds, and whether to go on."""
    fit = screen.fit
    aim = (
        f"The batch {_is_or_was(screen)} the one expected to improve most on the best {screen.metric} so far, "
        f"where the {(screen.goal or Goal.MAX).best_is} counts as best. {about_best(screen, library)}"
    ).strip()
    if fit is None:  # as format version 1 recorded a batch
        basis = counted(screen.record.parameters.measured, "measurement")
        return Trust(Level.UNKNOWN, f"Predictions from {basis}", [aim, *([record.summary] if record else [])])
    found = _trust_in_fit(screen, fit, record)
    advice = "" if tried_since(screen) else screen.advice  # the chance was that of before these measurements
    return replace(found, reasons=list(filter(None, [aim, *found.reasons, advice])))


def _is_or_was(screen: Screen) -> str:
    return "was" if screen.is_outdated else "is"


def _of_trade_offs(screen: Screen, records: TrackRecords, library: Library | Grid | None) -> Trust:
    """A batch for several metrics is as good as the weakest of their models."""
    what = "the Pareto front of" if len(screen.objectives) > 1 else "the best"
    aims = Aims(screen.objectives, screen.limits)
    aim = f"The batch {_is_or_was(screen)} the one expected to improve most on {what} {aims}."
    aim = f"{aim} {about_best_within(screen, library)}".strip()
    each = {fit.metric: _trust_in_fit(screen, fit, records.get(fit.metric)) for fit in screen.fits}
    metric, weakest = min(each.items(), key=lambda item: list(Level).index(item[1].level))
    reasons = [f"{name}: {' '.join(found.reasons)}" for name, found in each.items()]
    return Trust(weakest.level, f"{weakest.headline} ({metric})", [aim, *reasons])
