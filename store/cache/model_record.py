"""What the cache remembers about a named model."""

from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any

from compsieve.store.keys import short_key


class Backend(StrEnum):
    """The kinds of model. Each value is the name of a folder in `indexer/encoders`."""

    WORD2VEC = "word2vec"
    TRANSFORMER = "transformer"
    REMOTE = "remote"
    ELEMENT_TABLE = "element_tables"


@dataclass(frozen=True)
class ModelRecord:
    name: str
    backend: str
    """A `Backend`, unless a later version of compsieve wrote the record into a shared cache."""
    source: str
    """A hub id, a path, a URL, or `cache:FILE` for a model that the cache itself keeps."""
    identity: dict[str, Any]
    """Everything that decides the vectors. For an element table, that is the table itself."""
    settings: dict[str, Any] = field(default_factory=dict)
    """What the user asked for when adding the model, to resolve it the same way again."""
    stamp: str = ""
    """The state of a local model's files when it was resolved."""
    rare_elements: dict[str, int] = field(default_factory=dict)
    """Mentions of each element that a word model's corpus has too few of."""

    def __repr__(self) -> str:
        return (
            f"ModelRecord(name={self.name!r}, backend={str(self.backend)!r}, source={self.source!r}, "
            f"fingerprint={self.fingerprint!r})"
        )

    @cached_property
    def fingerprint(self) -> str:
        return short_key(self.backend, self.identity)

    @property
    def served_elements(self) -> list[str] | None:
        """For a word model behind an endpoint, the elements that it knows. None for any other model."""
        elements = self.identity.get("elements")
        return elements if self.backend == Backend.REMOTE and isinstance(elements, list) else None

    @property
    def looks_up_words(self) -> bool:
        """Whether it is a word model, here or behind an endpoint."""
        return self.backend == Backend.WORD2VEC or self.served_elements is not None

    @property
    def has_prompts(self) -> bool:
        """Whether the model reads sentences, as opposed to looking up words or elements."""
        return self.backend in (Backend.TRANSFORMER, Backend.REMOTE) and not self.looks_up_words
