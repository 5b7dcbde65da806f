"""Compositions as a model's vectors, and their similarities to concepts."""

from dataclasses import dataclass, field

import numpy as np

from compsieve.indexer.embedder import Model
from compsieve.indexer.prompts import PromptOptions, composition_prompts
from compsieve.store.model.composition import Floats, Vectors
from compsieve.store.model.library import Library
from compsieve.store.model.method import DEFAULT_CONCEPTS, Mode

from .similarity import cosines, mixed_cosines, unit

_VECTORS_IN_MEMORY = 50_000


@dataclass(frozen=True)
class Scoring:
    """Everything that decides a composition's similarities."""

    model: Model
    mode: Mode = Mode.ELEMENTS
    concepts: tuple[str, ...] = DEFAULT_CONCEPTS
    prompt: PromptOptions = field(default_factory=PromptOptions)

    def concept_vectors(self) -> Vectors:
        return self.model.concept_vectors(self.concepts)

    def composition_vectors(self, library: Library) -> Vectors:
        """One unit vector for each sample."""
        if self.mode is Mode.PROMPT:
            return self.model.embed(composition_prompts(library, self.prompt))
        return unit(library.fractions @ self.model.element_vectors(library.elements)).astype(np.float32)

    def similarities(self, library: Library) -> Floats:
        """Samples × concepts."""
        return self.cosines_to(library, self.concept_vectors())

    def cosines_to(self, library: Library, targets: Vectors) -> Floats:
        """Samples × targets."""
        if self.mode is Mode.ELEMENTS:
            element_vectors = self.model.element_vectors(library.elements)
            return mixed_cosines(library.elements, library.fractions, element_vectors, targets)
        prompts = composition_prompts(library, self.prompt)
        if len(prompts) > _VECTORS_IN_MEMORY:
            self.model.precompute(prompts)
        blocks = (prompts[start : start + _VECTORS_IN_MEMORY] for start in range(0, len(prompts), _VECTORS_IN_MEMORY))
        return np.concatenate([cosines(self.model.embed(block), targets) for block in blocks])
