"""The part of `study` that asks which model suits a property: cross-validation, and replays of the batches."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from typing import Any

from compsieve.api.inputs.candidates import unknown_elements, unplaced_note, without
from compsieve.api.notes import warn
from compsieve.query.evaluation.cross_validation import FOLDS, HeldOut, Regressor, errors, predictions, split
from compsieve.query.evaluation.replay import ROUNDS, distinct_compositions, pools, replay
from compsieve.query.scoring import Scoring
from compsieve.store.errors import InputError, LimitError
from compsieve.store.model.composition import Floats
from compsieve.store.model.library import Library
from compsieve.store.model.method import Method
from compsieve.store.model.objective import Objective
from compsieve.store.wording import counted, option

from .scores import embedding_of

MAX_REPLAY = 300

Row = dict[str, Any]


def placed_by_all(library: Library, scorings: Sequence[Scoring]) -> Library:
    """The samples that every model can place, so that all are judged on the same ones."""
    for model in dict.fromkeys(scoring.model for scoring in scorings):
        if unknown := unknown_elements(library, model):
            warn(f"{unplaced_note(library, unknown, model.name)}. No model is compared on those.")
            library = without(library, unknown)
    return library


def error_rows(
    library: Library, metric: str, scorings: Sequence[Scoring], held_out: HeldOut, advance: Callable[[], object]
) -> Iterator[Row]:
    """Rows of the view `model_errors`. `advance` is called twice for each scoring."""
    folded = split(library, metric, held_out)
    if folded.group_count < FOLDS:
        groups = counted(folded.group_count, held_out.removesuffix("s"))
        way_out = f": leave out {option('by_system')}" if held_out is HeldOut.SYSTEMS else ""
        raise InputError(f'"{library.name}" has {metric} for {groups}, and cross-validation needs {FOLDS}{way_out}')
    about = {"trial": "error", "metric": metric, "unit": library.units.get(metric), "measured": len(folded.values)}
    for regressor in Regressor:
        predicted: list[tuple[Scoring | None, Floats]] = []
        for scoring in scorings:
            predicted.append((scoring, predictions(folded, scoring, regressor)))
            advance()
        if regressor is Regressor.TREES:
            predicted.append((None, predictions(folded, None, regressor)))
        for one in errors(folded, regressor, predicted):
            figures = {"error_abs": one.error, "chance_error_abs": one.error_of_median}
            model = asdict(embedding_of(one.scoring)) if one.scoring else {}
            how = {"method": str(regressor), "held_out": str(held_out), "as_good_as_best": one.as_good_as_best}
            yield about | model | how | figures


def replay_rows(
    library: Library, objective: Objective, scorings: Sequence[Scoring], budget: int, advance: Callable[[], object]
) -> Iterator[Row]:
    """Rows of the view `replays`. `advance` is called twice for each scoring."""
    repeats = pools(library, objective.metric)
    most = min(distinct_compositions(repeats[0]) - 1, MAX_REPLAY)
    if budget > most:
        raise LimitError(f'a replay on "{library.name}" takes a budget of at most {most:,}, not {budget:,}')
    about = {"trial": "replay", **asdict(objective), "unit": library.units.get(objective.metric), "selected": budget}
    for method in (Method.BUDGET, Method.SUGGEST):
        for scoring in scorings:
            yield about | asdict(embedding_of(scoring)) | asdict(replay(repeats, scoring, objective, budget, method))
            advance()


def check_budget(budget: int | None) -> None:
    if budget is not None and budget < ROUNDS:
        raise InputError(f"a replay has {ROUNDS} rounds, so {option('replay')} must be at least {ROUNDS}")
