"""What `screen`, `suggest` and `predict` share: reading the source, resolving the model and recording the result."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from compsieve.api.inputs.candidates import allowed, unknown_elements, unplaced, without
from compsieve.api.inputs.named import Purpose
from compsieve.api.inputs.sources import Source, left_out_notes, open_source
from compsieve.api.inputs.variables import named_variables, with_variables
from compsieve.api.notes import tell
from compsieve.api.requests.choosing import CandidateRequest
from compsieve.api.requests.groups import ConceptOption
from compsieve.api.results.literature import CO_MENTION, about_topic
from compsieve.api.results.reasons import BEATING, picks_table
from compsieve.api.results.screen import Screen
from compsieve.api.results.selection import Selection
from compsieve.api.stores import Stores
from compsieve.indexer.ray import Cluster
from compsieve.query.batches.picks import Picks
from compsieve.query.literature.score import LiteratureScore
from compsieve.query.scoring import Scoring
from compsieve.store.errors import InputError
from compsieve.store.model.composition import Floats
from compsieve.store.model.constraints import Constraints
from compsieve.store.model.evaluation import Evaluation
from compsieve.store.model.fit import FitRecord
from compsieve.store.model.grid import STORED_GRID, Grid
from compsieve.store.model.library import Library
from compsieve.store.model.method import DEFAULT_CONCEPTS, Method, Mode
from compsieve.store.model.objective import Objective
from compsieve.store.model.topic import TopicRecord
from compsieve.store.model.variables import ProcessVariable
from compsieve.store.reading.left_out import describe_left_out
from compsieve.store.reading.options import LeftOut
from compsieve.store.wording import option
from compsieve.store.workspace.recording import Item
from compsieve.store.workspace.screens import (
    Parameters,
    ScreenRecord,
    Screens,
    evaluation_item,
    screen_item,
    systems_item,
    trade_offs_item,
)

from .phrase import Literature, literature_for
from .scores import checked_scoring, embedding_of, literature_scores, prompt_options, score


class Job:
    """Nothing is stored before `finish`, so a job that fails leaves the workspace as it was."""

    def __init__(self, stores: Stores, source: Source, request: CandidateRequest, purpose: Purpose) -> None:
        self.stores = stores
        self.request = request
        self.constraints = Constraints.parse(request.bounds, request.require, request.max_elements)

        given = ProcessVariable.several(request.process)
        opened = open_source(stores.project, source, request, purpose, given, request.no_process)
        self.stored = opened.stored
        self.variables = named_variables(stores.project, self.stored, given) if given or not request.no_process else []
        self._predicted: Sequence[str] = ()
        self.constraints.check(self.stored.data.elements)
        self._left_out = list(opened.left_out)
        self._summaries: list[str] = []
        self._warnings: list[str] = []
        self._unknown: list[str] = []
        self._new_scores: list[Item] = []
        self._literature: Literature | None = None
        self.tell(opened.summary, opened.warnings)
        if self.variables and not given:
            names = ", ".join(variable.name for variable in self.variables)
            self.tell(f"Taking {names} as a process variable, as last time; {option('no_process', True)} drops that.")

    def tell(self, summary: str, warnings: Sequence[str] = ()) -> None:
        """Tell the user now, and keep it for the result, which is all that a client over HTTP gets."""
        tell(summary, warnings)
        self._summaries.append(summary)
        self._warnings += warnings

    @cached_property
    def scoring(self) -> Scoring:
        """Resolved on first use, which may ask the hub, so that a wrong option is refused before."""
        request = self.request
        given = request.concepts if isinstance(request, ConceptOption) else ()
        concepts = tuple(concept.strip() for concept in given or DEFAULT_CONCEPTS)
        if len(concepts) != 2:
            example = " and ".join(DEFAULT_CONCEPTS)
            raise InputError(f"a screen needs two concepts, such as {example}, not {len(concepts)}")
        prompt = prompt_options(request)
        if request.mode is Mode.PROMPT and isinstance(self.stored.data, Library):
            prompt = prompt.tagging(self.allowed.process)
        model = self.stores.catalogue.resolve(request.model, request.mode)
        model.cluster = Cluster(request.ray) if request.ray else None
        return checked_scoring(model, request.mode, prompt, concepts)

    @property
    def reading(self) -> str:
        """The summaries that were told so far."""
        return "\n".join(filter(None, self._summaries))

    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(self._warnings)

    @property
    def left_out(self) -> tuple[LeftOut, ...]:
        return tuple(sorted(self._left_out, key=lambda one: one.row))

    @property
    def topic(self) -> TopicRecord | None:
        """What the literature was consulted on."""
        return self._literature.topic if self._literature else None

    def set_aside(self, metrics: Sequence[str]) -> None:
        """Keep the metrics that are to be predicted from being process variables. Call it before using any sample."""
        self._predicted = metrics

    @cached_property
    def allowed(self) -> Library:
        """The samples that meet the constraints, with their process variables."""
        samples = allowed(self.stored.data, self.constraints, self.request.mode)
        return with_variables(samples, self.variables, self.request.no_process, self._predicted)

    @property
    def process_parameters(self) -> dict[str, Any]:
        """The options that name the same process variables and values again."""
        process = {variable.name: list(variable.values) for variable in self.variables}
        return {"process": process, "no_process": self.request.no_process}

    @cached_property
    def pool(self) -> Library:
        """The samples to choose among: those that are allowed, less those with an element that the model lacks."""
        samples, model = self.allowed, self.scoring.model
        if isinstance(self.stored.data, Library):
            self._unknown = unknown_elements(samples, model)
        if left_out := unplaced(samples, self._unknown, model.name):
            self._left_out += left_out
            listed = left_out_notes(left_out) if self.request.left_out else []
            self.tell("", [f"{self.stored.name}: {describe_left_out(left_out)}", *listed])
        return without(samples, self._unknown)

    def consult_literature(self) -> LiteratureScore | None:
        """What the papers say about the given or remembered phrase. The batch's reasons and record then include it."""
        found = self._literature = literature_for(self.stores, self.stored, self.request, self.scoring.model.name)
        if found is None:
            return None
        self.tell("", found.notes)
        if not found.topic.is_hardly_known:
            self.tell(f"{about_topic(found.topic)} {CO_MENTION}")
        return found.score

    def scores(self, samples: Library) -> Floats:
        """Samples × concepts. Those that the workspace lacks are recorded with the screen."""
        scores, self._new_scores = score(self.stores, self.stored, samples, self.scoring)
        return scores

    def ranked(self, picks: Picks, hope: str = BEATING) -> Selection:
        """The selection of these picks from the pool. `hope` is what their chances are of."""
        is_too_large = isinstance(self.stored.data, Grid) and len(self.pool) > STORED_GRID
        samples = self.pool.take(np.sort(picks.positions)) if is_too_large else self.pool
        scores, found = self.scores(samples), self._literature
        if found is None:
            return Selection(samples, len(self.pool), scores, picks_table(self.pool, picks, None, hope))
        table = picks_table(self.pool, picks, None if found.topic.is_hardly_known else found.score, hope)
        literature, items = literature_scores(self.stores, self.stored, samples, found)
        self._new_scores += items
        return Selection(samples, len(self.pool), scores, table, literature=literature)

    def record(self, items: Sequence[Item], samples: Library) -> None:
        """Store the library with its new scores and these items, which become the latest of their kind."""
        self.tell("", self.stores.project.record(self.stored, [*self._new_scores, *items], samples))
        Screens(self.stores.files).make_latest(items)

    def finish(
        self,
        method: Method,
        parameters: Parameters,
        selection: Selection,
        objective: Objective | None = None,
        evaluation: Evaluation | None = None,
        fits: Sequence[FitRecord] = (),
        also: Sequence[Item] = (),
    ) -> Screen:
        """Record the library, its scores, the screen and what is to be recorded `also`, in one step."""
        topic = self.topic
        if topic:
            parameters = replace(parameters, phrase=topic.phrase, literature=topic.literature)
        parameters = replace(parameters, **self.process_parameters)
        fit = next((one for one in fits if one.metric == parameters.metric), None)
        record = ScreenRecord(
            library=self.stored.key,
            embedding=embedding_of(self.scoring),
            concepts=self.scoring.concepts,
            method=method,
            parameters=replace(parameters, unknown_elements=self._unknown, **self.constraints.to_json()),
            candidates=selection.candidates,
            digest=self.stored.digest if method is Method.SUGGEST else None,
            fit=fit,
            further_fits=tuple(one for one in fits if one is not fit),
            topic=topic,
        )
        screen = screen_item(record, _with_similarities(selection))
        results = [screen, evaluation_item(screen.key, evaluation)] if evaluation else [screen]
        systems = [] if selection.systems is None else [systems_item(screen.key, selection.systems)]
        trade_offs = [trade_offs_item(screen.key, selection.trade_offs.table)] if selection.trade_offs else []
        self.record([*results, *systems, *trade_offs, *also], selection.samples)

        result = Screen(
            record=replace(record, id=screen.key),
            library=self.stored.name,
            selection=selection,
            objective=objective,
            evaluation=evaluation,
            rare_elements=self.scoring.model.record.rare_elements,
            encoded=self.scoring.model.encoded,
            reading=self.reading,
            warnings=self.warnings,
            left_out=self.left_out,
        )
        tell("", map(str, result.cautions))
        return result


def _with_similarities(selection: Selection) -> pa.Table:
    """The picks with their similarities to the two concepts, which are null for a model that has none."""
    a, b = list(np.array(selection.scores[selection.positions].T)) or [pa.nulls(len(selection.picks), "float64")] * 2
    return selection.picks.append_column("similarity_a", [a]).append_column("similarity_b", [b])
