"""A library's similarities under one method, taken from the workspace where it has them."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from compsieve.indexer.embedder import Model
from compsieve.indexer.prompts import PromptOptions, composition_prompts
from compsieve.store.errors import InputError
from compsieve.store.keys import short_key
from compsieve.store.model.composition import Floats, Ints, Vectors
from compsieve.store.model.library import Library
from compsieve.store.workspace.manifest import Entry
from compsieve.store.workspace.project import Project
from compsieve.store.workspace.recording import Item
from compsieve.store.workspace.stored import Stored

from .similarity import cosines, mixed_cosines, unit

CONCEPTS = ("conductivity", "dielectric")
_VECTORS_IN_MEMORY = 50_000


@dataclass(frozen=True)
class Method:
    """Everything that decides a composition's similarities."""

    model: Model
    mode: str
    concepts: tuple[str, ...]
    prompt: PromptOptions

    def __post_init__(self) -> None:
        if not all(concept.strip() for concept in self.concepts) or len(set(self.concepts)) < len(self.concepts):
            raise InputError(
                f"the concepts must be different words or phrases, not {' and '.join(map(repr, self.concepts))}"
            )
        if self.mode != "prompt" and self.prompt != PromptOptions():
            raise InputError("a template, digits and tags shape the prompts, so they need --mode prompt")

    def describe(self) -> Entry:
        model = self.model
        return {
            "model": model.name,
            "fingerprint": model.fingerprint,
            "mode": self.mode,
            "options": self.prompt.to_text(),
        }


def similarities(library: Library, method: Method) -> Floats:
    """Samples × concepts."""
    return cosines_to(library, method, method.model.concept_vectors(method.concepts))


def cosines_to(library: Library, method: Method, targets: Vectors) -> Floats:
    """Samples × targets. The method's own concepts play no part."""
    model = method.model
    if method.mode == "elements":
        return mixed_cosines(library.elements, library.fractions, model.element_vectors(library.elements), targets)
    prompts = composition_prompts(library, method.prompt)
    if len(prompts) > _VECTORS_IN_MEMORY:
        model.precompute(prompts)
    blocks = (prompts[start : start + _VECTORS_IN_MEMORY] for start in range(0, len(prompts), _VECTORS_IN_MEMORY))
    return np.concatenate([cosines(model.embed(block), targets) for block in blocks])


def composition_vectors(library: Library, method: Method) -> Vectors:
    """One unit vector for each sample."""
    if method.mode == "prompt":
        return method.model.embed(composition_prompts(library, method.prompt))
    return unit(library.fractions @ method.model.element_vectors(library.elements)).astype(np.float32)


def score(project: Project, stored: Stored, samples: Library, method: Method) -> tuple[Floats, list[Item]]:
    """The similarities of some or all of a library's samples, and the items that record any that are new."""
    how = {"library": stored.key, **method.describe(), "concepts": method.concepts}
    prompts = {name: how[name] for name in ("library", "model", "options")}
    known = stored_scores(project, how, samples.rows)
    if known is not None and (method.mode == "elements" or project.has("prompts", short_key(prompts))):
        return known, []
    scores = similarities(samples, method)
    items = [
        Item("scores", short_key(entry), entry, pa.table({"row": samples.rows, "similarity": column}), stored.size)
        for entry, column in zip(_entries(how), np.ascontiguousarray(scores.T), strict=True)
    ]
    if method.mode == "prompt":
        texts = pa.table({"row": samples.rows, "text": composition_prompts(samples, method.prompt)})
        items.append(Item("prompts", short_key(prompts), prompts, texts, stored.size))
    return scores, items


def stored_scores(project: Project, how: Entry, rows: Ints) -> Floats | None:
    """The similarities of these rows, if the workspace has them all. `how` is a screen's entry, or shaped like one."""
    known = [_known(project.read("scores", short_key(entry)), rows) for entry in _entries(how)]
    return None if any(column is None for column in known) else np.array(known).T


def _entries(how: Entry) -> list[Entry]:
    shared = {name: how[name] for name in ("library", "model", "fingerprint", "mode", "options")}
    return [shared | {"concept": concept} for concept in how["concepts"]]


def _known(table: pa.Table | None, rows: Ints) -> Floats | None:
    if table is None or not len(table):
        return None
    have = table["row"].to_numpy()
    positions = np.searchsorted(have, rows).clip(max=len(have) - 1)
    return table["similarity"].to_numpy()[positions] if np.array_equal(have[positions], rows) else None
