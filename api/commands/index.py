"""`index`: fill the cache ahead of need."""

from collections.abc import Sequence
from dataclasses import dataclass

from compsieve.api.inputs.candidates import all_samples, unplaced_note, without
from compsieve.api.notes import tell, warn
from compsieve.api.requests.keywords import taking
from compsieve.api.requests.vectors import IndexRequest
from compsieve.api.stores import Stores
from compsieve.indexer.embedder import Model
from compsieve.indexer.prompts import PromptOptions
from compsieve.indexer.ray import Cluster
from compsieve.indexer.registry import DEFAULT_MODEL
from compsieve.query.scoring import Scoring
from compsieve.store.arguments import listed
from compsieve.store.errors import InputError
from compsieve.store.model.composition import SYMBOLS
from compsieve.store.model.method import DEFAULT_CONCEPTS, Mode
from compsieve.store.workspace.indexed import note_indexed
from compsieve.store.workspace.scores import Scores
from compsieve.store.workspace.stored import Stored

from .changed_models import changed_models
from .scores import checked_scoring, prompt_options, score, with_process_tags


@dataclass(frozen=True)
class Indexed:
    model: str
    fingerprint: str
    elements: int
    unknown_elements: tuple[str, ...]
    libraries: int
    encoded: int


@taking(IndexRequest)
def index(stores: Stores, models: Sequence[str] | str | None = None, *, request: IndexRequest) -> list[Indexed]:
    """Precompute every known element, the concepts and each library's prompts, and store the libraries' scores.

    The default models are those that this workspace has used. Only missing texts are encoded, so an interrupted run
    resumes.
    """
    names = dict.fromkeys(listed(models) or _used_models(stores, request.mode))
    libraries = [stores.project.open(name) for name in request.libraries] or stores.project.current()
    resolved = [stores.catalogue.resolve(name, request.mode or Mode.ELEMENTS) for name in names]
    warn(*changed_models(stores, resolved))
    has_prompts = request.mode is not Mode.ELEMENTS and any(model.has_prompts for model in resolved)
    if prompt_options(request) != PromptOptions() and not has_prompts:
        raise InputError("a template, digits and tags shape the prompts, so they need a model and a mode with prompts")
    return [_index_model(stores, model, libraries, request) for model in resolved]


def _used_models(stores: Stores, mode: Mode | None) -> list[str]:
    """Those that have scores here and have not been removed since, as far as they can run in this mode."""
    used = [record for record in map(stores.cache.model, Scores(stores.files).models()) if record]
    if mode is Mode.PROMPT:
        return [record.name for record in used if record.has_prompts] or [DEFAULT_MODEL]
    return [DEFAULT_MODEL, *(record.name for record in used)]


def _index_model(stores: Stores, model: Model, libraries: list[Stored], request: IndexRequest) -> Indexed:
    model.cluster = Cluster(request.ray) if request.ray else None
    concepts = tuple(request.concepts) or DEFAULT_CONCEPTS
    possible_modes = list(Mode) if model.has_prompts else [Mode.ELEMENTS]
    scorings = []
    for mode in [request.mode] if request.mode else possible_modes:
        prompt = prompt_options(request) if mode is Mode.PROMPT else PromptOptions()
        scorings.append(checked_scoring(model, mode, prompt, concepts))
    known = model.known_elements()
    model.element_vectors(known)
    scorings[0].concept_vectors()
    note_indexed(stores.files, model.fingerprint, scorings[0].concepts)
    scored = sum(_score_library(stores, stored, model, scorings) for stored in libraries)
    unknown = tuple(symbol for symbol in SYMBOLS if symbol not in known)
    return Indexed(model.name, model.fingerprint, len(known), unknown, scored, model.encoded)


def _score_library(stores: Stores, stored: Stored, model: Model, scorings: list[Scoring]) -> bool:
    """Store the scores of the samples that the model can place. Returns whether there were any."""
    samples = all_samples(stored)
    if samples is None:
        tell(f"{stored.name} is too large a grid to store scores for, and is skipped.")
        return False
    unknown = model.unknown_elements(samples.elements)
    if unknown:
        warn(unplaced_note(samples, unknown, model.name))
    placed = without(samples, unknown)
    if not len(placed):
        return False
    for scoring in scorings:
        _, items = score(stores, stored, placed, with_process_tags(scoring, placed))
        stores.project.record(stored, items, samples)
    return True
