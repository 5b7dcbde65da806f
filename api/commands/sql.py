"""SQL over the workspace."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from compsieve.api.notes import warn
from compsieve.api.results.tables import distinct_names
from compsieve.api.stores import Stores
from compsieve.query.sql.syntax import Parameters
from compsieve.store.errors import InputError

from .changed_models import changed_records

if TYPE_CHECKING:
    import duckdb
    import pandas as pd

_TRACEBACK = re.compile(r"\. Detail: Python exception|\n\nAt:\n")
"""Where DuckDB appends one to an error that was raised in Python."""
_FUNCTION_FAILED = re.compile(r"^.*Python exception occurred while executing the UDF: \w+: ")


def connect(stores: Stores) -> "duckdb.DuckDBPyConnection":
    """A DuckDB connection with the views and the macro, which can also name your DataFrames in its queries.

    It shows the workspace as it is now: connect again to see later screens.
    """
    return stores.connections.whole()


def sql(stores: Stores, query: str, parameters: Parameters = None, **tables: Any) -> "pd.DataFrame":
    """Run a query. Keyword arguments are DataFrames or Arrow tables that it can name."""
    with running(stores, query, _without_numpy(parameters), **tables) as result:
        frame = result.df()
        frame.columns = distinct_names(result.columns)  # DuckDB would call the second `row` row_1, and the third row_2
        return frame


def _without_numpy(value: Any) -> Any:
    """Parameters as Python's own values. A DataFrame's cells and columns are NumPy's, which DuckDB refuses."""
    if isinstance(value, Mapping):
        return {name: _without_numpy(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_without_numpy(item) for item in value]
    return value.tolist() if hasattr(value, "tolist") else value


def _with_index(table: Any) -> Any:
    """A DataFrame's named index as columns, which DuckDB would drop. Any other table as it is."""
    levels = getattr(getattr(table, "index", None), "names", ())
    named = [level for level in levels if level is not None and level not in table.columns]
    return table.reset_index(named) if named else table


@contextmanager
def running(
    stores: Stores, query: str, parameters: Parameters = None, **tables: Any
) -> Iterator["duckdb.DuckDBPyRelation"]:
    """A query's result, to fetch within the block. Of several statements, the last one's."""
    warn(*_changed_models(stores, query, parameters))
    with sql_errors(), stores.connections.for_query(query, parameters, tables) as connection:
        connection.execute("SET python_enable_replacements = false")  # or it would find this function's variables
        for name, table in tables.items():
            connection.register(name, _with_index(table))
        result = connection.sql(query, params=parameters)
        yield connection.sql("SELECT true AS success") if result is None else result


def _changed_models(stores: Stores, query: str, parameters: Parameters) -> list[str]:
    """Notes on the models that a query about vectors names, if another project has given their names to others."""
    if not isinstance(query, str) or "vector" not in query.casefold():
        return []
    values = parameters.values() if isinstance(parameters, Mapping) else parameters or ()
    texts = {*re.findall("'([^']*)'", query), *(value for value in values if isinstance(value, str))}
    return changed_records(stores, [record for record in stores.cache.models() if record.name in texts])


@contextmanager
def sql_errors() -> Iterator[None]:
    import duckdb

    try:
        yield
    except duckdb.Error as error:
        message = _TRACEBACK.split(str(error))[0]
        raise InputError(_FUNCTION_FAILED.sub("", message)) from error
