"""The trial in which commands and the pages of two servers write to the same ledgers at once."""

from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np

from compsieve.api.commands import cache as upkeep
from compsieve.store.joining.typed import texts_of

from .cache_crowds import beside
from .contents import assert_sound, opened
from .forked import call
from .inputs import write_library
from .server import Server, reply_to

COMMANDS = 3
PAGES = 4
_SHARED_ROW = 1


def ledger_crowd(folder, rounds):
    """Each writer measures and corrects a sample of its own, so none may be refused.

    The pages also all add readings to one sample, and all undo the steps of one library. There they may be refused,
    but whatever is acknowledged must count once.
    """
    steps = PAGES * rounds + 1
    call(folder, partial(_add_libraries, steps))
    with ExitStack() as stopping:
        servers = [Server(folder), Server(folder)]
        for server in servers:
            stopping.callback(server.stop)
        writers = [partial(_join, _SHARED_ROW + 1 + number, rounds) for number in range(COMMANDS)]
        for number in range(PAGES):
            writers.append(partial(_type, servers[number % 2], _SHARED_ROW + 1 + COMMANDS + number, rounds))
        written, (reads, compactions) = beside(folder, "cache", [_read, upkeep.compact], writers)

    added = [value for values, _ in written[COMMANDS:] for value in values]
    undos = sum(count for _, count in written[COMMANDS:])
    call(folder, partial(_check, rounds, added, steps - undos))
    own = (COMMANDS + PAGES) * rounds
    won = len(added) + undos
    return {"writes": own + won, "refused": 2 * PAGES * rounds - won, "reads": reads, "compactions": compactions}


def _value(row, turn):
    return 1000 * row + turn


def _add_libraries(steps):
    workspace = opened()
    write_library("wafer.csv", 20, 1)
    write_library("steps.csv", steps, 2)
    workspace.add("wafer.csv")
    workspace.add("steps.csv")
    for row in range(1, steps + 1):
        Path(f"step{row}.csv").write_text(f"row,R\n{row},1\n")
        workspace.add("steps", measurements=[f"step{row}.csv"])


def _join(row, rounds):
    """Join one file again and again, each time with its value corrected."""
    workspace = opened()
    for turn in range(rounds):
        Path(f"lab{row}.csv").write_text(f"row,R\n{row},{_value(row, turn)}\n")
        workspace.add("wafer", measurements=[f"lab{row}.csv"], remeasured="replace")


def _type(server, row, rounds):
    """Returns the values that were accepted for the shared sample, and the number of accepted undos."""
    workspace = opened()
    added = []
    undos = 0
    for turn in range(rounds):
        value = _value(row, turn)
        status, told = _save(server, row, str(value), was=str(value - 1) if turn else "")
        assert status == 200, told
        (seen,) = texts_of(workspace.project.open("wafer").data, "R", np.array([_SHARED_ROW - 1]))
        if _was_first(*_save(server, _SHARED_ROW, f"{seen}; {value}", was=seen)):
            added.append(value)
        undos += _was_first(*reply_to(server.send("/undo", {"library": "steps"})))
    return added, undos


def _save(server, row, text, was):
    body = {"library": "wafer", "metric": "R", "values": [{"row": row, "text": text, "was": was}]}
    return reply_to(server.send("/measurements", body))


def _was_first(status, told):
    """Whether a request was accepted. The only reason to refuse it is that another came first."""
    assert status == 200 or "changed from elsewhere" in told or "changed meanwhile" in told, told
    return status == 200


def _read(workspace):
    """Outside the shared sample, a correction never leaves two values."""
    current = "SELECT row FROM readings WHERE library = 'wafer' AND metric = 'R' AND status = 'current'"
    assert workspace.sql(f"{current} AND row != {_SHARED_ROW} GROUP BY row HAVING count(*) > 1").empty


def _check(rounds, added, steps_left):
    workspace = opened()
    assert_sound(workspace)

    def values(library, condition):
        query = f"SELECT value FROM readings WHERE library = '{library}' AND metric = 'R' AND {condition}"
        return sorted(workspace.sql(query).value)

    own_rows = range(_SHARED_ROW + 1, _SHARED_ROW + 1 + COMMANDS + PAGES)
    latest = [_value(row, rounds - 1) for row in own_rows]
    assert values("wafer", "status = 'current'") == sorted(latest + added), "a reading is lost, or counts twice"
    earlier = {_value(row, turn) for row in own_rows for turn in range(rounds)}
    assert earlier <= set(values("wafer", "value IS NOT NULL")), "a corrected reading has left the ledger"
    assert len(values("steps", "status = 'current'")) == steps_left, "an undo is lost, or took back two steps"
