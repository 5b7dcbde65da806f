"""What a model is fitted to: one metric's readings, in the library itself and in those that it learns from."""

from dataclasses import dataclass, field

import numpy as np

from compsieve.query.batches.measured import Learning, Measured, among
from compsieve.query.literature.score import LiteratureScore
from compsieve.query.surrogate.observations import OWN
from compsieve.store.errors import InputError
from compsieve.store.model.composition import Mask
from compsieve.store.model.fit import ScaleChoice
from compsieve.store.model.grid import Grid
from compsieve.store.model.library import Library
from compsieve.store.model.objective import Goal, Objective
from compsieve.store.model.readings import Kind, Readings
from compsieve.store.reading.columns.headers import split_unit
from compsieve.store.reading.limits import check_limit
from compsieve.store.reading.units import plain_unit
from compsieve.store.wording import option
from compsieve.store.workspace.project import Project
from compsieve.store.workspace.stored import Stored

from .diverged import changes_in_original
from .learn_from import OtherLibraries
from .objective import choose_objective, columns_called, find_metric
from .originals import family_of, first_original, remembered_screens
from .unused_measurements import under_other_conditions, unused_measurements

_PERCENT = (0.0, 100.0)
_MOST_READINGS = 100_000  # the time to fit grows with their square


@dataclass(frozen=True)
class Evidence:
    metric: str | None = None
    """None while no library has any."""
    unit: str | None = None
    measured: list[Measured] = field(default_factory=list)
    failed: list[Library] = field(default_factory=list)
    """The samples that were tried and gave no reading."""
    warnings: list[str] = field(default_factory=list)

    @property
    def count(self) -> int:
        return sum(len(one.readings) for one in self.measured)

    def learning(self, literature: LiteratureScore | None, scale: ScaleChoice) -> Learning:
        return Learning(self.measured, literature, scale, _PERCENT if self.unit == "%" else None)


def find_objective(
    project: Project, stored: Stored, others: OtherLibraries, metric: str | None, goal: Goal | None
) -> Objective | None:
    """What to improve: as given, or as in the library's last suggestion. None while no library has a metric."""
    last = last_objective(project, stored, metric)
    if last and goal is None:
        metric, goal = metric or last.metric, last.goal
    libraries = measured_libraries(stored, others, metric)
    if not libraries:
        return None
    objective = choose_objective(libraries[0], metric, goal)
    if objective is None:
        metrics = ", ".join(libraries[0].metrics)
        raise InputError(f"say what to improve, with {option('metric')} ({metrics}) and {option('goal')}")
    return objective


def last_objective(project: Project, stored: Stored, metric: str | None = None) -> Objective | None:
    """That of the latest suggestion, for this metric or for any, in a library whose file may have changed since."""
    own = stored.data
    for screen in reversed(remembered_screens(project, stored)):
        asked = screen.parameters
        is_first_batch = not (screen.fit or asked.objectives)
        if is_first_batch and isinstance(own, Library) and own.metrics and not has_metric(own, asked.metric or ""):
            continue  # it named a metric that never came
        if metric is None and asked.objective:
            return asked.objective
        for objective in asked.all_objectives if metric else ():
            if _stem(str(metric)) == _stem(objective.metric):
                return objective
    return None


def measured_libraries(stored: Stored, others: OtherLibraries, metric: str | None) -> list[Library]:
    """The libraries to look for the metric in, each once, with the source first if it is among them.

    Where the source is the only one it is always looked in, so that a wrong metric is an error.
    """
    own, libraries = stored.data, others.libraries
    if metric:  # those that the user did not name just now may be about another metric
        unasked = {library.digest for library in libraries} if others.is_remembered else others.same_system
        libraries = [library for library in libraries if has_metric(library, metric) or library.digest not in unasked]
    if isinstance(own, Library):
        names = [metric] if metric else [name for other in libraries for name in other.metrics]
        if any(has_metric(own, name) for name in names) or (own.metrics and not libraries):
            libraries = [own, *libraries]
    by_digest: dict[str, Library] = {}
    for library in libraries:
        by_digest.setdefault(stored.digest if library is own else library.digest, library)
    return list(by_digest.values())


