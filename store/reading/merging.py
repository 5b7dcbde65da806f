"""A file's values of one metric, merged with those that the samples already have. None changes or goes unasked."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from ..composition import Floats, Ints, Mask
from ..errors import InputError
from ..library import failure_name, repeat_name, replicate_columns
from .arrays import filled, from_floats, labelled, to_floats
from .table import some_rows


@dataclass(frozen=True)
class Record:
    """All that is known of one metric."""

    values: Floats
    """Replicates × samples, with NaN for none."""
    failed: Mask

    @classmethod
    def of(cls, columns: Mapping[str, pa.ChunkedArray], name: str, size: int) -> Self:
        held = [to_floats(columns[one]) for one in replicate_columns(name, columns) if one in columns]
        marks = columns.get(failure_name(name))
        return cls(np.array(held).reshape(-1, size), np.zeros(size, bool) if marks is None else filled(marks))

    def written(self, columns: Mapping[str, pa.ChunkedArray], name: str) -> dict[str, pa.ChunkedArray]:
        """The columns with this record in them. A metric that has nothing left is gone."""
        packed = np.take_along_axis(self.values, np.argsort(np.isnan(self.values), axis=0, kind="stable"), axis=0)
        depth = int(max(np.isfinite(packed).any(axis=1).sum(), self.failed.any()))
        own = {repeat_name(name, at) if at else name: from_floats(packed[at]) for at in range(depth)}
        if self.failed.any():
            own[failure_name(name)] = labelled(self.failed, "failed")
        gone = {*replicate_columns(name, columns), failure_name(name)} - set(own)
        return {header: column for header, column in {**columns, **own}.items() if header not in gone}


def merge(old: Record, new: Floats, failed: Mask, remeasured: str | None, where: str, rows: Ints) -> tuple[Record, str]:
    """The record with the file's values, and a sentence on what became of earlier ones. `where` names the column."""
    # A value that went through a spreadsheet comes back rounded.
    same = np.isclose(new, old.values, rtol=1e-5, atol=0)
    if remeasured == "withdraw":
        left = Record(np.where(same, np.nan, old.values), old.failed & ~failed)
        return left, _sentence("Withdrew the value", rows[same.any(axis=0) | (old.failed & failed)])
    counts = np.isfinite(old.values).sum(axis=0)
    fresh = ~np.isnan(new) & ~same.any(axis=0)
    clashes = (fresh | (failed & ~old.failed)) & (counts > 0)
    held, said = old.values, _sentence("Added a repeat", rows[clashes & fresh])
    if remeasured == "replace":
        if (unclear := clashes & (counts > 1)).any():
            raise InputError(
                f"{where} has several values in library {some_rows(rows[unclear])}, so it is unclear which to replace: "
                "take the wrong one back with --remeasured withdraw, and add the right one with --remeasured repeat"
            )
        held, said = np.where(clashes, np.nan, held), _sentence("Replaced the value", rows[clashes])
    elif remeasured is None and clashes.any():
        first = int(np.argmax(clashes))
        now = f"{new[first]:g}" if fresh[first] else "a failure"
        raise InputError(
            f"{where} already has other values in library {some_rows(rows[clashes])}, such as {held[0, first]:g} "
            f"against {now} now. Give --remeasured replace if this file corrects them, or --remeasured repeat if it "
            "holds further measurements"
        )
    record = Record(np.vstack([held, np.where(fresh, new, np.nan)]), (old.failed & ~fresh) | failed)
    return record, said + _sentence("Noted a failure", rows[failed])


def _sentence(what: str, rows: Ints) -> str:
    return f" {what} in library {some_rows(rows)}." if len(rows) else ""
