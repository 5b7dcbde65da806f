"""Kill, crowd, starve and damage real compsieve processes, and check that the store keeps its promises. Linux only.

    python scripts/faults.py                         the long form
    python scripts/faults.py kills=5                 one trial, briefly, as the tests run it
    python scripts/faults.py crowd --cache s3://bucket/empty-prefix
    python scripts/faults.py full --disk /mnt/small  a file system of about 32 MB, which this fills

It stops with an AssertionError at the first broken promise.
"""

import argparse
import itertools
import json
import os
import random
import resource
import shutil
import signal
import tempfile
import time
from collections import Counter
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

import duckdb
import numpy as np
from forked import Process, StandIn, call, command, contents, obey_permissions, succeed

from compsieve.api import CompsieveError, Workspace
from compsieve.api.commands import cache as upkeep
from compsieve.store.cache.model_record import ModelRecord

EARLIER = [
    "screen old.csv",
    "screen old.csv --model toy --mode prompt",
    "screen Ag-Pd-Pt --step 10 --model toy",
    "screen old.csv --budget 5",
    "add Ag-Pd --step 10 --measurements lab.csv",
]
JOBS = {
    "add": "add new.csv --name old",  # which also moves the old library aside
    "join": "add old --measurements lab.csv",
    "migrate": "add film --measurements later.csv",  # the first write to a workspace of format version 1
    "undo": "undo Ag-Pd",
    "index": "index --model toy --model w2v --digits 4",
    "screen": "screen new.csv --model toy --mode prompt",
    "import": "cache import theirs.zip",
    "compact": "cache compact",
}
FORMAT_1 = Path(__file__).resolve().parents[1] / "tests" / "fixtures" / "format-1" / "campaign"
TOY = ModelRecord("toy", "transformer", "toy/toy", {"toy": 1})


def write_library(path, samples, seed):
    rows = np.random.default_rng(seed).dirichlet(np.ones(4), samples)
    rows[:, :3] /= rows[:, :3].sum(axis=1, keepdims=True)
    np.savetxt(path, rows, "%.5f", ",", header="Ag,Pd,Pt,Current_at_850mV", comments="")


def build():
    """A store with acknowledged work in it, a few writes short of tidying itself."""
    write_library("old.csv", 600, 1)
    write_library("new.csv", 1100, 2)
    Path("lab.csv").write_text("row,R\n1,0.5\n2,failed\n3,0.7\n")
    Path("later.csv").write_text("row,R\n5,0.5\n")
    ours, theirs = Workspace("workspace", "cache"), Workspace("unused", "theirs")
    ours.cache.pin(TOY)
    for line in EARLIER:
        succeed(line)
    small_writes(ours)
    for record in (TOY, ModelRecord("other", "transformer", "toy/other", {"toy": 2})):
        theirs.cache.pin(record)
        theirs.embed([f"text {number}" for number in range(1000)], model=record.name)
    upkeep.export_cache(theirs, "theirs.zip", all_projects=True)
    shutil.rmtree("theirs")


def small_writes(workspace):
    for number in range(10):
        workspace.embed([f"text {number}"], model="toy")


def verified_contents():
    assert not (damage := upkeep.verify(Workspace("workspace", "cache"))), damage
    return contents()


class Bench:
    """Fresh copies of that store, and what each job makes of it when nothing goes wrong."""

    def __init__(self, root, trials):
        self.original, self.folder, self._outcomes = root / "original", trials / "trial", {}
        self.original.mkdir()
        call(self.original, build)
        self.before = call(self.original, contents)
        self._before_migration = call(self.fresh("migrate"), contents)

    def fresh(self, job=None):
        shutil.rmtree(self.folder, ignore_errors=True)
        shutil.copytree(self.original, self.folder)
        if job == "migrate":
            shutil.rmtree(self.folder / "workspace")
            shutil.copytree(FORMAT_1, self.folder / "workspace")
        return self.folder

    def outcome(self, job):
        """The contents afterwards, and the seconds from its first write to its end."""
        if job not in self._outcomes:
            process = Process(self.fresh(job), command(JOBS[job]))
            process.first_write()
            start = time.monotonic()
            assert process.wait() == 0, process.output
            seconds = time.monotonic() - start
            self._outcomes[job] = call(self.folder, contents), seconds
        return self._outcomes[job]

    def check(self, job, acknowledged):
        """After a job that may have been cut short. Says how far it had come."""

        def look_then_rerun():
            found = verified_contents()
            if job != "undo" or found != after:  # a second undo would go further back
                succeed(JOBS[job])
            return found, verified_contents()

        before = self._before_migration if job == "migrate" else self.before
        after, _ = self.outcome(job)
        now, again = call(self.folder, look_then_rerun)
        assert again == after, f"{job}: a rerun gave another result"
        assert now == after or not acknowledged, f"{job}: acknowledged work is missing"
        for key in {*before, *now, *after}:
            assert now.get(key) in (before.get(key), after.get(key)), f"{job}: {key} is lost or half there"
        for unit in atomic_units(job, {*before, *after}):
            assert any(all(now.get(key) == end.get(key) for key in unit) for end in (before, after)), f"{job}: half"
        if job == "import" and ("model", "other") in now:
            assert now == after, "a name arrived before its vectors"
        return "all" if now == after else "nothing" if now == before else "whole steps"