def gather(project: Project, stored: Stored, others: OtherLibraries, metric: str | None) -> Evidence:
    """The readings of a metric in the source and in the other libraries."""
    own, libraries = stored.data, measured_libraries(stored, others, metric)
    warnings = unused_measurements(project, stored, libraries, metric) + changes_in_original(project, stored, metric)
    if isinstance(own, Library) and own.metrics and own not in libraries:
        unused = ", ".join(own.metrics)
        warnings.append(f'"{own.name}" has other metrics only ({unused}), so its samples all count as unmeasured.')
    if metric is None or not libraries:
        return Evidence(warnings=warnings)

    columns = [(library, _column(library, metric)) for library in libraries]
    own_libraries = [library for library in libraries if library is own or library.digest in others.same_system]
    has_own_readings = any(library in own_libraries and len(library.readings(name)) for library, name in columns)
    distinct, notes = _without_copies(project, stored, columns)
    warnings += notes + [note for library, name in columns for note in under_other_conditions(library, name)]
    measured: list[Measured] = []
    failed = []
    for number, (library, name) in enumerate(columns, start=1):
        if (has_failed := library.readings(name).failed(len(library))).any():
            failed.append(library.take(has_failed))
        readings = distinct[library]
        if not len(readings):
            continue
        samples = library.take(np.unique(readings.samples))
        is_own = library in own_libraries or (not has_own_readings and _are_own_rounds(library, samples, own))
        measured.append(Measured(library, readings, OWN if is_own else number))
    evidence = Evidence(columns[0][1], _common_unit(columns, metric), measured, failed, warnings)
    check_limit(metric, evidence.count, _MOST_READINGS, "readings to learn from", "use a random part of them")
    return evidence


def _without_copies(
    project: Project, stored: Stored, columns: list[tuple[Library, str]]
) -> tuple[dict[Library, Readings], list[str]]:
    """Each library's readings, less failures and those that a relative has too, with notes for the user.

    A crossing starts with its original's readings. Counted twice, each would help to predict itself, and the
    predictions would seem far better than they are. The source keeps its own, and else the one that says most of how
    they were taken.
    """
    kept: dict[Library, Readings] = {}
    families: dict[Library, str] = {}
    notes = []
    for library, name in sorted(columns, key=lambda one: (one[0] is not stored.data, -len(one[0].process))):
        readings = library.readings(name)
        readings = readings.take(readings.kinds != Kind.FAILED)
        families[library] = first_original(project, stored) if library is stored.data else family_of(project, library)
        for relative in kept:
            if families[relative] != families[library] or not (relative.process or library.process):
                continue
            theirs = set(_statements(Measured(relative, kept[relative])))
            is_copy = np.array([one in theirs for one in _statements(Measured(library, readings))], dtype=np.bool_)
            if is_copy.any():
                notes.append(
                    f'"{relative.name}" has {is_copy.sum():,} of the values of {name} in "{library.name}" already, as '
                    "both go back to the same samples. They count once."
                )
                readings = readings.take(~is_copy)
        kept[library] = readings
    return kept, notes


def _statements(measured: Measured) -> list[tuple[bytes, float]]:
    """The composition and the value of each reading."""
    pairs = zip(measured.samples.fractions, measured.readings.values, strict=True)
    return [(fractions.tobytes(), float(value)) for fractions, value in pairs]


def _are_own_rounds(other: Library, samples: Library, own: Library | Grid) -> bool:
    """Whether another file's measured `samples` are results for the source, which has none: most are its own samples.

    A file that lists a whole grid, or most of a library, is the same design under other conditions, such as a wafer
    before its anneal. That holds however few of its samples are measured.
    """
    if isinstance(own, Library):
        return bool(among(samples, own).mean() > 0.5 and among(own, other).mean() <= 0.5)
    listed = other.take(_is_on_grid(other, own)).fractions
    is_whole_grid = len(np.unique(np.rint(listed * own.divisions), axis=0)) >= own.size
    return bool(_is_on_grid(samples, own).mean() > 0.5 and not is_whole_grid)


def _is_on_grid(samples: Library, grid: Grid) -> Mask:
    steps = samples.fractions * grid.divisions
    is_inside = ~samples.fractions[:, ~np.isin(samples.elements, grid.elements)].any(axis=1)
    has_whole_steps = np.isclose(steps, np.rint(steps), rtol=0, atol=1e-4).all(axis=1)
    return np.asarray(is_inside & has_whole_steps)


def _stem(metric: str) -> str:
    return split_unit(metric)[0].casefold()


def has_metric(library: Library, metric: str) -> bool:
    return bool(columns_called(library, metric) or columns_called(library, split_unit(metric)[0]))


def _column(library: Library, metric: str) -> str:
    """The library's name for the metric. Some give the unit in the header, and others do not."""
    is_plain = columns_called(library, metric) or not has_metric(library, metric)
    return find_metric(library, metric if is_plain else split_unit(metric)[0])


def _common_unit(columns: list[tuple[Library, str]], metric: str) -> str | None:
    units = [library.units[name] for library, name in columns if name in library.units]
    if len(distinct := set(map(plain_unit, units))) > 1:
        raise InputError(f"the libraries give {metric} in different units ({', '.join(sorted(distinct))}): convert one")
    return units[0] if units else None
