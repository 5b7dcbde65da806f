"""Filling the cache ahead of need, and reading vectors from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Unpack

from compsieve.api.inputs.sources import Source, open_source, or_formula
from compsieve.api.notes import tell
from compsieve.indexer.embedder import MODES, Model
from compsieve.indexer.prompts import PromptKeywords, PromptOptions
from compsieve.indexer.ray import Cluster
from compsieve.indexer.registry import DEFAULT_MODEL
from compsieve.query.scoring import CONCEPTS, Method, composition_vectors, score
from compsieve.query.selection import stored_rows
from compsieve.store.arguments import listed
from compsieve.store.errors import InputError
from compsieve.store.model.composition import SYMBOLS, Vectors
from compsieve.store.model.library import Library
from compsieve.store.workspace.indexed import note_indexed
from compsieve.store.workspace.stored import Stored

if TYPE_CHECKING:
    from compsieve.api.workspace import Workspace


@dataclass(frozen=True)
class Indexed:
    model: str
    fingerprint: str
    elements: int
    unknown_elements: tuple[str, ...]
    libraries: int
    encoded: int


def index(
    workspace: "Workspace",
    models: Sequence[str] | str | None = None,
    *,
    libraries: Sequence[str] | str | None = None,
    mode: str | None = None,
    concepts: Sequence[str] | None = None,
    ray: str | None = None,
    **prompt: Unpack[PromptKeywords],
) -> list[Indexed]:
    """Precompute every known element, the concepts and each library's prompts, and store the libraries' scores.

    The defaults are all libraries, both modes, and the models that this workspace has used. Only missing texts are
    encoded, so an interrupted run resumes. `ray` is the address of a Ray cluster to encode on.
    """
    names = dict.fromkeys(listed(models) or _used_models(workspace, mode))
    chosen = [workspace.project.open(name) for name in listed(libraries)] or workspace.project.current()
    options, words = PromptOptions.parse(**prompt), tuple(listed(concepts) or CONCEPTS)
    resolved = [workspace.catalogue.resolve(name, mode or "elements") for name in names]
    if options != PromptOptions() and (mode == "elements" or all(model.is_word_model for model in resolved)):
        raise InputError("a template, digits and tags shape the prompts, so they need a model and a mode with prompts")
    for model in resolved:
        model.cluster = Cluster(ray) if ray else None
    return [_index_model(workspace, model, chosen, mode, words, options) for model in resolved]


def embed(
    workspace: "Workspace",
    texts: Sequence[str] | str | None = None,
    *,
    compositions: Source = None,
    model: str = DEFAULT_MODEL,
    mode: str = "elements",
    **prompt: Unpack[PromptKeywords],
) -> Vectors:
    """One float32 row for each text, taken as it is, or for each of the compositions, through the cache.

    `compositions` is any source that `screen` takes, such as a list of formulas.
    """
    if (texts is None) == (compositions is None):
        raise InputError("give either texts or compositions=")
    if texts is not None:
        texts = [texts] if isinstance(texts, str) else list(texts)
        if not all(isinstance(text, str) for text in texts):
            raise InputError("texts must all be strings; compositions go in compositions=")
        return workspace.catalogue.resolve(model).embed(texts)
    opened = open_source(workspace.project, or_formula(workspace.project, compositions))
    samples = stored_rows(opened.stored)
    if samples is None:
        raise InputError(f"{opened.stored.name} has too many compositions to hold their vectors: use a coarser step")
    if samples.rows[-1] != len(samples) or (isinstance(compositions, list) and len(samples) != len(compositions)):
        raise InputError("some rows have no composition, so the vectors would not line up with them: drop those rows")
    method = Method(workspace.catalogue.resolve(model, mode), mode, CONCEPTS, PromptOptions.parse(**prompt))
    return composition_vectors(samples, method)


def _used_models(workspace: "Workspace", mode: str | None) -> list[str]:
    """Those that have scores here and have not been removed since, as far as they can run in this mode."""
    scored = dict.fromkeys(entry["model"] for entry in workspace.files.manifest()["scores"].values())
    used = [record for record in map(workspace.cache.model, scored) if record]
    if mode == "prompt":
        return [record.name for record in used if record.backend != "word2vec"] or [DEFAULT_MODEL]
    return [DEFAULT_MODEL, *(record.name for record in used)]


def _index_model(
    workspace: "Workspace",
    model: Model,
    libraries: list[Stored],
    only_mode: str | None,
    concepts: tuple[str, ...],
    prompt: PromptOptions,
) -> Indexed:
    known = model.known_elements()
    model.element_vectors(known)
    model.concept_vectors(concepts)
    note_indexed(workspace.files, model.fingerprint, concepts)
    modes = [only_mode] if only_mode else MODES[:1] if model.is_word_model else MODES
    scored = 0
    for stored in libraries:
        samples: Library | None = stored_rows(stored)
        if samples is None:
            tell(f"{stored.name} is too large a grid to store scores for, and is skipped.")
        elif unknown := [element for element in samples.elements if element not in known]:
            tell("", [f"{model.name} does not know {', '.join(unknown)}, so {stored.name} is skipped."])
        else:
            for mode in modes:
                method = Method(model, mode, concepts, prompt if mode == "prompt" else PromptOptions())
                workspace.project.record(stored, score(workspace.project, stored, samples, method)[1], samples)
            scored += 1
    rest = tuple(symbol for symbol in SYMBOLS if symbol not in known)
    return Indexed(model.name, model.fingerprint, len(known), rest, scored, model.encoded)
