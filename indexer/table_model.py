"""An element table as a resolved model. It has vectors for elements, and none for any other text."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from compsieve.store.errors import InputError, ModelError
from compsieve.store.model.composition import Floats, Vectors
from compsieve.store.model.text_kind import TextKind
from compsieve.store.wording import option

from .embedder import Model
from .encoders.element_tables.table import ElementTable


class TableModel(Model):
    @cached_property
    def table(self) -> ElementTable:
        try:
            return ElementTable.from_identity(self.record.identity)
        except ValueError as error:
            raise ModelError(f"{self.name} cannot be used, as {error}: add it again") from error

    def known_elements(self) -> list[str]:
        return list(self.table.elements)

    def unknown_elements(self, elements: Sequence[str]) -> list[str]:
        return [element for element in elements if element not in self.table.elements]

    def element_vectors(self, elements: Sequence[str]) -> Vectors:
        return self.table.scaled[self._rows(elements)].astype(np.float32)

    def element_features(self, elements: Sequence[str]) -> dict[str, Floats]:
        rows = zip(self.table.elements, self.table.filled, strict=True)
        return {element: row for element, row in rows if element in elements}

    def concept_vectors(self, concepts: Sequence[str], kind: TextKind = TextKind.CONCEPT) -> Vectors:
        if concepts:
            raise self.no_words()
        return self.element_vectors([])

    def embed(self, texts: Sequence[str], kind: TextKind = TextKind.PROMPT) -> Vectors:
        raise self.no_words()

    def no_words(self) -> InputError:
        return InputError(
            f"{self.name} is an element table, which has vectors for elements and compositions, but none for words or "
            f"concepts: this needs a text model, such as {option('model', 'w2v')}"
        )

    def _rows(self, elements: Sequence[str]) -> list[int]:
        if unknown := self.unknown_elements(elements):
            lacking = ", ".join(unknown)
            raise InputError(f"{self.name} has no row for {lacking}: exclude {lacking} or use another model")
        return self.table.rows(elements)
