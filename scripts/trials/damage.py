"""The trial in which one file is spoiled."""

from collections import Counter
from enum import StrEnum
from itertools import cycle, islice, product

import duckdb

from compsieve.api import CompsieveError
from compsieve.api.commands import cache as upkeep

from .contents import Part, contents, opened, verified_contents
from .forked import call, succeed
from .inputs import EARLIER, TOY, small_writes

_LEFT_TO_THE_USER = ("add old.csv again", "train or import it again")
_NAMES = (Part.MODEL, Part.PAPERS)  # nothing else tells that the one file which names these was ever there
_FORGOTTEN_BY_A_REPAIR = (Part.VECTOR, Part.MODEL, Part.SCREEN)


class Spoiling(StrEnum):
    MISSING = "missing"
    TRUNCATED = "truncated"
    FLIPPED = "flipped"


def damage(bench, count, rng):
    """What is seen is right or refused; `verify` finds what matters; a repair and a rerun mend it."""
    files_by_kind = _files_by_kind(bench.original)
    cases = list(product(sorted(files_by_kind), Spoiling))
    rng.shuffle(cases)
    tally = Counter()
    for kind, how in islice(cycle(cases), count):
        folder = bench.fresh()
        file = rng.choice(files_by_kind[kind])
        _spoil(folder / file, how, rng)
        was_found = _check(folder, bench.before, f"{file} {how}")
        tally["found and repaired" if was_found else "harmless"] += 1
    return tally


def _files_by_kind(folder):
    kinds = {}
    for path in sorted([*folder.glob("cache/**/*"), *folder.glob("workspace/**/*")]):
        if path.is_file() and path.parent.name != "locks" and path.name != "format.json":
            kinds.setdefault(f"{path.parent.name}/*{path.suffix}", []).append(path.relative_to(folder))
    return kinds


def _spoil(path, how, rng):
    data = bytearray(path.read_bytes())
    path.unlink()
    if how is Spoiling.TRUNCATED:
        path.write_bytes(data[: len(data) // 2])
    elif how is Spoiling.FLIPPED:
        data[rng.randrange(len(data))] ^= 1 << rng.randrange(8)
        path.write_bytes(data)


def _check(folder, before, case):
    """Check a folder with a spoiled file, and say whether `verify` found any damage."""
    seen = call(folder, _contents_unless_refused)
    assert seen is None or seen.items() <= before.items(), f"{case}: wrong data was served"
    was_found, repaired, after_rerun = call(folder, _mend)
    if not was_found:
        assert seen is not None, f"{case}: verify missed what reading refuses"
        assert all(thing in seen or thing.part in _NAMES for thing in before), f"{case}: verify missed a loss"
    lost = {thing for thing, digest in before.items() if repaired.get(thing) != digest}
    assert all(thing.part in _FORGOTTEN_BY_A_REPAIR for thing in lost), f"{case}: {lost} was not derived again"
    assert after_rerun.items() <= before.items(), f"{case}: a rerun gave another result"
    return was_found


def _contents_unless_refused():
    try:
        return contents()
    except (CompsieveError, duckdb.Error):
        return None


def _mend():
    """Repair, do what that leaves to the user, and run the earlier commands again."""
    workspace = opened()
    was_found = bool(upkeep.verify(workspace))
    for found in upkeep.verify(workspace, repair=True):
        assert found.repaired or any(remedy in found.remedy for remedy in _LEFT_TO_THE_USER), found
    workspace.cache.pin(TOY)
    succeed("add old.csv")
    succeed("cache import mine.zip")
    repaired = verified_contents()
    for line in EARLIER:
        succeed(line)
    small_writes(workspace)
    return was_found, repaired, verified_contents()
