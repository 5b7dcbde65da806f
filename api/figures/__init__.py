"""Figures of libraries, screens, studies and descriptors, as matplotlib figures, which `save` exports."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from compsieve.api.commands.campaign import screen_called
from compsieve.api.commands.descriptors import descriptors
from compsieve.api.commands.recorded import recorded
from compsieve.api.commands.study import recorded_study
from compsieve.api.inputs.earlier_forms import as_measured_now
from compsieve.api.notes import warn
from compsieve.api.results.screen import Screen
from compsieve.api.stores import Stores
from compsieve.indexer.registry import DEFAULT_MODEL
from compsieve.store.errors import InputError
from compsieve.store.model.objective import Goal

from .compositions import composition_plot, element_trends
from .front import pareto_front
from .learned import best_by_round, element_effects, predicted_against_measured
from .maps import concept_plane, embedding_projection, wafer_map
from .pairs import pair_space, word_map
from .process import process_comparison
from .scene import scene_of
from .studies import error_heat_map, retained_bars, trade_off
from .style import image_format, save
from .subjects import (
    library_and_screen,
    map_scene,
    measured_scene,
    predicted_map,
    process_scene,
    whole_library,
    with_all_measurements,
)
from .trust import against_chance, predictions

if TYPE_CHECKING:
    from matplotlib.figure import Figure

__all__ = [
    "against_chance",
    "best_by_round",
    "composition_plot",
    "concept_plane",
    "element_effects",
    "element_trends",
    "embedding_projection",
    "error_heat_map",
    "figure",
    "pair_space",
    "pareto_front",
    "predicted_against_measured",
    "predictions",
    "process_comparison",
    "retained_bars",
    "save",
    "trade_off",
    "wafer_map",
    "word_map",
]

Drawing = Callable[[Any], "Figure"]

_OF_MAPS: dict[str, Drawing] = {"wafer": wafer_map, "composition": composition_plot}
_OF_MEASUREMENTS: dict[str, Drawing] = {"elements": element_trends, "progress": best_by_round}
_OF_MODELS: dict[str, Drawing] = {"validation": predicted_against_measured, "effects": element_effects}
_OF_LIBRARIES = (*_OF_MAPS, *_OF_MEASUREMENTS, "process", *_OF_MODELS)
_OF_STUDIES: dict[str, Drawing] = {"errors": error_heat_map, "retained": retained_bars, "trade-off": trade_off}
_OF_PHRASES: dict[str, Drawing] = {"pairs": pair_space, "words": word_map}


def figure(
    stores: Stores,
    kind: str,
    of: str | None = None,
    path: str | os.PathLike[str] | None = None,
    *,
    model: str | None = None,
    metric: str | None = None,
    goal: str | float | None = None,
) -> "Figure":
    """Draw what the workspace has recorded, and with a `path` save it as PNG, SVG or PDF.

    - wafer, composition, elements, progress, process, validation, effects: `of` is a library's name or a screen's id.
      The `metric` and the `goal` default to those that it had last.
    - plane, embedding, chance, predictions, front: `of` is a screen's id, or a library for its latest screen.
      For predictions, `metric` chooses among those of the batch.
    - errors, retained, trade-off: `of` is a study's id. For all of these the default is the latest.
    - pairs, words: `of` is a metric's phrase, whose descriptors `model` chooses.
    """
    of_screens: dict[str, Drawing] = {
        "plane": concept_plane,
        "embedding": partial(embedding_projection, stores),
        "chance": against_chance,
        "predictions": partial(_predictions, stores, metric),
        "front": partial(_front, stores),
    }
    kinds = [*_OF_LIBRARIES, *of_screens, *_OF_STUDIES, *_OF_PHRASES]
    if path is not None:
        image_format(Path(path))
    if kind not in kinds:
        raise InputError(f'there is no figure "{kind}"; there are {", ".join(kinds)}')
    if model is not None and kind not in _OF_PHRASES:
        raise InputError(f"the figure {kind} shows what was recorded, with the model used then, so it takes no model")
    if kind not in _OF_LIBRARIES and (goal is not None or (metric is not None and kind != "predictions")):
        raise InputError(
            f"a metric and a goal are for the figures {', '.join(_OF_LIBRARIES)}, and a metric also for predictions"
        )

    if kind in _OF_PHRASES:
        drawn = _OF_PHRASES[kind](descriptors(stores, of or "", model=model or DEFAULT_MODEL))
    elif kind in _OF_STUDIES:
        drawn = _OF_STUDIES[kind](recorded_study(stores, of))
    elif kind in of_screens:
        drawn = of_screens[kind](recorded(stores, screen_called(stores, of)))
    else:
        drawn = _of_library(stores, kind, of, metric, None if goal is None else Goal(goal))
    if path is not None:
        save(drawn, path)
    return drawn


def _predictions(stores: Stores, metric: str | None, screen: Screen) -> "Figure":
    stored = as_measured_now(stores.project, screen.record.library)
    scene = scene_of(screen) if metric is None else measured_scene(stores, stored, screen, metric, None)
    return predictions(with_all_measurements(scene, stored))


def _front(stores: Stores, screen: Screen) -> "Figure":
    drawn = pareto_front(screen, as_measured_now(stores.project, screen.record.library).data)
    if screen.is_outdated:
        warn(
            "The fronts are those from which the batch was chosen, and measurements have changed since. "
            "For today's fronts, run `compsieve suggest` again and draw its batch."
        )
    return drawn


def _of_library(stores: Stores, kind: str, of: str | None, metric: str | None, goal: Goal | None) -> "Figure":
    stored, screen = library_and_screen(stores, of)
    if kind in _OF_MODELS:
        return _OF_MODELS[kind](predicted_map(stores, stored, screen, metric))
    if kind == "process":
        return process_comparison(process_scene(stores, stored, screen, metric, goal))
    if kind in _OF_MAPS:
        return _OF_MAPS[kind](map_scene(stores, stored, screen, metric, goal))
    scene = measured_scene(stores, stored, screen, metric, goal)
    shown = whole_library(stores, scene, stored) if kind == "progress" else with_all_measurements(scene, stored)
    return _OF_MEASUREMENTS[kind](shown)
