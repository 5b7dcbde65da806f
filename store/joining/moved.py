"""Rows that moved to another sample, because an id or a setting was corrected in a file that comes again."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from compsieve.store.errors import AmbiguityError
from compsieve.store.model.composition import Ints, Mask
from compsieve.store.model.derived import ledger_of
from compsieve.store.model.library import Library
from compsieve.store.model.measurements import Action, Entries, Measurements, Status, StepKind
from compsieve.store.model.readings import Cell, Kind, Readings
from compsieve.store.wording import option, some_rows

_FEWEST_RESTATED = 2  # rows, to show that a file is the earlier one where the moved values alone do not
_MOST_GROWTH = 4  # a file's rows for each moved one, where it restates nothing


class _Place(NamedTuple):
    """What a row is about. The sample is a serial number."""

    sample: int
    conditions: str


class _Value(NamedTuple):
    """A reading in a form that is equal after a spreadsheet has saved it."""

    metric: str
    kind: int
    digits: str

    @classmethod
    def of(cls, metric: str, cell: Cell) -> "_Value":
        return cls(metric, cell.kind, f"{cell.value:.6g}")

    @property
    def is_precise(self) -> bool:
        """Whether it is a number of three or more significant digits."""
        return self.kind == Kind.VALUE and float(f"{float(self.digits):.2g}") != float(self.digits)


_Rows = dict[_Place, list[_Value]]


@dataclass(frozen=True)
class Move:
    """Readings that a file gave to one place and now gives to another. `numbers` are their entries in the ledger."""

    old: _Place
    new: _Place
    numbers: list[int]


class _Statements:
    """Rows, to look up what they say of a place. A row without conditions may be about any."""

    def __init__(self, rows: _Rows) -> None:
        self._by_sample: dict[int, dict[str, list[_Value]]] = defaultdict(dict)
        for place, values in rows.items():
            self._by_sample[place.sample][place.conditions] = values

    def about(self, place: _Place) -> set[_Value]:
        rows = self._by_sample.get(place.sample, {})
        alike = ("", place.conditions) if place.conditions else rows
        return {value for conditions in alike for value in rows.get(conditions, ())}


def moved_rows(library: Library, by_metric: dict[str, Readings], file: str | None) -> list[Move]:
    """The current readings from a file of this name whose place it no longer lists, and which it gives to another.

    One name may serve every round, and values recur by chance, so each earlier addition must be recognised as a whole.
    """
    ledger = ledger_of(library)
    entries = ledger.entries
    is_current = (ledger.statuses == Status.CURRENT) & (library.positions_of_serials[entries.samples] >= 0)
    is_own = ledger.steps_where(lambda step: step.kind == StepKind.JOINED and step.file == file)[entries.steps]
    own = {metric: _among(ledger, metric, is_current & is_own) for metric, new in by_metric.items() if len(new)}
    if file is None or all(_lists_all(by_metric[metric], entries.take(numbers)) for metric, numbers in own.items()):
        return []

    numbers_at = defaultdict(list)
    for number in np.concatenate(list(own.values())).tolist():
        numbers_at[_Place(int(entries.samples[number]), entries.conditions[number])].append(number)
    step_of = {place: int(entries.steps[max(numbers)]) for place, numbers in numbers_at.items()}
    earlier = _rows((metric, entries.take(numbers)) for metric, numbers in own.items())
    now = _rows((metric, by_metric[metric]) for metric in own)
    listed = _Statements(now)
    known = _Statements(_rows((metric, entries.take(_among(ledger, metric, is_current))) for metric in own))

    gone = {place: values for place, values in earlier.items() if not listed.about(place).issuperset(values)}
    news = {place: _without(values, known.about(place)) for place, values in now.items()}
    destinations = _destinations(gone, news)
    restated = Counter(step_of[place] for place in earlier if place not in gone)
    lost = Counter(step_of[place] for place in gone if place not in destinations)
    moves = []
    for step in sorted({step_of[place] for place in destinations}):
        places = [place for place in destinations if step_of[place] == step]
        # A log that grew is several additions, so the rows of those before speak for this one if it lost none.
        kept = restated[step] if lost[step] else sum(count for index, count in restated.items() if index <= step)
        if _is_clear([gone[place] for place in places], kept, lost[step], len(now)):
            moves += [Move(old, destinations[old], numbers_at[old]) for old in places if not listed.about(old)]
    return moves


def withdrawals(ledger: Measurements, moves: list[Move]) -> list[Entries]:
    """The entries that take the moved readings from their old places."""
    old = ledger.entries.take(np.array([number for move in moves for number in move.numbers], np.int64))
    parts = {metric: old.take(old.metrics == metric) for metric in dict.fromkeys(old.metrics)}
    return [Entries.of(metric, part.as_readings(), Action.WITHDRAWN, part.readings) for metric, part in parts.items()]


def describe_withdrawal(library: Library, moves: list[Move]) -> str:
    return f"Withdrew what this file gave before to {_old_rows(library, moves)}, as {_example(library, moves)}."


def moved_error(library: Library, moves: list[Move], label: str) -> AmbiguityError:
    return AmbiguityError(
        f"{label} no longer lists what it gave to {_old_rows(library, moves)}, and {_example(library, moves)}. "
        f"Give {option('remeasured', 'replace')} if this file corrects that, which withdraws the earlier readings, or "
        f"{option('remeasured', 'repeat')} to keep both",
        "remeasured",
        ["replace", "repeat"],
    )


def _is_clear(moved: list[list[_Value]], restated: int, lost: int, file_rows: int) -> bool:
    """Whether an addition's rows reappear elsewhere by more than chance, given how many are restated or lost."""
    counts = Counter(tuple(sorted(values)) for values in moved)  # a value that several rows have may be a limit
    telling = sum(count == 1 and any(value.is_precise for value in values) for values, count in counts.items())
    if telling == len(moved) and restated > 2 * lost:
        return True
    if lost:
        return False
    is_restated = restated >= _FEWEST_RESTATED and restated > len(moved) - telling
    # The more rows a file has, the likelier it holds a few given values by chance.
    return is_restated or file_rows <= telling * min(telling + 1, _MOST_GROWTH)


