"""A file's values of one metric, merged with those that the samples already have. None changes or goes unasked."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa

from compsieve.store.errors import InputError
from compsieve.store.model.composition import Floats, Ints, Mask
from compsieve.store.model.library import failure_name, repeat_name, replicate_columns
from compsieve.store.reading.arrays import among, from_floats, labelled, to_floats
from compsieve.store.reading.cells import FAILED
from compsieve.store.wording import some_rows

_ROUNDING = 1e-5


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
        return cls(
            np.array(held).reshape(-1, size),
            np.zeros(size, bool) if marks is None else among(marks.cast(pa.string()), FAILED),
        )

    def grown(self, cells: Floats, samples: Ints, means: Floats) -> Self:
        """A file that has gained replicates since it was joined: the mean of its first ones becomes that of all."""
        if not len(self.values):
            return self
        rows = np.flatnonzero((samples >= 0) & ~np.isnan(cells))
        rows = rows[np.argsort(samples[rows], kind="stable")]
        owners, totals = samples[rows], np.append(0, np.cumsum(cells[rows]))
        starts, ends = np.searchsorted(owners, owners), np.searchsorted(owners, owners, side="right")
        counted = np.arange(1, len(rows) + 1)
        so_far = (totals[counted] - totals[starts]) / (counted - starts)
        alone = np.isfinite(self.values).sum(axis=0)[owners] == 1  # else the file's rows may be the repeats themselves
        replicate, row = np.nonzero(np.isclose(so_far, self.values[:, owners], _ROUNDING, 0) & (counted < ends) & alone)
        values = self.values.copy()
        values[replicate, owners[row]] = means[owners[row]]
        return replace(self, values=values)

    def written(self, columns: Mapping[str, pa.ChunkedArray], name: str) -> dict[str, pa.ChunkedArray]:
        """The columns with this record in them. A metric that has nothing left is gone."""
        packed = np.take_along_axis(self.values, np.argsort(np.isnan(self.values), axis=0, kind="stable"), axis=0)
        depth = int(max(np.isfinite(packed).any(axis=1).sum(), self.failed.any()))
        own = {repeat_name(name, at) if at else name: from_floats(packed[at]) for at in range(depth)}
        if self.failed.any():
            own[failure_name(name)] = labelled(self.failed, "failed")
        gone = {*replicate_columns(name, columns), failure_name(name)} - set(own)
        return {header: column for header, column in {**columns, **own}.items() if header not in gone}


def merge(old: Record, new: Record, remeasured: str | None, where: str, rows: Ints) -> tuple[Record, str]:
    """The record with the file's values, and a sentence on what became of earlier ones. `where` names the column."""
    counts = np.isfinite(old.values).sum(axis=0)
    # A value that went through a spreadsheet comes back rounded, but a correction may be that small too.
    rounding = np.where((counts == 1) & (remeasured == "replace"), 0, _ROUNDING)
    same = np.abs(new.values[:, None] - old.values) <= rounding * np.abs(old.values)  # new × old × samples
    listed = same.any(axis=0)
    if remeasured == "withdraw":
        left = Record(np.where(listed, np.nan, old.values), old.failed & ~new.failed)
        return left, _sentence("Withdrew the value", rows[listed.any(axis=0) | (old.failed & new.failed)])
    fresh = np.where(same.any(axis=1), np.nan, new.values)
    adds = np.isfinite(fresh).sum(axis=0) > 0
    # A file that repeats all of a sample's values, and has one more, contradicts none.
    clashes = (adds | (new.failed & ~old.failed)) & (listed.sum(axis=0) < counts)
    held, said = old.values, ""
    if remeasured == "replace":
        if (unclear := clashes & (counts > np.maximum(np.isfinite(new.values).sum(axis=0), 1))).any():
            raise InputError(
                f"{where} has several values in the library's {some_rows(rows[unclear])}, so it is unclear which to "
                "replace: take the wrong one back with --remeasured withdraw, and add the right one with "
                "--remeasured repeat"
            )
        held, said = np.where(clashes & ~listed, np.nan, held), _sentence("Replaced the value", rows[clashes])
    elif remeasured == "repeat":
        said = _sentence("Added a repeat", rows[adds & (counts > 0)])
        said += _sentence("Took an equal value for the same measurement", rows[listed.any(axis=0) & ~adds])
    elif clashes.any():
        first = int(np.argmax(clashes))
        now = f"{np.nanmax(fresh[:, first]):g}" if adds[first] else "a failure"
        raise InputError(
            f"{where} already has other values in the library's {some_rows(rows[clashes])}, such as "
            f"{np.nanmax(held[:, first]):g} against {now} now. Give --remeasured replace if this file corrects them, "
            "or --remeasured repeat if it holds further measurements"
        )
    record = Record(np.vstack([held, fresh]), (old.failed & ~adds) | new.failed)
    return record, said + _sentence("Noted a failure", rows[new.failed])


def _sentence(what: str, rows: Ints) -> str:
    return f" {what} in the library's {some_rows(rows)}." if len(rows) else ""
