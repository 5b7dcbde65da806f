"""An element table in JSON, as rows of cells."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

from compsieve.store.errors import InputError
from compsieve.store.model.composition import SYMBOLS
from compsieve.store.wording import listing

_BY_NUMBER = {str(number): symbol for number, symbol in enumerate(SYMBOLS, start=1)}


def json_rows(path: Path) -> list[list[str]]:
    """The header, and a row for each element."""
    try:
        records = _records(json.loads(path.read_bytes(), object_pairs_hook=_without_repeats))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path.name} cannot be read as an element table: {error}") from error
    headers = list(dict.fromkeys(header for record in records for header in record))
    body = [[_as_text(record.get(header)) for header in headers] for record in records]
    return [list(map(_as_text, headers)), *body]


def _records(data: Any) -> list[dict[str, Any]]:
    """A record for each element, from a list of records, from rows by element, or from columns by name."""
    if data and isinstance(data, list) and all(isinstance(record, dict) for record in data):
        return data
    if not (data and isinstance(data, dict) and all(isinstance(part, dict | list) for part in data.values())):
        raise ValueError('it must be like {"H": [1.0, 2.2], …} or {"H": {"radius": 31, …}, …}')
    if all(isinstance(part, list) for part in data.values()):
        if len(set(map(len, data.values()))) > 1:
            raise ValueError("its lists differ in length")
        data = {key: {str(place): cell for place, cell in enumerate(part)} for key, part in data.items()}
        if data.keys() <= _BY_NUMBER.keys():  # as CGCNN's atom_init.json
            data = {_BY_NUMBER[number]: row for number, row in data.items()}
    if not all(isinstance(part, dict) for part in data.values()):
        raise ValueError("it mixes lists and objects")
    if 2 * sum(key in SYMBOLS for key in data) > len(data):
        return [{**row, "element": symbol} for symbol, row in data.items()]
    keys = dict.fromkeys(key for column in data.values() for key in column)
    return [{"element": key if key in SYMBOLS else None} | {name: data[name].get(key) for name in data} for key in keys]


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    counts = Counter(key for key, _ in pairs)
    repeated = [key for key, count in counts.items() if count > 1]
    if repeated:
        raise ValueError(f"it gives {listing(repeated)} more than once")
    return dict(pairs)


def _as_text(cell: Any) -> str:
    if cell is None:
        return ""
    return str(int(cell) if isinstance(cell, bool) else cell).encode(errors="replace").decode()
