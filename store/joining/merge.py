"""What a file's readings of one metric add to the ledger. No earlier reading changes or goes unasked."""

from collections import defaultdict
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from compsieve.store.errors import AmbiguityError, InputError
from compsieve.store.model.library import Library
from compsieve.store.model.measurements import Action, Entries, Measurements, Status, Step
from compsieve.store.model.readings import BOUND_SIGNS, Cell, Kind, Readings
from compsieve.store.reading.options import ReadOptions
from compsieve.store.wording import option, some_rows

from .changes import Changes, LedgerEntry, Pairing, cells_by_sample, entries_by_sample, pair_up, unchanged
from .conditions import implied_conditions
from .restated import restated_steps
from .rounding import began_with, is_exactly, is_mean, is_same


class Remeasured(StrEnum):
    """What a file's value is, where the sample has another."""

    UNSAID = ""
    REPLACE = "replace"
    REPEAT = "repeat"
    WITHDRAW = "withdraw"

    @classmethod
    def of(cls, options: ReadOptions) -> "Remeasured":
        return cls(options.remeasured or cls.UNSAID)


class _Outcome(StrEnum):
    REPLACED = "Replaced the value"
    REPEATED = "Added a repeat"
    WITHDRAWN = "Withdrew the value"
    RESTATED = "Took an equal value for the same measurement"
    OUTDATED = "Left out a value that this file gave before, and that was since corrected or withdrawn,"
    FAILED = "Noted a failure"


class _Conflict(NamedTuple):
    """A file's value that differs from the one that its sample has."""

    sample: int
    old: Cell
    new: Cell
    is_from_this_file: bool


