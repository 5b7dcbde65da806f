"""The best of a library's measured samples, in a sentence and in a table."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pyarrow as pa

from compsieve.api.figures.scene import Scene, measured_values, scene_of
from compsieve.api.figures.style import with_unit
from compsieve.api.results.allowed import allowed_in_words, are_allowed
from compsieve.api.results.fit_wording import quantity
from compsieve.api.results.printed import cells
from compsieve.api.results.progress import BestSample, best_first, best_sample
from compsieve.api.results.sample_columns import normalised_formulas
from compsieve.api.results.screen import Screen
from compsieve.api.results.tables import table_of
from compsieve.store.model.grid import Grid
from compsieve.store.model.library import Library

from .picks import sample_columns


def about_best(screen: Screen, library: Library | Grid | None) -> str:
    """The best sample and, if the batch's limits on the composition do not allow it, the best that they do."""
    scene = _whole(screen, library)
    best = scene.best
    if best is None or scene.metric is None or scene.goal is None:
        return ""
    said = f"{'The best is now' if screen.is_outdated else 'That is'} {_named(scene, best)}."
    constraints = screen.record.parameters.constraints
    is_allowed = are_allowed(scene.samples, constraints)
    allowed = best_sample(scene.samples, scene.metric, scene.trusted, scene.goal, scene.wild, is_allowed)
    if allowed is None or allowed == best:
        return said
    return f"{said} The best {allowed_in_words(constraints)} is {_named(scene, allowed)}."


def best_table(screen: Screen, library: Library | Grid, most: int) -> pa.Table | None:
    """The `most` best measured samples, without wild readings. None without a goal or a value."""
    scene = _whole(screen, library)
    if scene.metric is None or scene.goal is None or scene.metric not in scene.samples.metrics:
        return None
    ranked = list(islice(best_first(scene.samples, scene.metric, scene.trusted, scene.goal, scene.wild), most))
    if not ranked:
        return None
    samples = scene.samples.take(np.array([one.position for one in ranked]))
    values = pa.chunked_array([[one.value for one in ranked]])
    if any(one.side for one in ranked):
        values = pa.chunked_array([[one.side + text for one, text in zip(ranked, cells(values), strict=True)]])
    columns = [
        *sample_columns(samples, scene.samples),
        (with_unit(scene.metric, samples.units.get(scene.metric)), values),
    ]
    is_allowed = are_allowed(samples, screen.record.parameters.constraints)
    if not is_allowed.all():
        columns.append(("Allowed in this batch", np.where(is_allowed, "yes", "no").tolist()))
    return table_of(columns)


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
