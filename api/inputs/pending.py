"""The samples that are being measured now, which a suggestion must not propose again."""

import re
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
import pyarrow as pa

from compsieve.api.requests.choosing import SourceRequest
from compsieve.store.arguments import listed, whole
from compsieve.store.errors import InputError, NotFoundError
from compsieve.store.joining.join import find_samples
from compsieve.store.model.grid import Grid
from compsieve.store.model.library import Library
from compsieve.store.workspace.project import Project
from compsieve.store.workspace.stored import Stored

from .earlier_forms import forms_to_join_by
from .sources import as_table, is_named, or_formula, other_library


def under_way(
    project: Project, stored: Stored, pending: Sequence[Any], reading: SourceRequest
) -> tuple[list[int], list[Library]]:
    """The source's own rows that are pending, and the pending samples that are known only by their compositions."""
    rows = set()
    libraries = []
    for item in pending:
        found = _own_rows(project, stored, item)
        if found is not None:
            rows.update(found)
            continue
        try:
            libraries.append(other_library(project, or_formula(project, item), reading))
        except InputError as error:
            if is_named(item) or isinstance(error, NotFoundError):
                raise
            raise InputError(
                f'the pending samples need compositions, or rows, ids or positions that "{stored.name}" all has: '
                f"{error}"
            ) from error
    return sorted(rows), libraries


def at_rows(own: Library | Grid, rows: list[int]) -> Library:
    """The pending samples with these ascending row numbers."""
    last = own.size if isinstance(own, Grid) else own.rows[-1]
    absent = [row for row in rows if not 1 <= row <= last or (isinstance(own, Library) and row not in own.rows)]
    if absent:
        raise InputError(f'row {absent[0]} is pending, but "{own.name}" has no such sample')
    return own.library(np.array(rows)) if isinstance(own, Grid) else own.take(np.isin(own.rows, rows))


def _own_rows(project: Project, stored: Stored, item: Any) -> list[int] | None:
    """The rows of the source that a number, a text or a table names. None if it names other samples."""
    own = stored.data
    if isinstance(item, Real):  # a column of rows turns float as soon as pandas meets a gap
        return [whole(int(float(item)) if float(item).is_integer() else item, "pending row")]
    if hasattr(item, "columns") and not len(item):
        return []
    if isinstance(item, str) and is_named(item):
        return _typed_rows(own, item)
    if not isinstance(own, Library) or is_named(item):
        return None
    found = find_samples(own, as_table(item), forms_to_join_by(project, stored))
    return None if found is None else found.tolist()


def _typed_rows(own: Library | Grid, text: str) -> list[int] | None:
    """The rows of `3,17` or `A3,A17`, with `row=` or `id=` in front where need be. None for a text that is neither."""
    if text.startswith("row="):
        return _numbers(text.removeprefix("row="))
    are_ids = text.startswith("id=")
    names = text.removeprefix("id=")
    numbers = None if are_ids else _numbers(names)
    if not (isinstance(own, Library) and own.id_column):
        return numbers

    ids = own.columns[own.id_column].cast(pa.string()).to_numpy()
    wanted = [names] if names in ids else listed(names, split=True)
    unknown = [name for name in wanted if name not in ids]
    rows_of_ids = own.rows[np.isin(ids, wanted)].tolist()
    if numbers:
        if not unknown and set(rows_of_ids) != set(numbers):
            raise InputError(
                f'pending {names} may be rows or values of "{own.id_column}": write row={names} or id={names}'
            )
        return numbers
    if unknown and (are_ids or rows_of_ids):
        raise InputError(f'"{unknown[0]}" is pending, but "{own.name}" has no such {own.id_column}')
    return rows_of_ids or None


def _numbers(text: str) -> list[int] | None:
    """Whole numbers with commas or spaces between them. None for any other text."""
    if not re.fullmatch(r"[0-9][0-9,\s]*", text):
        return None
    return [int(number) for number in re.findall("[0-9]+", text)]
