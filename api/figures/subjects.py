"""What a figure of a stored library shows: its latest screen, its predicted map, or just its measurements."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from compsieve.api.commands.campaign import Campaign
from compsieve.api.commands.current_map import current_map
from compsieve.api.commands.recorded import recorded
from compsieve.api.inputs.earlier_forms import as_measured_now, latest_form, present_name
from compsieve.api.inputs.evidence import last_objective
from compsieve.api.inputs.objective import columns_called, find_metric
from compsieve.api.inputs.screen_names import latest_screen
from compsieve.api.notes import warn
from compsieve.api.results.predictions import PredictedMap
from compsieve.api.results.progress import stages_of
from compsieve.api.results.screen import Screen
from compsieve.api.stores import Stores
from compsieve.store.errors import InputError, ModelError, NotFoundError
from compsieve.store.model.constraints import Constraints
from compsieve.store.model.library import Library
from compsieve.store.model.method import Method
from compsieve.store.model.objective import Goal
from compsieve.store.wording import option
from compsieve.store.workspace.libraries import library_records
from compsieve.store.workspace.predictions import latest_prediction, prediction_records
from compsieve.store.workspace.screens import Screens
from compsieve.store.workspace.stored import Stored

from . import style
from .process import compared_variables
from .scene import Scene, measured_values, scene_of, with_picks


def library_and_screen(stores: Stores, of: str | None) -> tuple[Stored, Screen | None]:
    """What a screen's id, a library's name or a system stands for. By default, the library that was used last."""
    name = of or _latest_library(stores)
    with suppress(NotFoundError):
        screen = recorded(stores, latest_screen(stores.project, name))
        return as_measured_now(stores.project, screen.record.library), screen
    key = stores.project.key_of(name) or next(reversed(stores.project.grids(name.split("-"))), None)
    if key is None:
        raise NotFoundError(f'there is no screen or library "{name}" in this workspace{stores.project.hint(name)}')
    return as_measured_now(stores.project, key), None


def predicted_map(stores: Stores, stored: Stored, screen: Screen | None, metric: str | None = None) -> PredictedMap:
    """For the given metric, or else for the one that the library was last predicted or judged by."""
    is_judged = screen is not None and screen.method is not Method.SUGGEST
    if screen and is_judged and not (metric or latest_prediction(stores.files, stored.key)):
        metric = screen.metric
    found = current_map(stores, stored, metric, style.MOST_DRAWN)
    if found.goal is None and screen and screen.metric == found.fit.metric:
        return replace(found, goal=screen.goal)
    return found


def map_if_any(stores: Stores, stored: Stored, screen: Screen | None, metric: str | None = None) -> PredictedMap | None:
    """The map, if the user has had the library predicted: by `predict`, or for the batch of this screen."""
    is_predicted_batch = screen is not None and "predicted" in screen.selection.picks.column_names
    if not (is_predicted_batch or latest_prediction(stores.files, stored.key)):
        return None
    return _unless_gone(stored, lambda: predicted_map(stores, stored, screen, metric))


def map_behind(stores: Stores, stored: Stored, screen: Screen) -> PredictedMap | None:
    """The map to show beside a batch. A suggestion's has its metric and options, whatever was predicted since."""
    if screen.method is not Method.SUGGEST or "predicted" not in screen.selection.picks.column_names:
        return map_if_any(stores, stored, screen)
    return _unless_gone(stored, lambda: current_map(stores, stored, most=style.MOST_DRAWN, like=screen.record))


def _unless_gone(stored: Stored, predict: Callable[[], PredictedMap]) -> PredictedMap | None:
    """A model or a library that the map needs may be gone since. That costs only the map, with a note."""
    try:
        return predict()
    except (InputError, ModelError, NotFoundError) as error:
        warn(f"The predicted map of {stored.name} is left out: {error}")
        return None


def map_scene(stores: Stores, stored: Stored, screen: Screen | None, metric: str | None, goal: Goal | None) -> Scene:
    """The predicted map if the library has been predicted and is not fully measured, and else the measurements."""
    is_complete = isinstance(stored.data, Library) and _is_fully_measured(stored.data, metric or _metric_of(screen))
    predicted = None if is_complete else map_if_any(stores, stored, screen, metric)
    if predicted is None:
        return measured_scene(stores, stored, screen, metric, goal)
    scene = with_picks(predicted, screen)
    return replace(scene, goal=goal or scene.goal)


