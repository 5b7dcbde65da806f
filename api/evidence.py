"""What a suggestion goes by: the measurements so far, and the samples that are under way."""

import json
import re
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pyarrow as pa

from ..query.target import Target, check_goal, choose_target, columns_called, find_metric, merit
from ..store.composition import Floats, Ints
from ..store.errors import InputError
from ..store.grid import Grid
from ..store.library import Library
from ..store.project import Project
from ..store.recency import by_recency
from ..store.stored import Stored, displaced_name
from .notes import tell
from .sources import Source, is_named, open_source, or_formula, sources


@dataclass(frozen=True)
class Evidence:
    metric: str | None
    goal: str
    measured: list[tuple[Library, Floats]]
    """Samples with their values. A sample that was measured again is in several."""
    warnings: list[str]

    @property
    def count(self) -> int:
        return sum(len(values) for _, values in self.measured)

    @property
    def summary(self) -> str:
        if not self.measured:
            return "Nothing is measured yet, so this batch is chosen as `screen --budget` chooses."
        names = dict.fromkeys(library.name for library, _ in self.measured)
        library, values = max(self.measured, key=lambda part: merit(part[1], self.goal).max())
        at = merit(values, self.goal).argmax()
        where = f"row {library.rows[at]}" + f" of {library.name}" * (len(names) > 1)
        return (
            f"Learned from {self.count:,} value{'s' * (self.count > 1)} of {self.metric} in {', '.join(names)}. "
            f"The best so far, by {self.goal}, is {values[at]:.4g} ({where})."
        )


def gather(project: Project, stored: Stored, others: list[Library], metric: str | None, goal: str | None) -> Evidence:
    """The measurements of the source itself and of the `others`."""
    own = stored.data
    if metric is None and goal is None:
        metric, goal = _last_target(project, stored) or (None, None)
    teachers, warnings = others, []
    if isinstance(own, Library) and _teaches(own, metric, others):
        teachers = [own, *others]
    elif isinstance(own, Library) and own.metrics:
        unused = ", ".join(own.metrics)
        warnings.append(f'"{own.name}" has other metrics only ({unused}), so its samples all count as unmeasured.')
    if not teachers:
        _refuse_to_start_over(project, stored, metric)
        return Evidence(None, check_goal(goal or "max"), [], warnings)
    target = choose_target(teachers[0], metric, goal)
    if target is None:
        raise InputError(f"say what to improve, with --metric ({', '.join(teachers[0].metrics)}) and --goal")
    return Evidence(*target, _measured(teachers, metric or target[0]), warnings)


def other_library(project: Project, source: Source, reading: dict[str, Any]) -> Library:
    """A file is read but not stored, so that its name never displaces or hides the source."""
    opened = open_source(project, source, "suggest", **({} if is_named(source) else reading))
    if not isinstance(opened.stored.data, Library):
        raise InputError(f"{opened.stored.name} is a grid, but a file or library of samples is needed here")
    tell(opened.summary, opened.warnings)
    return opened.stored.data


def under_way(
    project: Project, own: Library | Grid, pending: Source, reading: dict[str, Any]
) -> tuple[list[int], list[Library]]:
    """The rows that are pending by number or by id, and the samples that are by formula, file or table."""
    rows: list[int] = []
    libraries = []
    for item in sources(pending):
        if isinstance(item, Integral) or (isinstance(item, str) and re.fullmatch(r"[0-9][0-9,\s]*", item)):
            rows += [int(number) for number in re.findall(r"-?[0-9]+", str(item))]
        elif (with_ids := _rows_with_ids(own, item)) is not None:
            rows += with_ids.tolist()
        else:
            libraries.append(other_library(project, or_formula(project, item), reading))
    return sorted(set(rows)), libraries


def at_rows(own: Library | Grid, rows: list[int]) -> Library:
    """The pending samples with these ascending row numbers."""
    last = own.size if isinstance(own, Grid) else own.rows[-1]
    absent = [row for row in rows if not 1 <= row <= last or (isinstance(own, Library) and row not in own.rows)]
    if absent:
        raise InputError(f'row {absent[0]} is pending, but "{own.name}" has no such sample')
    return own.library(np.array(rows)) if isinstance(own, Grid) else own.take(np.isin(own.rows, rows))


def _rows_with_ids(own: Library | Grid, item: Source) -> Ints | None:
    """The rows that a text such as "A25,A3" names, or None if it names no id."""
    if not (isinstance(item, str) and isinstance(own, Library) and own.id_column):
        return None
    ids = own.columns[own.id_column].cast(pa.string()).to_numpy()
    wanted = [item] if item in ids else [part.strip() for part in item.split(",") if part.strip()]
    unknown = [name for name in wanted if name not in ids]
    if len(unknown) == len(wanted):
        return None
    if unknown:
        raise InputError(f'"{unknown[0]}" is pending, but "{own.name}" has no such {own.id_column}')
    return own.rows[np.isin(ids, wanted)]


def _last_target(project: Project, stored: Stored) -> Target | None:
    for entry in reversed(by_recency(project.files, "screens").values()):
        if entry["library"] == stored.key and "metric" in (parameters := json.loads(entry["parameters"])):
            return parameters["metric"], parameters["goal"]
    return None


def _teaches(own: Library, metric: str | None, others: list[Library]) -> bool:
    """Whether the source's own measurements count. Where they are the only ones, a wrong metric must be an error."""
    names = [metric] if metric else [name for other in others for name in other.metrics]
    return any(columns_called(own, name) for name in names) or bool(own.metrics and not others)


def _refuse_to_start_over(project: Project, stored: Stored, metric: str | None) -> None:
    """A changed file or another step starts a new library, which must not silently leave a campaign's values behind."""
    grids = project.grids(stored.data.elements) if isinstance(stored.data, Grid) else {}
    for key, entry in project.files.manifest()["libraries"].items():
        earlier = key in grids or entry["name"] in (stored.name, displaced_name(key, stored.name))
        joined = key != stored.key and entry["digest"] != entry["origin"]
        if metric and earlier and joined and columns_called(project.samples(entry), metric):
            raise InputError(
                f'"{stored.name}" as given has no {metric}, but the stored library "{entry["name"]}", which differs '
                f'from it, has. Give --learn-from "{entry["name"]}" to use those values, or no --metric to start afresh'
            )


def _measured(teachers: list[Library], metric: str) -> list[tuple[Library, Floats]]:
    columns = [(library, find_metric(library, metric)) for library in {one.digest: one for one in teachers}.values()]
    if len(units := {library.units[name] for library, name in columns if name in library.units}) > 1:
        raise InputError(f"the libraries give {metric} in different units ({', '.join(sorted(units))}): convert one")
    parts = [(library, values) for library, name in columns for values in library.replicates(name)]
    return [(library.take(filled), values[filled]) for library, values in parts if (filled := ~np.isnan(values)).any()]
