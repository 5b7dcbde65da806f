"""Whatever is typed, joined, edited and undone, each sample has the readings that a simple model gives it."""

import itertools
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from compsieve.api import InputError, Workspace

NAMES = "abcdef"
SAMPLES = st.sampled_from(NAMES)
FILE = "the library's own file"


@dataclass
class Wafer:
    """A reading is its sample and a list of statements: who made one, and the value, or None for a withdrawal."""

    silver: dict[str, int]
    listed: list[str] = field(default_factory=lambda: list(NAMES))
    typed: dict[str, tuple[float, list]] = field(default_factory=dict)
    readings: list[tuple[str, list]] = field(default_factory=list)
    joins: list[str] = field(default_factory=list)
    undone: set[str] = field(default_factory=set)
    redoable: list[str] = field(default_factory=list)
    batch: list[list[str]] | None = None

    def current(self, sample):
        """The sample's values, each with its statements."""
        found = {}
        for owner, statements in self.readings:
            standing = [value for author, value in statements if author not in self.undone]
            if owner == sample and standing and standing[-1] is not None:
                found[standing[-1]] = statements
        return found

    def mean(self, sample):
        values = self.current(sample)
        return sum(values) / len(values) if values else None


class Campaign(RuleBasedStateMachine):
    """Two wafers with equal ids take turns in one file."""

    @initialize(typed=st.sets(SAMPLES, max_size=3))
    def begin(self, typed):
        self.folder = tempfile.TemporaryDirectory()
        self.workspace = Workspace(Path(self.folder.name, "workspace"))
        self.numbers = itertools.count(1)
        self.wafer, self.other = (Wafer(dict(zip(NAMES, range(low, 99, 14), strict=False))) for low in (5, 12))
        self.ledgers = {}
        for sample in sorted(typed):
            self.type_in(sample, self.new_value())
        self.save()

    def teardown(self):
        if hasattr(self, "folder"):
            self.folder.cleanup()

    def new_value(self):
        """Far enough from all others, and from their means, to tell apart after rounding."""
        return round(1.2345678 * 1.7 ** next(self.numbers), 6)

    def write(self, name, header, rows):
        path = Path(self.folder.name, name)
        path.write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]))
        return path

    def save(self):
        wafer = self.wafer
        rows = [(s, wafer.silver[s], 100 - wafer.silver[s], wafer.typed.get(s, [""])[0]) for s in wafer.listed]
        self.workspace.add(self.write("w.csv", "id,Ag,Pd,R", rows))

    def join(self, header, rows, how, kind="lab"):
        name = f"{kind}{next(self.numbers)}.csv"
        self.workspace.add("w", measurements=self.write(name, header, rows), remeasured=how)
        self.wafer.joins.append(name)
        self.wafer.redoable.clear()
        return name

    def type_in(self, sample, value):
        if sample not in self.wafer.typed:
            self.wafer.readings.append((sample, []))
        statements = self.wafer.typed.get(sample, self.wafer.readings[-1])[1]
        statements.append((FILE, value))
        self.wafer.typed[sample] = value, statements

    def pick(self, data, test=lambda sample: True):
        choices = [sample for sample in self.wafer.listed if test(sample)]
        return data.draw(st.sampled_from(choices)) if choices else None

    @rule(data=st.data())
    def type_a_value(self, data):
        self.type_in(self.pick(data), self.new_value())
        self.save()

    @rule(data=st.data())
    def clear_a_cell(self, data):
        if sample := self.pick(data, self.wafer.typed.get):
            _, statements = self.wafer.typed.pop(sample)
            statements[:] = [statement for statement in statements if statement[0] != FILE]
            self.save()

    @rule(order=st.permutations(NAMES), absent=st.sets(st.sampled_from("ef")))
    def sort_and_trim_the_file(self, order, absent):
        self.wafer.listed = [sample for sample in order if sample not in absent]
        self.save()

    @rule()
    def switch_wafers(self):
        self.wafer, self.other = self.other, self.wafer
        self.save()

    @rule(data=st.data(), count=st.integers(1, 3))
    def measure(self, data, count):
        rows = [(self.pick(data), self.new_value()) for _ in range(count)]
        if any(self.wafer.current(sample) for sample, _ in rows):
            with pytest.raises(InputError, match="already has other values"):
                self.join("id,R", rows, None)
        name = self.join("id,R", rows, "repeat")
        self.wafer.readings += [(sample, [(name, value)]) for sample, value in rows]

    @rule(data=st.data())
    def correct(self, data):
        if sample := self.pick(data, lambda sample: len(self.wafer.current(sample)) == 1):
            [statements], value = self.wafer.current(sample).values(), self.new_value()
            statements.append((self.join("id,R", [(sample, value)], "replace"), value))

    @rule(data=st.data())
    def withdraw(self, data):
        if sample := self.pick(data, self.wafer.current):
            value, statements = data.draw(st.sampled_from(list(self.wafer.current(sample).items())))
            statements.append((self.join("id,R", [(sample, value)], "withdraw"), None))

    @rule()
    def save_a_batch_in_a_spreadsheet(self):
        means = {sample: self.wafer.mean(sample) for sample in "abcd"}
        rows = {sample: self.wafer.listed.index(sample) + 1 for sample in means}
        self.wafer.batch = [
            [1, rows[s], s, self.wafer.silver[s] / 100, mean and f"{mean:.2E}"] for s, mean in means.items()
        ]

    @precondition(lambda self: self.wafer.batch)
    @rule(how=st.sampled_from([None, "replace", "repeat"]))
    def bring_the_batch_back(self, how):
        """It has the values of its time, rounded, and perhaps stale row numbers. One empty cell has been filled in."""
        batch, self.wafer.batch = self.wafer.batch, None
        free = [row for row in batch if not row[4] and not self.wafer.current(row[2])]
        if not free:
            return
        free[0][4] = value = self.new_value()
        rows = [(rank, row, sample, silver, 1 - silver, cell or "") for rank, row, sample, silver, cell in batch]
        name = self.join("rank,row,id,Ag,Pd,R", rows, how, "batch")
        self.wafer.readings.append((free[0][2], [(name, value)]))

    @rule()
    def undo(self):
        standing = [name for name in self.wafer.joins if name not in self.wafer.undone]
        if not standing:
            with pytest.raises(InputError, match="no joining"):
                self.workspace.undo("w")
            return
        self.workspace.undo("w")
        self.wafer.undone.add(standing[-1])
        self.wafer.redoable.append(standing[-1])
        if standing[-1].startswith("batch"):  # its values would be news again in the batch that is out
            self.wafer.batch = None

    @precondition(lambda self: self.wafer.redoable)
    @rule()
    def redo(self):
        self.workspace.redo("w")
        self.wafer.undone.remove(self.wafer.redoable.pop())

    @invariant()
    def the_readings_are_the_models(self):
        library = Workspace(self.workspace.files.path).project.open("w").data
        assert library.columns["id"].to_pylist() == self.wafer.listed
        readings = library.readings("R")
        for position, sample in enumerate(self.wafer.listed):
            assert sorted(readings.values[readings.samples == position]) == sorted(self.wafer.current(sample))
        assert library.columns["R"].to_pylist() == pytest.approx([self.wafer.mean(s) for s in self.wafer.listed])

        if library.has_joins:
            entries = library.measurements.entries
            now = list(zip(entries.samples, entries.actions, entries.readings, entries.values, strict=True))
            before, self.ledgers[id(self.wafer)] = self.ledgers.get(id(self.wafer), []), now
            assert now[: len(before)] == before


TestCampaign = Campaign.TestCase
TestCampaign.settings = settings(max_examples=12, stateful_step_count=25)
