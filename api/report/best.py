"""The best of a library's measured samples, in a sentence and in a table."""

from dataclasses import replace
from functools import partial
from itertools import chain, islice

import numpy as np
import pyarrow as pa

from compsieve.api.figures.scene import Scene, measured_values, scene_of
from compsieve.api.figures.style import with_unit
from compsieve.api.results.allowed import allowed_in_words, are_allowed, known_figures
from compsieve.api.results.findings import with_nulls
from compsieve.api.results.fit_wording import quantity
from compsieve.api.results.printed import cells
from compsieve.api.results.progress import BestSample, best_first, best_sample, trusted_values
from compsieve.api.results.sample_columns import normalised_formulas
from compsieve.api.results.screen import Screen
from compsieve.api.results.tables import Columns, table_of
from compsieve.store.model.composition import Mask
from compsieve.store.model.grid import Grid
from compsieve.store.model.library import Library

from .picks import outcomes, sample_columns


def about_best(screen: Screen, library: Library | Grid | None) -> str:
    """The best sample and, if the batch's limits on the composition do not allow it, the best that they do."""
    scene = _whole(screen, library)
    best = scene.best
    if best is None or scene.metric is None or scene.goal is None:
        return ""
    said = f"{'The best is now' if screen.is_outdated else 'That is'} {_named(scene, best)}."
    return f"{said} {_about_allowed(screen, scene, best)}".strip()


def about_best_within(screen: Screen, library: Library | Grid | None) -> str:
    """The best sample within the limits on metrics and, if the composition's do not allow it, the best in both."""
    scene = _whole(screen, library)
    if not screen.limits or scene.metric is None or scene.goal is None:
        return ""
    best = scene.best
    if best is None:
        return "No measured sample is known to meet the limits yet."
    said = f"The best {scene.metric} so far within the limits is {_named(scene, best)}."
    return f"{said} {_about_allowed(screen, scene, best)}".strip()


def _about_allowed(screen: Screen, scene: Scene, best: BestSample) -> str:
    """The best sample that the limits on the composition allow too, unless that is `best`."""
    assert scene.metric is not None and scene.goal is not None
    constraints = screen.record.parameters.constraints
    is_allowed = are_allowed(scene.samples, constraints) & scene.is_within
    allowed = best_sample(scene.samples, scene.metric, scene.trusted, scene.goal, scene.wild, is_allowed)
    if allowed is None or allowed == best:
        return ""
    return f"The best {allowed_in_words(constraints, bool(screen.limits))} is {_named(scene, allowed)}."


def best_table(screen: Screen, library: Library | Grid, most: int) -> pa.Table | None:
    """The `most` best measured samples, without wild readings, those within the limits first.

    None without a goal or a value.
    """
    scene = _whole(screen, library)
    if scene.metric is None or scene.goal is None or scene.metric not in scene.samples.metrics:
        return None
    is_within = scene.is_within
    by_merit = partial(best_first, scene.samples, scene.metric, scene.trusted, scene.goal, scene.wild)
    ranked = list(islice(chain(by_merit(is_within), by_merit(~is_within)), most))
    if not ranked:
        return None
    samples = scene.samples.take(np.array([one.position for one in ranked]))
    values = pa.chunked_array([[one.value for one in ranked]])
    if any(one.side for one in ranked):
        values = pa.chunked_array([[one.side + text for one, text in zip(ranked, cells(values), strict=True)]])
    columns = [
        *sample_columns(samples, scene.samples),
        (with_unit(scene.metric, samples.units.get(scene.metric)), values),
        *_further_metrics(screen, samples),
    ]
    if screen.limits:
        columns.append(
            ("Within limits", _within_in_words(screen, samples, is_within[[one.position for one in ranked]]))
        )
    is_allowed = are_allowed(samples, screen.record.parameters.constraints)
    if not is_allowed.all():
        columns.append(("Allowed in this batch", np.where(is_allowed, "yes", "no").tolist()))
    return table_of(columns)


def _further_metrics(screen: Screen, samples: Library) -> Columns:
    """The samples' values of the other objectives, and of the metrics that have a limit."""
    columns: Columns = []
    for metric in screen.metrics:
        if metric == screen.metric:
            continue
        if metric in samples.metrics:
            values = outcomes(samples, metric, _exact(screen, samples, metric))
        else:
            values = pa.chunked_array([with_nulls(known_figures(samples, metric, screen.record.parameters, ()))])
        columns.append((with_unit(metric, samples.units.get(metric)), values))
    return columns


def _exact(screen: Screen, samples: Library, metric: str) -> pa.ChunkedArray:
    """The means of the samples' values that are not wild."""
    wild = [one for fit in screen.fits if fit.metric == metric for one in fit.wild]
    return pa.chunked_array([with_nulls(trusted_values(samples, metric, wild))])


def _within_in_words(screen: Screen, samples: Library, is_within: Mask) -> list[str]:
    breaks = np.zeros(len(samples), np.bool_)
    for limit in screen.limits:
        figures = known_figures(samples, limit.metric, screen.record.parameters, screen.fits)
        breaks |= np.isfinite(figures) & ~limit.holds(figures)
    return np.select([is_within, breaks], ["yes", "no"], "not known").tolist()


def _whole(screen: Screen, library: Library | Grid | None) -> Scene:
    """The screen's scene, over all of the library."""
    scene = scene_of(screen)
    if not isinstance(library, Library):
        return scene
    return replace(scene, samples=library, measured=measured_values(library, screen.metric))


def _named(scene: Scene, best: BestSample) -> str:
    """The value with its unit, the sample, and its formula unless the sample's label has that."""
    sample = scene.samples.take(np.array([best.position]))
    said = f"{best.side}{quantity(best.value, sample.units.get(scene.metric or ''))} ({sample.label(0)})"
    if not sample.formula_column:
        return f"{said}, from {normalised_formulas(sample)[0]}"
    return f"{said}, from {sample.columns[sample.formula_column][0].as_py()}" if sample.id_column else said
