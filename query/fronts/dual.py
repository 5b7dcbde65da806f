"""The dual Pareto front of points in the concept plane, by the macro in `sql/fronts.sql`."""

from functools import cache
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from compsieve.query.refusals import UndefinedScoreError
from compsieve.query.sql.scripts import sql_script
from compsieve.store.model.composition import Floats, Ints

if TYPE_CHECKING:
    import duckdb

FRONT_A, FRONT_B, BOTH = 1, 2, 3

_QUERY = """
SELECT position, list_position(['a', 'b', 'both'], on_front) AS code
FROM label_fronts(points, a, b, {part}) WHERE on_front IS NOT NULL
"""


def dual_front(points: Floats, parts: Ints | None = None) -> Ints:
    """For each point (a, b): FRONT_A (max a, min b), FRONT_B (min a, max b), BOTH, or 0 for neither.

    With `parts`, each point competes only with those of the same part number.
    """
    if not np.isfinite(points).all():
        raise UndefinedScoreError
    columns = {"position": np.arange(len(points)), "a": points[:, 0], "b": points[:, 1]}
    if parts is not None:
        columns["part"] = parts
    with _connection().cursor() as cursor:
        cursor.register("points", pa.table(columns))
        found = cursor.execute(_QUERY.format(part="0" if parts is None else "part")).fetchnumpy()
    codes = np.zeros(len(points), dtype=np.int64)
    codes[found["position"]] = found["code"]
    return codes


@cache
def _connection() -> "duckdb.DuckDBPyConnection":
    import duckdb

    return duckdb.connect().execute(sql_script("fronts"))