def measured_scene(
    stores: Stores, stored: Stored, screen: Screen | None, metric: str | None, goal: Goal | None
) -> Scene:
    """A screen's samples, or without one the library's, with their values of the given or the usual metric."""
    if screen is not None:
        scene = scene_of(screen)
    elif isinstance(stored.data, Library):
        scene = Scene(stored.name, stored.data, len(stored.data), present_name=present_name(stores.project, stored))
    else:
        raise NotFoundError(f'"{stored.name}" has no screen yet and no measurements: run `compsieve screen` first')
    if metric is None and scene.metric is not None:
        return replace(scene, goal=goal or scene.goal)

    last = last_objective(stores.project, stored, metric)
    header = _header(stores, stored, scene.samples, metric or (last.metric if last else None), screen is None)
    usual_goal = scene.goal if header == scene.metric and scene.goal else (last.goal if last else None)
    wild = next((fit.wild for fit in (screen.fits if screen else []) if fit.metric == header), ())
    measured = measured_values(scene.samples, header)
    return replace(scene, metric=header, goal=goal or usual_goal, measured=measured, wild=wild)


def process_scene(
    stores: Stores, stored: Stored, screen: Screen | None, metric: str | None, goal: Goal | None
) -> Scene:
    """The measurements at every setting, whichever the batch was kept to, with their model if there is one."""
    scene = with_all_measurements(measured_scene(stores, stored, screen, metric, goal), stored)
    if not compared_variables(scene):
        return scene
    predicted = map_if_any(stores, stored, screen, scene.metric)
    if predicted is None or predicted.fit.metric != scene.metric:
        return scene
    return replace(scene, predicted=predicted, wild=predicted.fit.wild)


def whole_library(stores: Stores, scene: Scene, stored: Stored) -> Scene:
    """The scene's measurements over all of the library, whatever constraints its screen had, with its rounds."""
    if not isinstance(stored.data, Library):
        return scene
    measured = measured_values(stored.data, scene.metric)
    whole = Scene(scene.library, stored.data, len(stored.data), scene.metric, scene.goal, measured, scene.wild)
    whole = replace(whole, present_name=scene.present_name)
    campaign = Campaign(stores, stored.name)
    rounds, names = campaign.rounds_since_original(stored.data)
    if scene.metric is None or campaign.came_complete or np.isnan(whole.trusted[rounds > 0]).all():
        return whole
    stages = stages_of(stored.data, scene.metric, rounds)
    stage_names = tuple(names[number - 1] if number else "no batch" for number in stages.rounds)
    return replace(whole, stages=stages.numbers, stage_names=stage_names)


def with_all_measurements(scene: Scene, stored: Stored) -> Scene:
    """The scene or, if its suggestion's limits left measured samples out, the whole library with that batch."""
    is_suggestion = scene.screen is not None and scene.screen.method is Method.SUGGEST
    if not is_suggestion or not isinstance(stored.data, Library):
        return scene
    measured = measured_values(stored.data, scene.metric)
    whole = replace(
        scene, samples=stored.data, candidates=len(stored.data), measured=measured, constraints=Constraints()
    )
    return whole if whole.is_tried.sum() > scene.is_tried.sum() else scene


def _header(stores: Stores, stored: Stored, samples: Library, metric: str | None, is_needed: bool) -> str | None:
    """The metric's column. With none named: the one predicted last, or the only one."""
    if metric is None and (predicted := latest_prediction(stores.files, stored.key)):
        metric = predicted.metric
    if metric is not None and samples.metrics:
        return find_metric(samples, metric)
    if len(samples.metrics) > 1 and is_needed:
        raise InputError(f"say what to draw, with {option('metric')} ({', '.join(samples.metrics)})")
    return samples.metrics[0] if len(samples.metrics) == 1 else None


def _metric_of(screen: Screen | None) -> str | None:
    return screen.metric if screen else None


def _is_fully_measured(library: Library, metric: str | None) -> bool:
    """In this metric, or with none named in all."""
    headers = columns_called(library, metric) if metric else library.metrics
    return bool(headers) and all(
        name in library.metrics and np.isfinite(library.values(name)).all() for name in headers
    )


def _latest_library(stores: Stores) -> str:
    """The name of the one screened or predicted last or, with no such result, of the one added last."""
    libraries = library_records(stores.files)
    screens, predictions = Screens(stores.files).all(), prediction_records(stores.files)
    if predictions and not (screens and screens[-1].created > predictions[-1].created):
        key = predictions[-1].library
    elif screens:
        key = screens[-1].library
    elif libraries:
        key = list(libraries)[-1]
    else:
        raise NotFoundError("this workspace has no screen yet and no library: run `compsieve screen` or `add` first")
    return latest_form(stores.project, stores.project.by_key(key)).name
