"""What the cache remembers about a named model."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from compsieve.store.keys import short_key

ELEMENT_TABLE = "element_tables"
BACKENDS = ("word2vec", "transformer", "remote", ELEMENT_TABLE)


@dataclass(frozen=True)
class ModelRecord:
    name: str
    backend: str
    """One of `BACKENDS`."""
    source: str
    """A hub id, a path, a URL, or `cache:FILE` for a model that the cache itself keeps."""
    identity: dict[str, Any]
    """Everything that decides the vectors."""
    settings: dict[str, Any] = field(default_factory=dict)
    """What the user asked for when adding the model, to resolve it the same way again."""
    stamp: str = ""
    """The state of a local model's files when it was resolved."""
    rare_elements: dict[str, int] = field(default_factory=dict)
    """Mentions of each element that a word model's corpus has too few of."""

    @cached_property
    def fingerprint(self) -> str:
        return short_key(self.backend, self.identity)

    @property
    def has_prompts(self) -> bool:
        """Whether the model reads sentences, as opposed to looking up words or elements."""
        return self.backend in ("transformer", "remote")
