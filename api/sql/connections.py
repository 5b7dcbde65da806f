"""DuckDB connections to a workspace, each with as little of it as its query can read."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import TYPE_CHECKING

from compsieve.query.sql.database import empty_database, open_database
from compsieve.query.sql.scope import EVERYTHING, Scope, scope_of
from compsieve.query.sql.syntax import Parameters, parse_select
from compsieve.store.cache.vectors import VectorCache
from compsieve.store.errors import InputError
from compsieve.store.workspace import WorkspaceFiles
from compsieve.store.workspace.catalog import Catalog

from .sources import Sources

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_DATABASES_KEPT = 8


class Connections:
    """A connection shows the workspace as it was when it was made. Nothing is locked meanwhile."""

    def __init__(self, files: WorkspaceFiles, cache: VectorCache) -> None:
        self._files = files
        self._cache = cache
        self._state: tuple[Catalog, dict[Scope, tuple[Sources, DuckDBPyConnection]]] | None = None

    def whole(self, for_others: bool = False) -> "DuckDBPyConnection":
        """A database of its own with every view and library. See `Sources.for_others`."""
        sources = self._sources(Catalog.of(self._files), EVERYTHING, for_others)
        return open_database(EVERYTHING.views, sources)

    def sealed(self, query: str, parameters: Parameters) -> "DuckDBPyConnection":
        """A database of its own for someone else's query, which works even if DuckDB is denied every file."""
        scope = self._scope(query, parameters) or EVERYTHING
        catalog, _ = self._current()
        return open_database(scope.views, self._sources(catalog, scope, for_others=True), sealed=True)

    @contextmanager
    def for_query(
        self, query: str, parameters: Parameters, own_tables: Collection[str]
    ) -> "Iterator[DuckDBPyConnection]":
        """A connection for one query. A SELECT changes nothing, so those of one scope share their database."""
        scope = self._scope(query, parameters, own_tables)
        if scope is None:
            with self.whole() as connection:
                yield connection
            return
        catalog, kept = self._current()
        opened = kept.get(scope)
        if opened is None:
            sources = self._sources(catalog, scope, for_others=False)
            database = open_database(scope.views, sources)
            latest = [*kept.items(), (scope, (sources, database))][-_DATABASES_KEPT:]
            self._state = catalog, dict(latest)
        else:
            sources, database = opened
            sources.refresh()
        with database.cursor() as cursor:  # `database` owns the Python functions, and so must outlive the query
            yield cursor

    def _scope(self, query: str, parameters: Parameters, own_tables: Collection[str] = ()) -> Scope | None:
        """What a query can read. None unless it is one SELECT."""
        with self._parser.cursor() as parser:
            if not parser.extract_statements(query):
                raise InputError("the query is empty")
            with suppress(RecursionError):  # DuckDB nests deeper than Python
                select = parse_select(parser, query)
                return None if select is None else scope_of(select, parameters, own_tables)
        return None

    def _current(self) -> "tuple[Catalog, dict[Scope, tuple[Sources, DuckDBPyConnection]]]":
        """The catalog as it is now, and the databases that were opened on it."""
        state = self._state
        if state is None or not state[0].is_current():
            state = self._state = Catalog.of(self._files), {}
        return state

    def _sources(self, catalog: Catalog, scope: Scope, for_others: bool) -> Sources:
        part = catalog if scope.owners is None else catalog.only(scope.owners.libraries, scope.owners.screens)
        return Sources(self._files, self._cache, part, catalog, for_others)

    @cached_property
    def _parser(self) -> "DuckDBPyConnection":
        return empty_database(sealed=True)
