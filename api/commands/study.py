"""`study`: libraries × models × modes × descriptor pairs, judged by the measurements as in the papers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
import pyarrow as pa

from compsieve.api.inputs.sources import Source, open_source
from compsieve.api.notes import tell
from compsieve.api.results.study import Study, recorded_study
from compsieve.indexer.embedder import MODES, Model
from compsieve.indexer.prompts import PromptKeywords, PromptOptions
from compsieve.indexer.registry import DEFAULT_MODEL
from compsieve.query.descriptors.vocabulary import WordFilter
from compsieve.query.evaluation.study import Pair, chance_curve, random_pairs, results, with_change
from compsieve.query.scoring import CONCEPTS, Method
from compsieve.query.target import Target, choose_target
from compsieve.store.arguments import listed
from compsieve.store.errors import InputError, LimitError
from compsieve.store.keys import short_key
from compsieve.store.model.library import Library
from compsieve.store.progress import progress
from compsieve.store.version import VERSION
from compsieve.store.workspace.history import make_latest
from compsieve.store.workspace.recording import Item
from compsieve.store.workspace.stored import Stored

from .descriptors import WordKeywords, describe, vocabulary, word_filter

if TYPE_CHECKING:
    from compsieve.api.workspace import Workspace

MAX_RANDOM = 10_000


class StudyKeywords(WordKeywords, PromptKeywords, total=False):
    pass


@dataclass(frozen=True)
class _Subject:
    stored: Stored
    library: Library
    """With any changes among its columns."""
    targets: list[Target]


def study(
    workspace: "Workspace",
    libraries: Sequence[Source] | Mapping[Any, Target] | Source = None,
    *,
    models: Sequence[str] | str | None = None,
    modes: Sequence[str] | str | None = None,
    pairs: Sequence[Sequence[str]] | None = None,
    for_metrics: Sequence[str] | str | None = None,
    random: int = 0,
    metric: str | None = None,
    goal: str | None = None,
    changes: Sequence[Sequence[str]] | None = None,
    **options: Unpack[StudyKeywords],
) -> Study:
    """Screen every library with every model, mode and pair of descriptors, judge each selection, and record it all.

    `libraries` are files, stored names or tables, or a dict that gives each its own (metric, goal); the default is the
    stored ones. `pairs` defaults to the experts' conductivity and dielectric. `for_metrics` adds the pair that
    `descriptors` chooses for each phrase, and `random` that many seeded pairs of words. Each (before, after) in
    `changes` judges by stability, the percentage change between two columns. Word2Vec skips the mode `prompt`.
    """
    if not 0 <= random <= MAX_RANDOM:
        raise (InputError if random < 0 else LimitError)(
            f"a study takes 0 to {MAX_RANDOM:,} random pairs, not {random}"
        )
    rest: dict[str, Any] = dict(options)
    prompt = PromptOptions.taken_from(rest)
    among = word_filter(**rest)
    given = [Pair.given(words) for words in pairs or [CONCEPTS]]
    subjects = _subjects(workspace, libraries, metric, goal, changes or ())
    resolved = {model.name: model for model in map(workspace.catalogue.resolve, listed(models) or [DEFAULT_MODEL])}
    methods = _methods(workspace, list(resolved.values()), listed(modes) or ["elements"], prompt)
    chosen = {
        name: list(dict.fromkeys(given + _model_pairs(workspace, model, listed(for_metrics), random, among)))
        for name, model in {method.model.name: method.model for method in methods}.items()
    }
    found: list[list[dict[str, Any]]] = [[] for _ in subjects]
    with progress(len(subjects) * len(methods), "studying", "runs") as bar:
        for subject, rows in zip(subjects, found, strict=True):
            for method in methods:
                rows += results(subject.library, method, chosen[method.model.name], subject.targets)
                bar.update()
    recorded = recorded_study(workspace, _record(workspace, subjects, found))
    return replace(recorded, encoded=sum(model.encoded for model in resolved.values()))


def _subjects(
    workspace: "Workspace", libraries: Any, metric: str | None, goal: str | None, changes: Sequence[Sequence[str]]
) -> list[_Subject]:
    if any(isinstance(change, str) or len(change) != 2 for change in changes):
        raise InputError('each change is two columns, as in changes=[("onset", "after_1h")]')
    own = libraries if isinstance(libraries, Mapping) else None
    if own and (metric or goal or any(isinstance(target, str) or len(target) != 2 for target in own.values())):
        raise InputError("a dict of libraries gives each its own (metric, goal), so metric= and goal= must be left out")
    named = list(own) if own else listed(libraries)
    subjects: dict[str, _Subject] = {}
    for source in named or [one for one in workspace.project.current() if isinstance(one.data, Library)]:
        opened = open_source(workspace.project, source)
        tell("", opened.warnings)
        stored = opened.stored
        if own:
            metric, goal = own[source]
        subject = _subject(stored, metric, goal, changes)
        if subject.targets and subjects.setdefault(stored.name, subject).stored.key != stored.key:
            raise InputError(f'two different libraries are called "{stored.name}": `compsieve add` one with --name')
        if not subject.targets:
            lacking = f'"{stored.name}" has no lone Current_at_* column to judge by'
            if named:
                raise InputError(f"{lacking}: give --metric and --goal, or --change")
            tell("", [f"{lacking}, and is skipped."])
    if not subjects:
        raise InputError("a study needs measured libraries: name their files, and if need be --metric and --goal")
    return list(subjects.values())


def _subject(stored: Stored, metric: str | None, goal: str | None, changes: Sequence[Sequence[str]]) -> _Subject:
    library = stored.data
    if not isinstance(library, Library):
        raise InputError(f"{stored.name} is a grid, which has no measurements for a study to judge by")
    target = choose_target(library, metric, goal) if metric or goal or not changes else None
    targets = [target] if target else []
    for before, after in changes:
        library, change = with_change(library, before, after)
        targets.append(change)
    for name, _ in targets:
        if not np.isfinite(library.values(name)).any():
            raise InputError(f'no sample of "{stored.name}" has a value for "{name}"')
    return _Subject(stored, library, list(dict.fromkeys(targets)))


def _methods(workspace: "Workspace", models: list[Model], modes: list[str], prompt: PromptOptions) -> list[Method]:
    wanted = [(model, mode) for model in models for mode in dict.fromkeys(modes)]
    possible = [(model, mode) for model, mode in wanted if not (model.is_word_model and mode == "prompt")]
    for model, mode in wanted:
        if mode not in MODES or not possible:
            workspace.catalogue.resolve(model.name, mode)  # raises the reason
    unused = PromptOptions() if "prompt" in modes else prompt  # which Method refuses
    return [Method(model, mode, CONCEPTS, prompt if mode == "prompt" else unused) for model, mode in possible]


def _model_pairs(
    workspace: "Workspace", model: Model, phrases: list[str], random: int, among: WordFilter
) -> list[Pair]:
    literature = [Pair(describe(workspace, model, phrase, among).pair, "literature", phrase) for phrase in phrases]
    return literature + (random_pairs(vocabulary(workspace, model, among), random) if random else [])


def _record(workspace: "Workspace", subjects: list[_Subject], found: list[list[dict[str, Any]]]) -> str:
    """The results are part of the key, so an identical study is recorded once."""
    key, first = short_key([subject.stored.key for subject in subjects], found), 0
    for subject, rows in zip(subjects, found, strict=True):
        names = dict.fromkeys(name for row in rows for name in row)
        filled = {name: [row.get(name) for row in rows] for name in names}
        # A column of nothing but nulls has no type, so the view supplies it.
        columns = {name: cells for name, cells in filled.items() if any(cell is not None for cell in cells)}
        table = pa.table({**columns, "position": range(first, first + len(rows))})
        curves = [chance_curve(subject.library.values(name), goal) for name, goal in subject.targets]
        entry = {"study": key, "library": subject.stored.key, "chance_curves": curves, "version": VERSION}
        item = Item("studies", short_key(key, subject.stored.key), entry, table)
        tell("", workspace.project.record(subject.stored, [item]))
        make_latest(workspace.files, workspace.files.manifest(), [("studies", item.key)])
        first += len(rows)
    return key