def _destinations(gone: _Rows, news: _Rows) -> dict[_Place, _Place]:
    """For each row that is gone, a place of its own whose new values are the same in every metric that it had."""
    by_metrics = defaultdict(list)
    for place, values in gone.items():
        by_metrics[frozenset(value.metric for value in values)].append(place)
    destinations = {}
    free = dict(news)
    for metrics, places in by_metrics.items():
        by_values = defaultdict(list)
        for place, values in reversed(free.items()):
            by_values[tuple(sorted(value for value in values if value.metric in metrics))].append(place)
        for place in places:
            if alike := by_values[tuple(sorted(gone[place]))]:
                destinations[place] = alike.pop()
                del free[destinations[place]]
    return destinations


def _among(ledger: Measurements, metric: str, wanted: Mask) -> Ints:
    numbers = ledger.numbers_of(metric)
    return numbers[wanted[numbers]]


def _lists_all(new: Readings, old: Readings) -> bool:
    """Whether no place can be gone, which spares a large file the comparison row by row."""
    return not old.conditions.any() and bool(np.isin(old.samples, new.samples).all())


def _rows(parts: Iterable[tuple[str, Readings]]) -> _Rows:
    rows = defaultdict(list)
    for metric, readings in parts:
        for sample, cell in zip(readings.samples.tolist(), readings.cells(), strict=True):
            rows[_Place(sample, cell.conditions)].append(_Value.of(metric, cell))
    return rows


def _without(values: list[_Value], known: set[_Value]) -> list[_Value]:
    return [value for value in values if value not in known]


def _old_rows(library: Library, moves: list[Move]) -> str:
    return f"the library's {some_rows(library.rows_of_serials([move.old.sample for move in moves]))}"


def _example(library: Library, moves: list[Move]) -> str:
    old, new = (_label(library, place) for place in (moves[0].old, moves[0].new))
    return f"the same values moved {'from' if len(moves) == 1 else 'elsewhere, such as from'} {old} to {new}"


def _label(library: Library, place: _Place) -> str:
    label = library.label(int(library.positions_of_serials[place.sample]))
    return f"{label} at {place.conditions}" if place.conditions else label
