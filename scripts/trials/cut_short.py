"""Trials in which a job cannot finish: it gets a signal, runs out of room, or may not write."""

import os
import resource
import shutil
import signal
import time
from collections import Counter
from functools import partial
from itertools import cycle, islice

from .contents import verified_contents
from .forked import call, obey_permissions
from .inputs import EARLIER
from .jobs import JOBS, Command, Ending, Request


def signals(number, bench, count, rng):
    """Each job in turn gets a signal at a random moment after its first write."""
    tally = Counter()
    for name in islice(cycle(JOBS), count):
        kept = _signal_in_time(number, bench, name, rng)
        tally[f"{name}: kept {kept}"] += 1
    return tally


def _signal_in_time(number, bench, name, rng):
    """Try until the signal comes before the job's end. A try that it came too late for is checked too."""
    job = JOBS[name]
    expected = Ending.KILLED if number == signal.SIGKILL else Ending.INTERRUPTED
    if number == signal.SIGINT and isinstance(job, Request):
        expected = Ending.ACKNOWLEDGED  # a server answers what it has begun
    seconds = bench.undisturbed(name).seconds
    while True:
        running = job.start(bench.fresh(name))
        running.process.first_write()
        time.sleep(rng.uniform(0, seconds))
        os.kill(running.process.pid, number)
        ending, told = running.finish()
        assert ending in (expected, Ending.ACKNOWLEDGED), f"{name}: {ending}: {told}"
        kept = bench.check(name, ending)
        if ending is expected:
            return kept
        seconds *= 0.7


def full(bench, count, rng, on_small_disk):
    """Each job with little room: on a small file system, or else under a limit on a file's size."""
    tally = Counter()
    for name in islice(cycle(JOBS), count):
        bench.undisturbed(name)
        run = _run_on_a_full_disk if on_small_disk else _run_with_small_files
        ending = run(JOBS[name], bench.fresh(name), rng)
        bench.check(name, ending)
        tally["had room" if ending is Ending.ACKNOWLEDGED else "refused with the cause"] += 1
    return tally


def _run_on_a_full_disk(job, folder, rng):
    room = int(2 ** rng.uniform(11, 20))
    ballast = folder / "ballast"
    ballast.write_bytes(bytes(max(shutil.disk_usage(folder).free - room, 0)))
    ending = _ending_with_cause(job.start(folder), "No space left on device")
    ballast.unlink()
    return ending


def _run_with_small_files(job, folder, rng):
    room = int(2 ** rng.uniform(11, 16))
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (room, room))
    return _ending_with_cause(job.start(folder, limit), "File too large")


def _ending_with_cause(running, cause):
    """A job must succeed, or be refused with a message that names the cause."""
    ending, told = running.finish()
    assert ending is Ending.ACKNOWLEDGED or (ending is Ending.REFUSED and cause in told), told
    return ending


def read_only(bench):
    """A cache that may not be written to serves what it has, and refuses the rest."""
    folder = bench.fresh()
    paths = [folder / "cache", *(folder / "cache").rglob("*")]
    shutil.rmtree(folder / "workspace")
    for path in paths:
        path.chmod(path.stat().st_mode & 0o555)

    reading = [*EARLIER, "cache stats", "cache verify", "cache export all.zip", "cache nearest Pt"]
    for line in reading:
        ending, told = Command(line).start(folder, obey_permissions).finish()
        assert ending is Ending.ACKNOWLEDGED, told
    writing = [JOBS["screen"], JOBS["import"], JOBS["train"], JOBS["compact"], Command("remove model toy --yes")]
    for job in writing:
        assert _ending_with_cause(job.start(folder, obey_permissions), "Permission denied") is Ending.REFUSED, job

    for path in paths:
        path.chmod(path.stat().st_mode | 0o200)
    now = call(folder, verified_contents)
    assert now == {thing: digest for thing, digest in bench.before.items() if thing.name != "undone"}
    return {"served": len(reading), "refused with the cause": len(writing)}
