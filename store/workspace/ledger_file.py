"""A ledger as one Parquet table of entries, with its steps in the manifest.

`row`, `status`, `unit`, `file` and `time` follow from the rest. They are written out so that SQL only has to select.
"""

from collections.abc import Sequence
from dataclasses import asdict, replace
from enum import IntEnum
from typing import Any

import numpy as np
import pyarrow as pa

from compsieve.store.model.library import Library
from compsieve.store.model.measurements import Action, Entries, Measurements, Status, Step, StepKind
from compsieve.store.model.readings import Codes, Kind, Texts


def describe(ledger: Measurements) -> dict[str, Any]:
    return {"steps": [asdict(step) for step in ledger.steps], "units": dict(ledger.units)}


def to_table(ledger: Measurements, library: Library) -> pa.Table:
    entries = ledger.entries
    positions = library.positions_of_serials[entries.samples]
    metrics = _coded(entries.metrics)
    units = {**ledger.units, **library.units}
    return pa.table(
        {
            "number": np.arange(len(entries)),
            "reading": entries.readings,
            "step": entries.steps,
            "sample": entries.samples,
            "action": _named(entries.actions, Action),
            "metric": metrics,
            "kind": _named(entries.kinds, Kind),
            "value": pa.array(entries.values, from_pandas=True),
            "error": pa.array(entries.errors, from_pandas=True),
            "conditions": _coded(entries.conditions),
            "note": _coded(entries.notes),
            "row": pa.array(library.rows[positions], mask=positions < 0),
            "status": _named(ledger.statuses, Status),
            "unit": _looked_up(metrics.indices, [units.get(name, "") for name in metrics.dictionary.to_pylist()]),
            "file": _looked_up(entries.steps, [step.file or "" for step in ledger.steps]),
            "time": _looked_up(entries.steps, [step.time for step in ledger.steps]),
        }
    )


def from_table(described: dict[str, Any], table: pa.Table) -> Measurements:
    entries = Entries(
        samples=table["sample"].to_numpy(),
        kinds=_codes(table["kind"], Kind),
        values=table["value"].to_numpy(),
        errors=table["error"].to_numpy(),
        conditions=_texts(table["conditions"]),
        metrics=_texts(table["metric"]),
        actions=_codes(table["action"], Action),
        readings=table["reading"].to_numpy(),
        steps=table["step"].to_numpy(),
        notes=_texts(table["note"]),
    )
    return Measurements(tuple(map(_step, described["steps"])), entries, described["units"])


def _step(fields: dict[str, Any]) -> Step:
    position = tuple(fields["position"]) if fields["position"] else None
    return replace(Step(**fields), kind=StepKind(fields["kind"]), position=position, targets=tuple(fields["targets"]))


def _coded(texts: Texts) -> pa.DictionaryArray:
    return pa.array(texts, pa.string()).dictionary_encode()


def _looked_up(indices: Any, texts: Sequence[str]) -> pa.DictionaryArray:
    distinct = _coded(np.array(texts, object))
    return pa.DictionaryArray.from_arrays(distinct.indices.take(indices), distinct.dictionary)


def _named(codes: Codes, members: type[IntEnum]) -> pa.DictionaryArray:
    return _looked_up(codes, [member.name.lower() for member in members])


def _texts(column: pa.ChunkedArray) -> Texts:
    coded = column.combine_chunks().dictionary_encode()
    return np.array(coded.dictionary.to_pylist(), object)[coded.indices.to_numpy()]


def _codes(column: pa.ChunkedArray, members: type[IntEnum]) -> Codes:
    coded = column.combine_chunks().dictionary_encode()
    codes = np.array([members[name.upper()] for name in coded.dictionary.to_pylist()], np.int8)
    return codes[coded.indices.to_numpy()]