def atomic_units(job, keys):
    if job in ("add", "join", "migrate", "undo", "screen"):
        return [[key for key in keys if key[0] not in ("vector", "model")]]
    vectors = sorted(key for key in keys if key[0] == "vector" and job == "import")
    return [list(unit) for _, unit in itertools.groupby(vectors, lambda key: key[1].split()[0])]


def has_message(process):
    return "Traceback" not in process.output and ("Error: " in process.output or "Interrupted" in process.output)


def signals(number, bench, count, rng):
    """A signal at a random moment after a job's first write. One that comes too late is checked but not counted."""
    tally = Counter()
    for job in itertools.islice(itertools.cycle(JOBS), count):
        seconds, status = bench.outcome(job)[1], 0
        while status == 0:
            process = Process(bench.fresh(job), command(JOBS[job]))
            process.first_write()
            time.sleep(rng.uniform(0, seconds))
            os.kill(process.pid, number)
            status, seconds = process.wait(), 0.8 * seconds
            assert status in (0, -signal.SIGKILL) or (status == 130 and has_message(process)), process.output
            kept = bench.check(job, acknowledged=status == 0)
        tally[f"{job}: kept {kept}"] += 1
    return tally


def full(bench, count, rng, disk):
    """Each job with little room: on a small file system if there is one, else under a limit on a file's size."""
    tally = Counter()
    for job in itertools.islice(itertools.cycle(JOBS), count):
        bench.outcome(job)
        folder, room = bench.fresh(job), int(2 ** rng.uniform(11, 20 if disk else 16))
        ballast = folder / "ballast"
        ballast.write_bytes(bytes(max(shutil.disk_usage(folder).free - room, 0) if disk else 0))
        limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (room, room))
        process = Process(folder, command(JOBS[job], *([] if disk else [limit])))
        status = process.wait()
        ballast.unlink()
        cause = "No space left on device" if disk else "File too large"
        assert status == 0 or (status == 2 and has_message(process) and cause in process.output), process.output
        bench.check(job, acknowledged=status == 0)
        tally["refused with the cause" if status else "had room"] += 1
    return tally


def read_only(bench):
    folder, tally = bench.fresh(), Counter()
    paths = [folder / "cache", *(folder / "cache").rglob("*")]
    shutil.rmtree(folder / "workspace")
    for path in paths:
        path.chmod(path.stat().st_mode & 0o555)
    for line in [*EARLIER, "cache stats", "cache verify", "cache export mine.zip", "cache nearest Pt"]:
        call(folder, command(line, obey_permissions))
        tally["served"] += 1
    for line in [JOBS["screen"], JOBS["import"], JOBS["compact"], "remove model toy --yes"]:
        process = Process(folder, command(line, obey_permissions))
        assert process.wait() == 2 and has_message(process) and "Permission denied" in process.output, process.output
        tally["refused with the cause"] += 1
    for path in paths:
        path.chmod(path.stat().st_mode | 0o200)
    assert call(folder, verified_contents) == bench.before
    return tally


