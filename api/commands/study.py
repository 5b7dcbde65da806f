"""`study`: libraries × models × modes × descriptor pairs, judged by the measurements as in the papers."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

import pyarrow as pa

from compsieve.api.inputs.candidates import unknown_elements, unplaced_note, without
from compsieve.api.inputs.sources import Source
from compsieve.api.inputs.study_subjects import Subject, study_subjects
from compsieve.api.notes import warn
from compsieve.api.requests.analysis import DescriptorsRequest, StudyRequest
from compsieve.api.requests.groups import WordGroup
from compsieve.api.requests.keywords import taking
from compsieve.api.results.refusals import worded_refusals
from compsieve.api.results.study import Study
from compsieve.api.stores import Stores
from compsieve.indexer.embedder import Model
from compsieve.indexer.prompts import PromptOptions
from compsieve.indexer.registry import DEFAULT_MODEL
from compsieve.query.evaluation.cross_validation import HeldOut
from compsieve.query.evaluation.study import Origin, Pair, Trial, chance_curve, random_pairs, trials
from compsieve.query.scoring import Scoring
from compsieve.store.errors import InputError, LimitError
from compsieve.store.keys import short_key
from compsieve.store.model.method import DEFAULT_CONCEPTS, Mode
from compsieve.store.progress import progress
from compsieve.store.workspace.studies import Studies, study_item

from .changed_models import changed_models
from .descriptors import describe, vocabulary, word_filter
from .scores import checked_scoring, embedding_of, prompt_options, with_process_tags
from .sql import connect
from .study_models import Row, check_budget, error_rows, placed_by_all, replay_rows

MAX_RANDOM = 10_000


@taking(StudyRequest)
def study(
    stores: Stores,
    libraries: Sequence[Source] | Mapping[Any, tuple[str, str]] | Source | None = None,
    *,
    request: StudyRequest,
) -> Study:
    """Screen every library with every model, mode and pair of descriptors, judge each selection, and record it all.

    `libraries` are files, stored names or tables, or a dict that gives each its own (metric, goal); the default is the
    stored ones. Word2Vec skips the mode `prompt`. An element table has no fronts, so naming one implies `validate`.
    """
    _check_random(request.random)
    given = [_given_pair(words) for words in request.pairs or [DEFAULT_CONCEPTS]]
    check_budget(request.replay)
    models = {model.name: model for model in map(stores.catalogue.resolve, request.models or [DEFAULT_MODEL])}
    warn(*changed_models(stores, models.values()))
    has_table = not all(model.has_concepts for model in models.values())
    if request.by_system or (has_table and not request.replay):
        request = replace(request, validate=True)
    subjects = study_subjects(stores.project, libraries, request)
    scorings = _scorings(stores, list(models.values()), request)
    text_models = {scoring.model.name: scoring.model for scoring in scorings if scoring.model.has_concepts}
    pairs = {name: _pairs(stores, model, given, request) for name, model in text_models.items()}

    with progress(_run_count(subjects, scorings, request), "studying", "runs") as bar, worded_refusals():
        results = [list(_trials(subject, scorings, pairs, request, bar.update)) for subject in subjects]
    recorded = recorded_study(stores, _record(stores, subjects, results))
    return replace(recorded, encoded=sum(model.encoded for model in models.values()))


def recorded_study(stores: Stores, study: str | None = None) -> Study:
    """A study that was run earlier. The default is the latest."""
    record = Studies(stores.files).get(study)
    with connect(stores) as connection:
        connection.execute("SET threads = 1")  # so that sums are taken in one order, and repeat to the last digit
        results, summaries, errors, replays = (
            connection.sql(f"FROM {view} WHERE study = ?", params=[record.id]).to_arrow_table()
            for view in ("studies", "study_summaries", "model_errors", "replays")
        )
    results = results.drop_columns(["position", "version", "created"])
    errors, replays = (table.drop_columns(["version", "created"]) for table in (errors, replays))
    return Study(record.id, results, summaries, record.chance_curves, errors, replays)


def _check_random(count: int) -> None:
    if not 0 <= count <= MAX_RANDOM:
        error = InputError if count < 0 else LimitError
        raise error(f"a study takes 0 to {MAX_RANDOM:,} random pairs, not {count}")


def _run_count(subjects: list[Subject], scorings: list[Scoring], request: StudyRequest) -> int:
    """How often `_trials` advances: once for the fronts, and twice for each cross-validation and each replay."""
    comparisons = request.validate + bool(request.replay)
    return len(scorings) * sum(1 + 2 * comparisons * len(subject.metrics) for subject in subjects)


def _trials(
    subject: Subject,
    scorings: list[Scoring],
    pairs: Mapping[str, list[Pair]],
    request: StudyRequest,
    advance: Callable[[], object],
) -> Iterator[Row]:
    """One library's rows: the fronts, the cross-validated errors and the replays."""
    scorings = [with_process_tags(scoring, subject.library) for scoring in scorings]
    for scoring in scorings:
        if subject.objectives and scoring.model.has_concepts:
            yield from _front_rows(subject, scoring, pairs[scoring.model.name])
        advance()
    library = placed_by_all(subject.library, scorings) if request.validate or request.replay else subject.library
    if request.validate:
        held_out = HeldOut.SYSTEMS if request.by_system else HeldOut.COMPOSITIONS
        for metric in subject.metrics:
            yield from error_rows(library, metric, scorings, held_out, advance)
    if request.replay:
        for objective in subject.objectives:
            yield from replay_rows(library, objective, scorings, request.replay, advance)


