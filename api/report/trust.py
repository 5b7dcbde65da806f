"""How far to trust a screen, in a headline and the reasons behind it."""

from dataclasses import dataclass

import numpy as np

from compsieve.api.figures.marks import measured
from compsieve.api.results.cautions import Outdated
from compsieve.api.results.screen import Screen
from compsieve.api.results.track_record import TrackRecord
from compsieve.api.results.verdict import mostly_unmeasured
from compsieve.store.model.evaluation import Evaluation
from compsieve.store.model.method import Method
from compsieve.store.model.objective import Goal
from compsieve.store.model.topic import TopicRecord
from compsieve.store.wording import counted, option

_UNLIKELY = 0.05  # a result that random picks match less often than this is not put down to luck
_FIRM = 0.75
_FEW_MEASUREMENTS = 10


@dataclass(frozen=True)
class Trust:
    level: str
    """`good`, `fair`, `poor` or `unknown`."""
    headline: str
    reasons: list[str]


def trust(screen: Screen, record: TrackRecord | None) -> Trust:
    picks = screen.selection.picks
    if "predicted" in picks.column_names:
        level, headline, reason = _of_predictions(screen, screen.record.parameters.measured, record)
    elif screen.evaluation:
        level, headline, reason = _of_evaluation(screen.evaluation, screen.candidates)
    else:
        level, headline, reason = _unchecked(screen)
    reasons = [reason]
    if (topic := screen.record.topic) and not topic.is_hardly_known:
        reasons.append(_of_literature(topic, is_first="predicted" not in picks.column_names))
    if "confidence" in picks.column_names:
        firm = int(np.sum(picks["confidence"].to_numpy() >= _FIRM))
        reasons.append(
            f"{firm:,} of the {screen.selected:,} picks {'has' if firm == 1 else 'have'} a confidence of {_FIRM:.0%} "
            "or more. Confidence is how often a sample, or one near it, is picked again when the compositions and the "
            "method's inputs vary within their errors. It says how stable a pick is, and not how good."
        )
    cautions = [str(caution) for caution in screen.cautions if not isinstance(caution, Outdated)]
    if screen.is_outdated:
        return Trust("poor", "Out of date", [str(Outdated()), *reasons, *cautions])
    return Trust(level, headline, [*reasons, *cautions])


def _of_literature(topic: TopicRecord, is_first: bool) -> str:
    leaning = f"what {counted(topic.papers, 'paper')} on “{topic.phrase}” name more often than other papers do"
    if not is_first:
        return f"The predictions start from {leaning}. The measurements decide how far that is believed."
    return (
        f"The batch leans towards {leaning}. That shows what has been studied, which is not always what works, and "
        "it misses what nobody has tried. So the batch also allows for the literature being wrong."
    )


def _of_evaluation(result: Evaluation, candidates: int) -> tuple[str, str, str]:
    if result.measured_selected == result.measured:
        return "unknown", "No comparison with chance is possible", "Every measured sample is among the selected."
    reason = (
        f"The best selected sample ranks {result.best_selected_rank:,} of {result.measured:,} measured, where the "
        f"{result.goal.best_is} counts as best. The measurements played no part in the choice."
    )
    if mostly_unmeasured(result, candidates):
        return "unknown", "Too few samples are measured to compare with chance", reason
    if result.chance_probability < _UNLIKELY:
        return "good", "Clearly better than random picks on this library", reason
    if result.error_abs < result.chance_error_abs:
        return "fair", "Ahead of random picks, but within luck", reason
    return "poor", "No better than random picks on this library", reason


def _unchecked(screen: Screen) -> tuple[str, str, str]:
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
    reason = (
        f"This choice rests on {basis}. It is a reasoned place to start, and it can miss the best sample. {next_step}"
    )
    return "unknown", "Not checked against measurements", reason


def _of_predictions(screen: Screen, count: int, record: TrackRecord | None) -> tuple[str, str, str]:
    goal = screen.goal or Goal.MAX
    said = [
        f"The batch is the one expected to improve most on the best {screen.metric} so far, where the {goal.best_is} "
        "counts as best."
    ]
    if (values := measured(screen)) is not None:
        best = goal.best(values)
        said.append(f"Among these candidates that is {values[best]:.4g} ({screen.selection.samples.label(best)}).")
    said.append(
        record.summary
        if record
        else "If the model is right, about two in three measurements will fall within ± 1 SD of their prediction."
    )
    basis = f"{count:,} measurement{'s' * (count != 1)}"
    if count < _FEW_MEASUREMENTS:
        return "unknown", f"Rough predictions, from only {basis}", " ".join(said)
    return "unknown", f"Predictions from {basis}" + ", not yet checked" * (not record), " ".join(said)
