"""Trials in which many processes write to one cache at once."""

import multiprocessing
import time
from functools import partial
from pathlib import Path

from compsieve.api import Workspace
from compsieve.api.commands import cache as upkeep

from .contents import assert_sound, opened
from .forked import Process, StandIn, call, results
from .inputs import TOY, write_library, write_papers

WRITERS = 8
TRAINERS = 3


def beside(folder, cache, actions, writers):
    """Run the writers to their end while each action is repeated on the store.

    Returns the writers' results, and how often each action ran.
    """
    repeating = [Process(folder, partial(_repeat, action, cache)) for action in actions]
    try:
        written = results([Process(folder, writer) for writer in writers])
    finally:
        (folder / "done").touch()
    return written, results(repeating)


def _repeat(action, cache):
    workspace = opened(cache)
    turns = 0
    while not (turns and Path("done").exists()):
        action(workspace)
        turns += 1
        time.sleep(0.2)
    return turns


def vectors_crowd(folder, rounds, cache):
    """Writers of overlapping texts and libraries, beside two readers and a compaction."""
    for number in range(5):
        write_library(folder / f"library{number}.csv", 40, number)
    writers = [partial(_embed_and_screen, writer, rounds, cache) for writer in range(WRITERS)]
    given, (*reads, compactions) = beside(folder, cache, [_read_vectors, _read_vectors, upkeep.compact], writers)

    rows, libraries, screens = call(folder, partial(_stored_vectors, cache))
    stored = dict(rows)
    assert len(stored) == len(rows), "a text is stored twice"
    assert all(vectors.items() <= stored.items() for vectors in given), "a write is lost, or two writers differ"
    assert (libraries, screens) == (6, 5 + min(WRITERS - 1 + rounds, 9)), (libraries, screens)
    return {"jobs": WRITERS * 3 * rounds, "vectors": len(rows), "reads": sum(reads), "compactions": compactions}


def _embed_and_screen(writer, rounds, cache):
    """Returns the vector that this writer was given for each text."""
    StandIn.noise = 1e-3
    workspace = opened(cache)
    workspace.cache.pin(TOY)
    given = {}
    for turn in range(rounds):
        first = 40 * turn + 5 * writer
        texts = [f"text {number}" for number in range(first, first + 30)]
        given |= zip(texts, map(bytes, workspace.embed(texts, model="toy")), strict=True)
        workspace.screen(f"library{(writer + turn) % 5}.csv", model="toy", mode="prompt")
        workspace.screen("Ag-Pd-Pt", step=10, bounds=[f"Ag={(writer + turn) % 9 * 10}:"], model="toy")
    return given


def _read_vectors(workspace):
    total, distinct = workspace.sql("SELECT count(vector), count(DISTINCT text) FROM vectors").values[0]
    assert total == distinct
    assert workspace.sql("FROM selections ANTI JOIN similarities USING (library, row)").empty


def _stored_vectors(cache):
    workspace = opened(cache)
    assert_sound(workspace)
    rows = workspace.sql("SELECT text, vector FROM vectors").values
    libraries, screens = workspace.sql("SELECT (SELECT count(*) FROM libraries), count(*) FROM screens").values[0]
    return [(text, bytes(vector)) for text, vector in rows], libraries, screens


def papers_crowd(folder, rounds):
    """Processes that train or import different models under one name, beside a reader. No model may be lost."""
    starting_line = multiprocessing.Barrier(TRAINERS + 1)
    writers = [partial(_train, writer, rounds, starting_line) for writer in range(TRAINERS)]
    writers.append(partial(_import, rounds, starting_line))
    fingerprints, (reads,) = beside(folder, "cache", [_read_papers], writers)

    acknowledged = {fingerprint for each in fingerprints for fingerprint in each}
    named = call(folder, _named_with_papers)
    assert named == acknowledged, f"{len(acknowledged - named)} of {len(acknowledged)} models lost their name or papers"
    return {"models": len(named), "reads": reads}


def _train(writer, rounds, starting_line):
    workspace = _opened_for_a_race(starting_line)
    return [_train_anew(workspace, writer, turn).fingerprint for turn in range(rounds)]


def _import(rounds, starting_line):
    ours = _opened_for_a_race(starting_line)
    theirs = Workspace("unused", "theirs")
    fingerprints = []
    for turn in range(rounds):
        record = _train_anew(theirs, TRAINERS, turn)
        upkeep.export_cache(theirs, "theirs.zip", record.name)
        fingerprints += [imported.fingerprint for imported in upkeep.import_cache(ours, "theirs.zip")]
    return fingerprints


def _opened_for_a_race(starting_line):
    """A workspace that waits for the others once it has stored a model's papers, so that all name theirs at once."""
    workspace = opened()
    keep = workspace.cache.indexes.keep

    def keep_and_wait(fingerprint, index):
        keep(fingerprint, index)
        starting_line.wait(timeout=120)

    workspace.cache.indexes.keep = keep_and_wait
    return workspace


def _train_anew(workspace, writer, turn):
    write_papers(f"papers{writer}.jsonl", seed=[writer, turn])
    return workspace.train(f"papers{writer}.jsonl", f"shared{turn}")


def _read_papers(workspace):
    for record in workspace.cache.models():
        workspace.corpora.open(record.name)


def _named_with_papers():
    workspace = opened()
    assert_sound(workspace)
    return {record.fingerprint for record in workspace.cache.models() if workspace.corpora.has(record.name)}