def _given_pair(words: Sequence[str]) -> Pair:
    pair = () if isinstance(words, str) else tuple(word.strip() for word in words)
    if len(pair) != 2 or len(set(pair)) != 2 or not all(pair):
        raise InputError(f"a pair is two different concepts, such as {DEFAULT_CONCEPTS}, not {words!r}")
    return Pair(pair, Origin.EXPERT if set(pair) == set(DEFAULT_CONCEPTS) else Origin.GIVEN)


def _scorings(stores: Stores, models: list[Model], request: StudyRequest) -> list[Scoring]:
    """Each model in each mode that it can run in."""
    modes = list(dict.fromkeys(request.modes)) or [Mode.ELEMENTS]
    wanted = [(model, mode) for model in models for mode in modes]
    possible = [(model, mode) for model, mode in wanted if model.has_prompts or mode is Mode.ELEMENTS]
    if not possible:
        stores.catalogue.resolve(models[0].name, Mode.PROMPT)  # raises the reason
    prompt = prompt_options(request)
    for_elements = PromptOptions() if Mode.PROMPT in modes else prompt  # which is refused, as nothing would use it
    return [checked_scoring(model, mode, prompt if mode is Mode.PROMPT else for_elements) for model, mode in possible]


def _pairs(stores: Stores, model: Model, given: list[Pair], request: StudyRequest) -> list[Pair]:
    """The given pairs, and those that depend on the model: the literature's for each metric, and the random ones."""
    words = DescriptorsRequest(**request.given(WordGroup))
    pairs = list(given)
    for metric in request.for_metrics:
        pairs.append(Pair(describe(stores, model, metric, words).pair, Origin.LITERATURE, metric))
    if request.random:
        pairs += random_pairs(vocabulary(stores, model, word_filter(words)), request.random)
    return list(dict.fromkeys(pairs))


def _front_rows(subject: Subject, scoring: Scoring, pairs: list[Pair]) -> list[Row]:
    """Rows of the view `studies`: one for each pair and objective."""
    unknown = unknown_elements(subject.library, scoring.model)
    if unknown:
        warn(unplaced_note(subject.library, unknown, scoring.model.name))
    library = without(subject.library, unknown)
    return [asdict(embedding_of(scoring)) | _row(one) for one in trials(library, scoring, pairs, subject.objectives)]


def _row(trial: Trial) -> Row:
    return {
        "origin": trial.pair.origin,
        "chosen_for": trial.pair.chosen_for,
        "seed": trial.pair.seed,
        "concept_a": trial.pair.words[0],
        "concept_b": trial.pair.words[1],
        "candidates": trial.candidates,
        "selected": trial.selected,
        "retained_pct": 100 * (trial.selected / trial.candidates),
        **asdict(trial.evaluation or trial.objective),
    }


def _record(stores: Stores, subjects: list[Subject], results: list[list[Row]]) -> str:
    """Store each library's part, and return the study's id. An identical study has the same one."""
    study = short_key([subject.stored.key for subject in subjects], results)
    first = 0
    for subject, rows in zip(subjects, results, strict=True):
        names = dict.fromkeys(name for row in rows for name in row)
        columns = {name: [row.get(name) for row in rows] for name in names}
        # A column of nothing but nulls has no type, so the view supplies it.
        filled = {name: cells for name, cells in columns.items() if any(cell is not None for cell in cells)}
        table = pa.table({**filled, "position": range(first, first + len(rows))})
        curves = [chance_curve(subject.library.values(one.metric), one.goal) for one in subject.objectives]
        part = study_item(study, subject.stored.key, table, curves)
        warn(*stores.project.record(subject.stored, [part]))
        Studies(stores.files).make_latest(part)
        first += len(rows)
    return study
