"""A library's identity in a workspace."""

from dataclasses import dataclass, replace
from typing import Self

from compsieve.store.errors import InputError
from compsieve.store.keys import short_key
from compsieve.store.model.grid import Grid
from compsieve.store.model.library import Library

from .decimal_marks import DecimalMark
from .library_parts import revision_of

Revisions = frozenset[tuple[str, str]]
"""The keys of libraries that have a ledger, each with its revision."""


@dataclass(frozen=True)
class Stored:
    """A library, or a grid, with the key that results refer to it by.

    The key outlives renaming, and the joining of further measurements, which changes no sample.
    """

    key: str
    name: str
    data: Library | Grid
    digest: str
    origin: str
    """The digest of the source alone, before any measurements were joined to it."""
    source: str | None = None
    """The name of the file that it was read from."""
    is_new: bool = True
    """False once it comes from the workspace. Recording results for such a library never takes a name back."""
    revision: str | None = None
    """The last step of the ledger that the workspace held under this key, when this was opened."""
    lineage: str | None = None
    """The key of the first form of its file, if its ledger was carried over from there."""
    forms: Revisions | None = None
    """The revisions of all forms of its file, if its ledger depends on them."""
    as_read: "Stored | None" = None
    """The source before the workspace was consulted, as long as nothing else has changed it."""
    notes: tuple[str, ...] = ()
    """For the user, once this is recorded: what became of earlier measurements."""
    decimal: DecimalMark | None = None
    """If one was given or remembered for the file that this was just read from."""

    def with_measurements(self, joined: Library) -> Self:
        """The same samples under the same key. A grid thereby becomes a library."""
        digest = self.digest if joined is self.data else joined.digest
        return replace(self, data=joined, digest=digest, as_read=None)

    @property
    def first_key(self) -> str:
        """The key of the first form of its file that it shares a ledger with, which may be its own."""
        return self.lineage or self.key

    @property
    def has_new_steps(self) -> bool:
        return isinstance(self.data, Library) and revision_of(self.data) not in (None, self.revision)

    @property
    def size(self) -> int:
        return len(self.data) if isinstance(self.data, Library) else self.data.size


def identify(name: str, data: Library | Grid, source: str | None = None) -> Stored:
    """The key that this data has, or would have, under this name."""
    if not isinstance(name, str) or not name.strip() or not name.isprintable() or len(name) > 200:
        raise InputError(f"a library's name must be 1 to 200 printable characters, not {name!r:.200}")
    digest = data.digest if isinstance(data, Library) else short_key("grid", data.elements, data.divisions)
    return Stored(short_key(name, digest), name, data, digest, digest, source)


def displaced_name(key: str, name: str) -> str:
    """What a library is called once different data has taken its name."""
    return f"{name}@{key[:8]}"


def is_named_after(key: str, name: str, original: str) -> bool:
    """Whether the library with this key and name is called `original`, or was until it was displaced."""
    return name in (original, displaced_name(key, original))


def is_displaced(key: str, name: str) -> bool:
    return name.endswith(displaced_name(key, ""))
