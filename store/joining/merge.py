"""What a file's readings of one metric add to the ledger. No earlier reading changes or goes unasked."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np

from compsieve.store.errors import AmbiguityError, InputError
from compsieve.store.model.library import Library
from compsieve.store.model.measurements import Action, Entries, Measurements, Status, Step
from compsieve.store.model.readings import Cell, Kind, Readings
from compsieve.store.wording import option, some_rows

from .changes import Changes, Held, Pairing, cells_by_sample, held_by_sample, pair_up, unchanged
from .conditions import implied_conditions
from .restated import restated_steps
from .rounding import began_with, is_exactly, is_mean, is_same


class Remeasured(StrEnum):
    """What a file's value is, where the sample has another."""

    UNSAID = ""
    REPLACE = "replace"
    REPEAT = "repeat"
    WITHDRAW = "withdraw"


class _Outcome(StrEnum):
    REPLACED = "Replaced the value"
    REPEATED = "Added a repeat"
    WITHDRAWN = "Withdrew the value"
    RESTATED = "Took an equal value for the same measurement"
    OUTDATED = "Left out a value that this file gave before, and that was since corrected or withdrawn,"
    FAILED = "Noted a failure"


@dataclass
class Merge:
    """The comparison of one column with the ledger. `where` names the column in messages."""

    library: Library
    ledger: Measurements
    step: Step
    changes: Changes
    mode: Remeasured
    where: str
    _outcomes: dict[_Outcome, list[int]] = field(default_factory=lambda: defaultdict(list))
    _clashes: list[tuple[int, Cell, Cell]] = field(default_factory=list)
    _restated: set[int] = field(default_factory=set)

    def run(self, new: Readings) -> tuple[Entries, str]:
        """The entries for these readings, whose samples are serial numbers, and sentences on what they change."""
        numbers = self.ledger.numbers_of(self.changes.metric)
        if self.mode == Remeasured.REPEAT:
            self._restated = restated_steps(self.ledger, numbers, new, self.step.file)
        if self.mode != Remeasured.WITHDRAW:
            self._outcomes[_Outcome.FAILED] += new.samples[new.kinds == Kind.FAILED].tolist()
            is_first = ~np.isin(new.samples, self.ledger.entries.samples[numbers])
            self.changes.add_all(new.take(is_first))
            new = new.take(~is_first)
        if self.mode in (Remeasured.UNSAID, Remeasured.REPLACE):
            new = self._without_unchanged(new)

        history = held_by_sample(self.ledger, numbers[np.isin(self.ledger.entries.samples[numbers], new.samples)])
        for sample, cells in cells_by_sample(new).items():
            self._sample(sample, cells, history[sample])
        if self._clashes:
            raise self._clash_error()
        said = [
            f" {what} in the library's {self._rows(samples)}." for what, samples in self._outcomes.items() if samples
        ]
        return self.changes.entries(), "".join(said)

    def _without_unchanged(self, new: Readings) -> Readings:
        numbers = self.ledger.numbers_of(self.changes.metric)
        numbers = numbers[np.isin(self.ledger.statuses[numbers], [Status.CURRENT, Status.COPY])]
        same, places = unchanged(new, self.ledger.entries.take(numbers))
        is_typed = self.ledger.typed[numbers[places]]
        about = self.ledger.entries.readings[numbers[places]]
        self.changes.add_all(new.take(same).take(is_typed), Action.COPIED, about[is_typed])
        return new.take(~same)

    def _sample(self, sample: int, cells: list[Cell], history: list[Held]) -> None:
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

    def _with_conditions(self, sample: int, cell: Cell, current: list[Held]) -> Cell:
        known = [entry.cell for entry in current]
        conditions = implied_conditions(cell, known, is_new=self.mode == Remeasured.REPEAT)
        if conditions is None:
            choices = "; ".join(sorted({reading.conditions or "none stated" for reading in known}))
            raise InputError(
                f"{self.where} was measured under several conditions in the library's {self._rows([sample])} "
                f"({choices}): add the column that says which of them this file is about"
            )
        return cell._replace(conditions=conditions)

    def _withdraw(self, sample: int, cells: list[Cell], current: list[Held]) -> None:
        for conditions in {cell.conditions for cell in cells}:
            group = [cell for cell in cells if cell.conditions == conditions]
            held = [entry for entry in current if conditions in ("", entry.cell.conditions)]
            wrong = [entry for _, entry in pair_up(group, held[::-1]).pairs]
            for entry in wrong or (held if is_mean(group, [entry.cell for entry in held]) else []):
                self.changes.add(sample, entry.cell, Action.WITHDRAWN, entry)
                self._outcomes[_Outcome.WITHDRAWN].append(sample)

    def _repeat(self, sample: int, cells: list[Cell], history: list[Held], current: list[Held]) -> None:
        """Every cell is a further reading, even an equal one, unless the file restates an earlier one."""
        stated = [entry for entry in history if entry.step in self._restated and entry.action != Action.WITHDRAWN]
        cells = [self._with_conditions(sample, cell, current) for cell in cells]
        for conditions in dict.fromkeys(cell.conditions for cell in cells):
            group = [cell for cell in cells if cell.conditions == conditions]
            pairing = pair_up(group, [entry for entry in stated if entry.cell.conditions == conditions])
            for cell in pairing.fresh:
                self.changes.add(sample, cell)
            if pairing.fresh and current:
                self._outcomes[_Outcome.REPEATED].append(sample)
            elif not pairing.fresh:
                self._outcomes[_Outcome.RESTATED].append(sample)

    def _compare(self, sample: int, cells: list[Cell], current: list[Held], history: list[Held]) -> None:
        """A file that lists all of a sample's values, and more, contradicts none."""
        is_correction = self.mode == Remeasured.REPLACE
        # A correction may be smaller than any rounding.
        pairing = pair_up(cells, current, is_exactly if is_correction and len(current) == 1 else is_same)
        joined = {entry.reading for entry in history if not entry.is_typed and entry.status != Status.UNDONE}
        for cell, entry in pairing.pairs:
            if is_correction and np.isfinite(cell.error) and cell.error != entry.cell.error:
                self.changes.add(sample, cell, Action.CORRECTED, entry)
            elif entry.reading not in joined:  # so that the reading outlives its cell in the library's own file
                self.changes.add(sample, cell, Action.COPIED, entry)

        fresh = pairing.fresh if is_correction else self._without_outdated(sample, pairing.fresh, history)
        values = [entry for entry in pairing.unlisted if entry.cell.kind != Kind.FAILED]
        if fresh and not values:  # a value takes the place of a failure
            self.changes.restate(sample, pairing.unlisted[: len(fresh)], fresh, Action.WITHDRAWN)
        elif not is_correction and is_mean(cells, [entry.cell for entry in current]):
            return
        elif len(values) == 1 and self.ledger.steps[values[0].step].averaged and began_with(fresh, values[0].cell):
            self.changes.restate(sample, values, fresh, Action.WITHDRAWN)
        elif is_correction:
            self._replace(sample, pairing, values, current)
        elif fresh:
            self._clashes.append((sample, values[0].cell, fresh[0]))

    def _without_outdated(self, sample: int, cells: list[Cell], history: list[Held]) -> list[Cell]:
        """A log that comes again, grown, does not bring back its values that were since corrected or withdrawn."""
        outdated = [
            entry
            for entry in history
            if entry.status in (Status.CORRECTED, Status.WITHDRAWN)
            and entry.action != Action.WITHDRAWN
            and self._is_this_file(entry)
        ]
        pairing = pair_up(cells, outdated)
        if pairing.pairs:
            self._outcomes[_Outcome.OUTDATED].append(sample)
        return pairing.fresh

    def _replace(self, sample: int, pairing: Pairing, values: list[Held], current: list[Held]) -> None:
        is_new_edition = len({entry.step for entry in current}) == 1 and all(map(self._is_this_file, current))
        if not values or not (pairing.fresh or is_new_edition):
            return
        if len(values) > len(pairing.fresh) and not is_new_edition:
            raise InputError(
                f"{self.where} has several values in the library's {self._rows([sample])}, so it is unclear which to "
                f"replace: take the wrong one back with {option('remeasured', 'withdraw')}, and add the right one "
                f"with {option('remeasured', 'repeat')}"
            )
        self.changes.restate(sample, values, pairing.fresh, Action.WITHDRAWN)
        self._outcomes[_Outcome.REPLACED].append(sample)

    def _is_this_file(self, entry: Held) -> bool:
        return (
            not entry.is_typed and self.step.file is not None and self.ledger.steps[entry.step].file == self.step.file
        )

    def _rows(self, samples: Sequence[int]) -> str:
        return some_rows(np.unique(self.library.rows[self.library.positions_of_serials[samples]]))

    def _clash_error(self) -> InputError:
        _, old, new = min(self._clashes, key=lambda clash: self.library.positions_of_serials[clash[0]])
        rows = self._rows([sample for sample, _, _ in self._clashes])
        return AmbiguityError(
            f"{self.where} already has other values in the library's {rows}, such as {_written(old)} against "
            f"{_written(new)} now. Give {option('remeasured', 'replace')} if this file corrects them, or "
            f"{option('remeasured', 'repeat')} if it holds further measurements",
            "remeasured",
            ["replace", "repeat"],
        )


def _written(cell: Cell) -> str:
    signs: dict[int, str] = {Kind.BELOW: "<", Kind.ABOVE: ">"}
    return "a failure" if cell.kind == Kind.FAILED else f"{signs.get(cell.kind, '')}{cell.value:.12g}"
