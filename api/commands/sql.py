"""SQL over the workspace."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from compsieve.query.sql import views
from compsieve.store.errors import InputError

if TYPE_CHECKING:
    import duckdb
    import pandas as pd

    from compsieve.api.workspace import Workspace

Parameters = Sequence[Any] | Mapping[str, Any] | None


def connect(workspace: "Workspace") -> "duckdb.DuckDBPyConnection":
    """A DuckDB connection with the views and the macro, which can also name your DataFrames in its queries.

    It shows the workspace as it is now: connect again to see later screens.
    """
    return views.connect(workspace.files, workspace.cache)


def sql(workspace: "Workspace", query: str, parameters: Parameters = None, **tables: Any) -> "pd.DataFrame":
    """Run a query. Keyword arguments are DataFrames or Arrow tables that it can name."""
    with running(workspace, query, parameters, **tables) as result:
        return result.df()


@contextmanager
def running(
    workspace: "Workspace", query: str, parameters: Parameters = None, **tables: Any
) -> Iterator["duckdb.DuckDBPyRelation"]:
    """A query's result, to fetch within the block. Of several statements, the last one's."""
    with sql_errors(), workspace.connections.for_query(query) as connection:
        connection.execute("SET python_enable_replacements = false")  # or it would find this function's variables
        for name, table in tables.items():
            connection.register(name, table)
        result = connection.sql(query, params=parameters)
        yield connection.sql("SELECT true AS success") if result is None else result


@contextmanager
def sql_errors() -> Iterator[None]:
    import duckdb

    try:
        yield
    except duckdb.Error as error:
        raise InputError(str(error).partition(". Detail: Python exception")[0]) from error  # less a traceback
