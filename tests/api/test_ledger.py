"""Any sequence of joins leaves each sample with the values that a plain ledger gives it."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from compsieve.api import InputError, Workspace

FILES = st.dictionaries(st.integers(1, 4), st.sampled_from([1, 2, 3, "failed"]), min_size=1, max_size=2)
JOINS = st.tuples(FILES, st.sampled_from([None, "replace", "repeat", "withdraw"]), st.booleans())


def entered(ledger, cells, how):
    """The ledger after a file, or None if the file must be refused. A failure is an entry like a value."""
    after = {row: list(entries) for row, entries in ledger.items()}
    for row, cell in cells.items():
        entries = after[row]
        values = [entry for entry in entries if entry != "failed"]
        if how == "withdraw":
            after[row] = [entry for entry in entries if entry != cell]
        elif cell not in entries:
            if values and (how is None or (how == "replace" and len(values) > 1)):
                return None
            after[row] = [*([] if how == "replace" else values), cell]
    return None if how == "withdraw" and after == ledger else after


@settings(max_examples=25)
@given(st.lists(JOINS, min_size=3, max_size=6))
def test_the_store_agrees_with_a_ledger(joins):
    with tempfile.TemporaryDirectory() as folder:
        workspace, file = Workspace(Path(folder, "workspace")), Path(folder, "wafer.csv")
        file.write_text("Ag,Pd,J\n1,4,1\n2,3,failed\n3,2,\n4,1,\n")
        workspace.add(file)
        ledger = {1: [1], 2: ["failed"], 3: [], 4: []}
        for cells, how, by_file in joins:
            table = pd.DataFrame({"row": list(cells), "J": list(map(str, cells.values()))})
            if (after := entered(ledger, cells, how)) is None:
                with pytest.raises(InputError):
                    workspace.add(file if by_file else "wafer", measurements=table, remeasured=how)
                continue
            workspace.add(file if by_file else "wafer", measurements=table, remeasured=how)
            ledger = after
            if not any(ledger.values()):  # the metric itself is gone
                break
        workspace.add(file)
        values = {row: [entry for entry in entries if entry != "failed"] for row, entries in ledger.items()}
        assert workspace.libraries().library.tolist() == ["wafer"]
        assert dict(workspace.sql("SELECT row, value FROM measurements").values) == {
            row: np.mean(own) for row, own in values.items() if own
        }
        failed = workspace.sql("SELECT row FROM attributes WHERE name = 'J failed'").row
        assert set(failed) == {row for row, entries in ledger.items() if "failed" in entries}
