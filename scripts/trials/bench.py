"""Fresh copies of one store, and what must hold for it after a job that was cut short."""

import shutil
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from .contents import IN_CACHE, Part, Thing, contents, verified_contents
from .forked import call
from .inputs import build
from .jobs import JOBS, Ending

FORMAT_1 = Path(__file__).resolve().parents[2] / "tests" / "fixtures" / "format-1" / "campaign"


@dataclass(frozen=True)
class Undisturbed:
    """What a job does when nothing goes wrong."""

    before: dict
    after: dict
    seconds: float
    """From its first write to its end."""


class Bench:
    def __init__(self, root, trials):
        self.original = root / "original"
        self.folder = trials / "trial"
        self._undisturbed = {}
        self.original.mkdir()
        call(self.original, build)
        self.before = call(self.original, contents)

    def fresh(self, name=None):
        """The folder, as it is before the job of this name."""
        shutil.rmtree(self.folder, ignore_errors=True)
        shutil.copytree(self.original, self.folder)
        if name and JOBS[name].on_format_1:
            shutil.rmtree(self.folder / "workspace")
            shutil.copytree(FORMAT_1, self.folder / "workspace")
        return self.folder

    def undisturbed(self, name):
        """The first call for a job runs it, in the folder."""
        if name not in self._undisturbed:
            self._undisturbed[name] = self._run_undisturbed(name)
        return self._undisturbed[name]

    def check(self, name, ending):
        """Check the folder after a job that may have been cut short, and say how much of the job it kept."""
        before, after = self.undisturbed(name).before, self.undisturbed(name).after
        now, after_rerun = call(self.folder, partial(_look_and_rerun, JOBS[name], after))
        assert after_rerun == after, f"{name}: a rerun gave another result"
        assert now == after or ending is not Ending.ACKNOWLEDGED, f"{name}: acknowledged work is missing"
        for step in _steps(name, {*before, *now, *after}):
            assert _agree(step, now, before) or _agree(step, now, after), f"{name}: {step} is lost or half there"
        if name == "import" and any(thing.part is Part.MODEL and thing not in before for thing in now):
            vectors = [thing for thing in after if thing.part is Part.VECTOR]
            assert _agree(vectors, now, after), "a name arrived before its vectors"
        return "all" if now == after else "nothing" if now == before else "whole steps"

    def _run_undisturbed(self, name):
        folder = self.fresh(name)
        before = call(folder, contents) if JOBS[name].on_format_1 else self.before
        running = JOBS[name].start(folder)
        running.process.first_write()
        start = time.monotonic()
        ending, told = running.finish()
        seconds = time.monotonic() - start
        assert ending is Ending.ACKNOWLEDGED, f"{name}: {told}"
        after = call(folder, contents)
        assert after != before or name == "compact", f"{name} changes nothing, so it would test nothing"
        return Undisturbed(before, after, seconds)


def _look_and_rerun(job, finished):
    found = verified_contents()
    if job.can_repeat or found != finished:
        job.run_here()
    return found, verified_contents()


def _agree(things, one, other):
    return all(one.get(thing) == other.get(thing) for thing in things)


def _steps(name, things):
    """The things in groups, each of which must change all at once."""
    steps = {}
    for thing in things:
        steps.setdefault(_step_of(name, thing), []).append(thing)
    return steps.values()


def _step_of(name, thing):
    if thing.part is Part.PAPERS:  # they arrive with their model's name
        return Thing(Part.MODEL, thing.name)
    if thing.part is Part.VECTOR and name == "import":  # a model's vectors arrive together
        return thing.name.split()[0]
    if thing.part not in IN_CACHE and JOBS[name].is_one_step:
        return "workspace"
    return thing
