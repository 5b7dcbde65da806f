"""The sums of a table's rows in a transformer. Each is held against the fitted rows, not those beside it."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd

from compsieve.store.model.composition import Floats, Mask
from compsieve.store.reading import ReadOptions
from compsieve.store.reading.columns.element_headers import Odds, element_header
from compsieve.store.reading.columns.sums import WHOLE, distance_from_whole
from compsieve.store.reading.formats.sources import read_rows
from compsieve.store.wording import some_rows

_LEAST_SCATTER = 0.002
_MOST_SCATTER = 0.05
_MOST_TRIED = 10  # columns, of which every subset is tried


def scatter_of_sums(elements: pd.DataFrame) -> float | None:
    """How far from a whole these columns may sum without anything missing. None if they do not make a whole."""
    totals = _amounts(elements).sum(axis=1)
    distances = distance_from_whole(totals[totals > 0])
    if not len(distances) or np.median(distances) > _MOST_SCATTER:
        return None
    return float(np.clip(2 * np.quantile(distances, 0.95), _LEAST_SCATTER, _MOST_SCATTER))


def completing_columns(table: pd.DataFrame, read: Sequence[str], scatter: float) -> pd.DataFrame:
    """The amounts in unread columns such as `W`, in the rows that need them for a whole, and zero in the others."""
    headers = _possible_elements(table, read)
    if not headers:
        return table[[]]
    totals = _amounts(table[list(read)]).sum(axis=1)
    amounts = _amounts(table[headers])
    without = distance_from_whole(totals)
    # As in a whole table, columns count if they bring the sum near to a whole, and twice as near as it was.
    to_beat = np.where(without > scatter, np.minimum(without / 2, max(scatter, WHOLE)), 0)
    is_needed = np.zeros(amounts.shape, bool)
    for subset in product((False, True), repeat=len(headers)):
        distances = distance_from_whole(totals + amounts @ subset)
        is_needed[distances < to_beat] = subset
        to_beat = np.minimum(to_beat, distances)
    needed = pd.DataFrame(np.where(is_needed, amounts, 0), table.index, headers)
    return needed.loc[:, is_needed.any(axis=0)]


def describe_odd_sums(elements: pd.DataFrame, has_composition: Mask, scatter: float) -> str | None:
    """A sentence on the rows that do not sum to a whole, as the fitted rows did. None if there are none."""
    totals = _amounts(elements).sum(axis=1)
    distances = distance_from_whole(totals)
    is_odd = has_composition & (distances > max(scatter, WHOLE))
    if not is_odd.any():
        return None
    farthest = totals[is_odd][np.argmax(distances[is_odd])]
    return (
        f"the elements do not sum to one whole in {some_rows(np.flatnonzero(is_odd) + 1)} "
        f"(at worst, to {farthest:.3g}), so a column may be missing or misspelt; each row was divided by its own sum"
    )


def _possible_elements(table: pd.DataFrame, read: Sequence[str]) -> list[str]:
    """The headers that may name an element of which no column is read."""
    taken = {element.symbol for element in map(element_header, read) if element}
    headers = []
    for element in filter(None, map(element_header, table.columns)):
        may_be_amount = element.odds >= Odds.EVEN or element.header == element.symbol.lower()
        if may_be_amount and element.symbol not in taken:
            headers.append(element.header)
            taken.add(element.symbol)
    return headers[:_MOST_TRIED]


def _amounts(frame: pd.DataFrame) -> Floats:
    """Rows × columns, with zero where a cell gives no amount."""
    if all(dtype.kind in "iuf" for dtype in frame.dtypes):
        return np.fmax(frame.to_numpy(float, na_value=0), 0)
    table = read_rows(frame.assign(row=np.arange(len(frame))), ReadOptions())  # or it would pass over empty rows
    amounts = np.zeros(frame.shape)
    for place, header in enumerate(list(table.columns)[: frame.shape[1]]):
        amounts[table.rows - 1, place] = table.amounts(header)
    return amounts
