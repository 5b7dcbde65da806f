"""What `screen`, `suggest` and `predict` share: the source, the model, the candidates and what the user is told."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import pyarrow as pa

from compsieve.api.inputs.candidates import allowed, unknown_elements, unplaced, without
from compsieve.api.inputs.following import update_crossings
from compsieve.api.inputs.library_names import Purpose
from compsieve.api.inputs.sources import Source, is_named, left_out_notes, open_source
from compsieve.api.inputs.unused_measurements import newer_file
from compsieve.api.inputs.variables import named_variables, with_variables
from compsieve.api.notes import tell
from compsieve.api.requests.choosing import CandidateRequest
from compsieve.api.requests.groups import ConceptOption
from compsieve.api.results.literature import CO_MENTION, about_topic
from compsieve.api.stores import Stores
from compsieve.indexer.ray import Cluster
from compsieve.query.literature.score import LiteratureScore
from compsieve.query.scoring import Scoring
from compsieve.store.errors import InputError
from compsieve.store.model.composition import Floats
from compsieve.store.model.constraints import Constraints
from compsieve.store.model.library import Library
from compsieve.store.model.method import DEFAULT_CONCEPTS, Mode
from compsieve.store.model.topic import TopicRecord
from compsieve.store.model.variables import ProcessVariable
from compsieve.store.reading.left_out import describe_left_out
from compsieve.store.reading.options import LeftOut
from compsieve.store.wording import option
from compsieve.store.workspace.recording import Item
from compsieve.store.workspace.screens import Screens

from .changed_models import changed_models
from .phrase import Literature, literature_for
from .ruled_out import rule_out
from .scores import checked_scoring, literature_scores, prompt_options, score


class Job:
    """One command's work on one source. Nothing is stored before `record`, so a job that fails changes nothing."""

    def __init__(self, stores: Stores, source: Source, request: CandidateRequest, purpose: Purpose) -> None:
        self.stores = stores
        self.request = request
        constraints = Constraints.parse(request.bounds, request.require, request.max_elements)

        given = ProcessVariable.several(request.process)
        measured_at = ProcessVariable.several(request.measured_at)
        opened = open_source(stores.project, source, request, purpose, given, request.no_process, measured_at)
        self.stored = opened.stored
        self.variables: list[ProcessVariable] = []
        if given or not request.no_process:
            self.variables = named_variables(stores.project, self.stored, given)
        ruled_out = rule_out(stores, self.stored, request, constraints)
        self.constraints = ruled_out.constraints
        self.without = ruled_out.without
        self.constraints.check(self.stored.data.elements)

        self.unknown_elements: list[str] = []  # to the model; set with `pool`
        self.literature: Literature | None = None  # set by `consult_literature`
        self._predicted: Sequence[str] = ()
        self._left_out = list(opened.left_out)
        self._summaries: list[str] = []
        self._warnings: list[str] = []
        self._new_scores: list[Item] = []
        self.tell(opened.summary, [*opened.warnings, *ruled_out.notes])
        if is_named(source):
            self.warn(*newer_file(stores.project, self.stored))
        if self.variables and not given:
            names = ", ".join(variable.name for variable in self.variables)
            self.tell(f"Taking {names} as a process variable, as last time; {option('no_process', True)} drops that.")

    def tell(self, summary: str, warnings: Sequence[str] = ()) -> None:
        """Tell the user now, and keep it for the result, which is all that a client over HTTP gets."""
        tell(summary, warnings)
        self._summaries.append(summary)
        self._warnings += warnings

    def warn(self, *warnings: str) -> None:
        self.tell("", warnings)

    @cached_property
    def scoring(self) -> Scoring:
        """The model, mode and concepts. Resolving them may ask the hub, so that waits until the options are checked."""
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
        self.warn(*changed_models(self.stores, [model]))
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
        return self.literature.topic if self.literature else None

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
            self.unknown_elements = unknown_elements(samples, model)
        if left_out := unplaced(samples, self.unknown_elements, model.name):
            self._left_out += left_out
            if self.request.left_out:
                self.warn(*left_out_notes(left_out))
            else:
                self.warn(f"{self.stored.name}: {describe_left_out(left_out)}")
        return without(samples, self.unknown_elements)

    def consult_literature(self) -> LiteratureScore | None:
        """What the papers say about the given or remembered phrase. The batch's reasons and record then include it."""
        found = literature_for(self.stores, self.stored, self.request, self.scoring.model.name)
        self.literature = found
        if found is None:
            return None
        self.warn(*found.notes)
        if not found.topic.is_hardly_known:
            self.tell(f"{about_topic(found.topic)} {CO_MENTION}")
        return found.score

    def scores(self, samples: Library) -> Floats:
        """Samples × concepts. Those that the workspace lacks are recorded with the screen."""
        scores, self._new_scores = score(self.stores, self.stored, samples, self.scoring)
        return scores

    def literature_scores(self, samples: Library) -> pa.Table | None:
        """As `scores`, for the phrase. None without one."""
        if self.literature is None:
            return None
        table, items = literature_scores(self.stores, self.stored, samples, self.literature)
        self._new_scores += items
        return table

    def record(self, items: Sequence[Item], samples: Library) -> None:
        """Store the library with its new scores and these items, which become the latest of their kind."""
        self.warn(*self.stores.project.record(self.stored, [*self._new_scores, *items], samples))
        self.warn(*update_crossings(self.stores.project, self.stored))
        Screens(self.stores.files).make_latest(items)