@dataclass
class Merge:
    """The comparison of one column with the ledger. `where` names the column in messages."""

    library: Library
    ledger: Measurements
    step: Step
    changes: Changes
    mode: Remeasured
    where: str
    redirected: dict[int, str] = field(default_factory=dict)
    """As `Match.redirected`."""
    _outcomes: dict[_Outcome, list[int]] = field(default_factory=lambda: defaultdict(list))
    _conflicts: list[_Conflict] = field(default_factory=list)
    _restated: set[int] = field(default_factory=set)

    def run(self, new: Readings) -> tuple[Entries, str]:
        """The entries for these readings, whose samples are serial numbers, and sentences on what they change."""
        metric = self.changes.metric
        if self.mode == Remeasured.REPEAT:
            self._restated = restated_steps(self.ledger, metric, new, self.step.file)
        if self.mode != Remeasured.WITHDRAW:
            new = self.changes.add_first_readings(new, self.ledger)
        if self.mode in (Remeasured.UNSAID, Remeasured.REPLACE):
            new = self._without_unchanged(new)

        history = entries_by_sample(self.ledger, self.ledger.numbers_of(metric, new.samples))
        for sample, cells in cells_by_sample(new).items():
            self._merge_sample(sample, cells, history[sample])
        if self._conflicts:
            raise self._conflict_error()
        entries = self.changes.entries()
        is_news = np.isin(entries.actions, [Action.MEASURED, Action.CORRECTED])
        self._outcomes[_Outcome.FAILED] = entries.samples[is_news & (entries.kinds == Kind.FAILED)].tolist()
        said = [
            f" {what} in the library's {self._rows(samples)}." for what, samples in self._outcomes.items() if samples
        ]
        return entries, "".join(said)

    def _without_unchanged(self, new: Readings) -> Readings:
        """The readings that need a closer look. One that repeats a typed value is entered as a copy of it."""
        numbers = self.ledger.numbers_of(self.changes.metric)
        numbers = numbers[np.isin(self.ledger.statuses[numbers], [Status.CURRENT, Status.COPY])]
        same, places = unchanged(new, self.ledger.entries.take(numbers))
        is_typed = self.ledger.typed[numbers[places]]
        about = self.ledger.entries.readings[numbers[places]]
        self.changes.add_all(new.take(same).take(is_typed), Action.COPIED, about[is_typed])
        return new.take(~same)

    def _merge_sample(self, sample: int, cells: list[Cell], history: list[LedgerEntry]) -> None:
        current = [entry for entry in history if entry.status == Status.CURRENT]
        if self.mode == Remeasured.WITHDRAW:
            self._withdraw(sample, cells, current)
            return
        if self.mode == Remeasured.REPEAT:
            self._repeat(sample, cells, history, current)
            return
        groups = defaultdict(list)
        for cell in cells:
            cell = self._with_conditions(sample, cell, current)
            groups[cell.conditions].append(cell)
        for conditions, group in groups.items():
            self._compare(sample, group, [entry for entry in current if entry.cell.conditions == conditions], history)

    def _with_conditions(self, sample: int, cell: Cell, current: list[LedgerEntry]) -> Cell:
        """The cell with the conditions that its sample's readings imply. Refused if they imply several."""
        known = [entry.cell for entry in current]
        conditions = implied_conditions(cell, known, is_new=self.mode == Remeasured.REPEAT)
        if conditions is None:
            choices = "; ".join(sorted({reading.conditions or "none stated" for reading in known}))
            raise InputError(
                f"{self.where} was measured under several conditions in the library's {self._rows([sample])} "
                f"({choices}): add the column that says which of them this file is about"
            )
        return cell._replace(conditions=conditions)

    def _withdraw(self, sample: int, cells: list[Cell], current: list[LedgerEntry]) -> None:
        """Withdraw the readings that the cells state, the latest first, or all of those whose mean a cell is."""
        for conditions in {cell.conditions for cell in cells}:
            group = [cell for cell in cells if cell.conditions == conditions]
            entries = [entry for entry in current if conditions in ("", entry.cell.conditions)]
            wrong = [entry for _, entry in pair_up(group, entries[::-1]).pairs]
            if not wrong and is_mean(group, [entry.cell for entry in entries]):
                wrong = entries
            for entry in wrong:
                self.changes.add(sample, entry.cell, Action.WITHDRAWN, entry)
                self._outcomes[_Outcome.WITHDRAWN].append(sample)

    def _repeat(self, sample: int, cells: list[Cell], history: list[LedgerEntry], current: list[LedgerEntry]) -> None:
        """Enter every cell as a further reading, even an equal one, unless the file restates an earlier one."""
        stated = [entry for entry in history if entry.step in self._restated and entry.action != Action.WITHDRAWN]
        cells = [self._with_conditions(sample, cell, current) for cell in cells]
        for conditions in dict.fromkeys(cell.conditions for cell in cells):
            group = [cell for cell in cells if cell.conditions == conditions]
            pairing = pair_up(group, [entry for entry in stated if entry.cell.conditions == conditions])
            for cell in pairing.unmatched_cells:
                self.changes.add(sample, cell)
            if pairing.unmatched_cells and current:
                self._outcomes[_Outcome.REPEATED].append(sample)
            elif not pairing.unmatched_cells:
                self._outcomes[_Outcome.RESTATED].append(sample)

    def _compare(self, sample: int, cells: list[Cell], current: list[LedgerEntry], history: list[LedgerEntry]) -> None:
        """Enter a sample's cells of one set of conditions. Listing all of its values, and more, contradicts none."""
        is_correction = self.mode == Remeasured.REPLACE
        # A correction may be smaller than any rounding.
        pairing = pair_up(cells, current, is_exactly if is_correction and len(current) == 1 else is_same)
        joined = {entry.reading for entry in history if not entry.is_typed and entry.status != Status.UNDONE}
        for cell, entry in pairing.pairs:
            if is_correction and np.isfinite(cell.error) and cell.error != entry.cell.error:
                self.changes.add(sample, cell, Action.CORRECTED, entry)
            elif entry.reading not in joined:  # so that the reading outlives its cell in the library's own file
                self.changes.add(sample, cell, Action.COPIED, entry)

        fresh = (
            pairing.unmatched_cells
            if is_correction
            else self._without_outdated(sample, pairing.unmatched_cells, history)
        )
        values = [entry for entry in pairing.unmatched_entries if entry.cell.kind != Kind.FAILED]
        if fresh and not values:  # a value takes the place of a failure
            self.changes.restate(sample, pairing.unmatched_entries[: len(fresh)], fresh, Action.WITHDRAWN)
        elif not is_correction and is_mean(cells, [entry.cell for entry in current]):
            return
        elif len(values) == 1 and self.ledger.steps[values[0].step].averaged and began_with(fresh, values[0].cell):
            self.changes.restate(sample, values, fresh, Action.WITHDRAWN)
        elif is_correction:
            self._replace(sample, pairing, values, current)
        elif fresh:
            self._conflicts.append(_Conflict(sample, values[0].cell, fresh[0], self._is_from_this_file(values[0])))

    def _without_outdated(self, sample: int, cells: list[Cell], history: list[LedgerEntry]) -> list[Cell]:
        """The cells, less those that this file gave before and that were since corrected or withdrawn.

        A log that comes again, grown, must not bring those back.
        """
        outdated = [
            entry
            for entry in history
            if entry.status in (Status.CORRECTED, Status.WITHDRAWN)
            and entry.action != Action.WITHDRAWN
            and self._is_from_this_file(entry)
        ]
        pairing = pair_up(cells, outdated)
        if pairing.pairs:
            self._outcomes[_Outcome.OUTDATED].append(sample)
        return pairing.unmatched_cells

    def _replace(self, sample: int, pairing: Pairing, values: list[LedgerEntry], current: list[LedgerEntry]) -> None:
        """Correct the `values` that no cell matched. Only a new edition of their own file may drop some."""
        is_new_edition = len({entry.step for entry in current}) == 1 and all(map(self._is_from_this_file, current))
        if not values or not (pairing.unmatched_cells or is_new_edition):
            return
        if len(values) > len(pairing.unmatched_cells) and not is_new_edition:
            raise InputError(
                f"{self.where} has several values in the library's {self._rows([sample])}, so it is unclear which to "
                f"replace: take the wrong one back with {option('remeasured', 'withdraw')}, and add the right one "
                f"with {option('remeasured', 'repeat')}"
            )
        self.changes.restate(sample, values, pairing.unmatched_cells, Action.WITHDRAWN)
        self._outcomes[_Outcome.REPLACED].append(sample)

    def _is_from_this_file(self, entry: LedgerEntry) -> bool:
        file = self.ledger.steps[entry.step].file
        return not entry.is_typed and file is not None and file == self.step.file

    def _rows(self, samples: list[int]) -> str:
        return some_rows(self.library.rows_of_serials(samples))

    def _conflict_error(self) -> InputError:
        positions = self.library.positions_of_serials
        for conflict in self._conflicts:
            cause = self.redirected.get(int(positions[conflict.sample]))
            if cause and not conflict.is_from_this_file:  # replacing would take another measurement's place
                return AmbiguityError(
                    f'{cause}. That sample already has {_written(conflict.old)} for "{self.changes.metric}", against '
                    f"{_written(conflict.new)} now. Correct the cell if it is a slip, or give "
                    f"{option('remeasured', 'repeat')} if that sample was measured again",
                    "remeasured",
                    ["repeat"],
                )
        _, old, new, _ = min(self._conflicts, key=lambda conflict: positions[conflict.sample])
        rows = self._rows([conflict.sample for conflict in self._conflicts])
        return AmbiguityError(
            f"{self.where} already has other values in the library's {rows}, such as {_written(old)} against "
            f"{_written(new)} now. Give {option('remeasured', 'replace')} if this file corrects them, or "
            f"{option('remeasured', 'repeat')} if it holds further measurements",
            "remeasured",
            ["replace", "repeat"],
        )


def _written(cell: Cell) -> str:
    return "a failure" if cell.kind == Kind.FAILED else f"{BOUND_SIGNS.get(cell.kind, '')}{cell.value:.12g}"
