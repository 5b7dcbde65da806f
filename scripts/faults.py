"""Kill, crowd, starve and damage real compsieve processes, and check that the store keeps its promises. Linux only.

    python scripts/faults.py                         the long form
    python scripts/faults.py kills=5                 one trial, briefly, as the tests run it
    python scripts/faults.py crowd --cache s3://bucket/empty-prefix
    python scripts/faults.py full --disk /mnt/small  a file system of about 32 MB, which this fills

Kills, interrupts and full disks take the jobs of trials/jobs.py in turn. A crowd's count is its number of rounds.
It prints a line for each trial, and stops with an AssertionError at the first broken promise.
"""

import argparse
import json
import random
import signal
import tempfile
from functools import cache
from pathlib import Path

from trials.bench import Bench
from trials.cache_crowds import papers_crowd, vectors_crowd
from trials.cut_short import full, read_only, signals
from trials.damage import damage
from trials.ledger_crowd import ledger_crowd

COUNTS = {
    "kills": 102,
    "interrupts": 34,
    "full": 34,
    "read-only": 1,
    "damage": 45,
    "crowd": 8,
    "ledger-crowd": 15,
    "papers-crowd": 8,
}


def arguments():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("trials", nargs="*", metavar="TRIAL", help=f"of {', '.join(COUNTS)}, or as TRIAL=COUNT")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cache", default="cache", help="for crowd")
    parser.add_argument("--disk", type=Path, help="for full")
    return parser.parse_args()


def main():
    given = arguments()
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job would hand down SIG_IGN
    rng = random.Random()
    with tempfile.TemporaryDirectory() as root, tempfile.TemporaryDirectory(dir=given.disk) as on_disk:
        tempfile.tempdir = root  # killed processes leave their temporary files

        @cache
        def bench():
            return Bench(Path(root).resolve(), Path(on_disk).resolve())

        def new_folder():
            return Path(tempfile.mkdtemp()).resolve()

        trials = {
            "kills": lambda count: signals(signal.SIGKILL, bench(), count, rng),
            "interrupts": lambda count: signals(signal.SIGINT, bench(), count, rng),
            "full": lambda count: full(bench(), count, rng, on_small_disk=given.disk is not None),
            "read-only": lambda _: read_only(bench()),
            "damage": lambda count: damage(bench(), count, rng),
            "crowd": lambda count: vectors_crowd(new_folder(), count, given.cache),
            "ledger-crowd": lambda count: ledger_crowd(new_folder(), count),
            "papers-crowd": lambda count: papers_crowd(new_folder(), count),
        }
        for asked in given.trials or COUNTS:
            name, _, count = asked.partition("=")
            rng.seed(given.seed)  # how many numbers the trials before it drew depends on their timing
            tally = trials[name](int(count or COUNTS[name]))
            print(json.dumps({name: tally}, sort_keys=True), flush=True)


if __name__ == "__main__":
    main()