def spoil(path, how, rng):
    data = bytearray(path.read_bytes())
    path.unlink()
    if how == "flipped":
        data[rng.randrange(len(data))] ^= 1 << rng.randrange(8)
    if how != "missing":
        path.write_bytes(data[: len(data) // 2] if how == "truncated" else data)


def damage(bench, count, rng):
    """One file spoiled. What is seen is right or refused; `verify` finds what matters; repair and a rerun mend it."""

    def look():
        with suppress(CompsieveError, duckdb.Error):
            return contents()
        return None

    def mend():
        workspace = Workspace("workspace", "cache")
        found, left = (
            upkeep.verify(workspace),
            [one for one in upkeep.verify(workspace, repair=True) if not one.repaired],
        )
        assert all("add old.csv again" in one.remedy for one in left), left
        workspace.cache.pin(TOY)
        succeed("add old.csv")
        repaired = verified_contents()
        for line in EARLIER:
            succeed(line)
        small_writes(workspace)
        return found, repaired, verified_contents()

    files = [path.relative_to(bench.original) for path in sorted(bench.original.glob("*/**/*")) if path.is_file()]
    kinds = {}
    for file in files:
        if "locks" not in file.parts and file.name != "format.json":
            kinds.setdefault(f"{file.parent.name}/*{file.suffix}", []).append(file)
    cases, tally = list(itertools.product(sorted(kinds), ("missing", "truncated", "flipped"))), Counter()
    rng.shuffle(cases)
    for kind, how in itertools.islice(itertools.cycle(cases), count):
        folder, file = bench.fresh(), rng.choice(kinds[kind])
        spoil(folder / file, how, rng)
        seen, (found, repaired, rerun) = call(folder, look), call(folder, mend)
        case = f"{file} {how}"
        assert seen is None or seen.items() <= bench.before.items(), f"{case}: wrong data was served"
        assert found or (seen is not None and all(key in seen or key[0] == "model" for key in bench.before)), case
        lost = {key for key, value in bench.before.items() if repaired.get(key) != value}
        assert all(key[0] in ("vector", "model", "screen") for key in lost), f"{case}: {lost} was not derived again"
        assert rerun.items() <= bench.before.items(), f"{case}: a rerun gave another result"
        tally["found and repaired" if found else "harmless"] += 1
    return tally


def crowd(folder, rounds, location):
    """8 writers of overlapping texts and libraries, beside 2 readers and a compaction that never rest."""

    def texts(writer, turn):
        return [f"text {number}" for number in range(40 * turn + 5 * writer, 40 * turn + 5 * writer + 30)]

    def write(writer):
        StandIn.noise, workspace, got = 1e-3, Workspace("workspace", location), {}
        workspace.cache.pin(TOY)
        for turn in range(rounds):
            got |= zip(texts(writer, turn), map(bytes, workspace.embed(texts(writer, turn), model="toy")), strict=True)
            workspace.screen(f"library{(writer + turn) % 5}.csv", model="toy", mode="prompt")
            workspace.screen("Ag-Pd-Pt", step=10, bounds=[f"Ag={(writer + turn) % 9 * 10}:"], model="toy")
        return got

    def read(workspace):
        total, distinct = workspace.sql("SELECT count(vector), count(DISTINCT text) FROM vectors").values[0]
        assert total == distinct
        assert workspace.sql("FROM selections ANTI JOIN similarities USING (library, row)").empty

    def repeat(action):
        workspace = Workspace("workspace", location)
        turns = 0
        while not (turns and Path("done").exists()):
            action(workspace)
            turns += 1
            time.sleep(0.05)
        return turns

    def finally_stored():
        workspace = Workspace("workspace", location)
        assert not (found := upkeep.verify(workspace)), found
        rows = workspace.sql("SELECT text, vector FROM vectors").values
        counts = workspace.sql("SELECT (SELECT count(*) FROM libraries), count(*) FROM screens").values[0]
        return [(text, bytes(vector)) for text, vector in rows], tuple(counts)

    for number in range(5):
        write_library(folder / f"library{number}.csv", 40, number)
    others = [Process(folder, partial(repeat, action)) for action in (read, read, upkeep.compact)]
    writers = [Process(folder, partial(write, writer)) for writer in range(8)]
    failed = [process.output for process in writers if process.wait()]
    (folder / "done").touch()
    assert not (failed := failed + [process.output for process in others if process.wait()]), failed[0]
    rows, (libraries, screens) = call(folder, finally_stored)
    stored = dict(rows)
    assert len(stored) == len(rows), "a text is stored twice"
    assert all(writer.result.items() <= stored.items() for writer in writers), "a write is lost, or two writers differ"
    assert (libraries, screens) == (6, 5 + min(7 + rounds, 9)), (libraries, screens)
    reads = others[0].result + others[1].result
    return {"jobs": 8 * 3 * rounds, "vectors": len(rows), "reads": reads, "compactions": others[2].result}


def main():
    counts = {"kills": 200, "interrupts": 50, "crowd": 30, "full": 50, "read-only": 1, "damage": 90}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("trials", nargs="*", metavar="TRIAL", help=f"of {', '.join(counts)}, or as TRIAL=COUNT")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cache", default="cache", help="for crowd")
    parser.add_argument("--disk", type=Path, help="for full")
    given = parser.parse_args()
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job would hand down SIG_IGN
    rng = random.Random(given.seed)
    with tempfile.TemporaryDirectory() as root, tempfile.TemporaryDirectory(dir=given.disk) as trials:
        tempfile.tempdir = root  # killed processes leave their temporary files
        bench = cache(lambda: Bench(Path(root).resolve(), Path(trials).resolve()))
        runs = {
            "kills": lambda count: signals(signal.SIGKILL, bench(), count, rng),
            "interrupts": lambda count: signals(signal.SIGINT, bench(), count, rng),
            "crowd": lambda count: crowd(Path(root), count, given.cache),
            "full": lambda count: full(bench(), count, rng, given.disk),
            "read-only": lambda _: read_only(bench()),
            "damage": lambda count: damage(bench(), count, rng),
        }
        for name, _, count in (trial.partition("=") for trial in given.trials or counts):
            print(json.dumps({name: runs[name](int(count or counts[name]))}, sort_keys=True), flush=True)


if __name__ == "__main__":
    main()
