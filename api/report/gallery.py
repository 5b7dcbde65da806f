"""Which figures suit a screen or a predicted library, each with its caption."""

from typing import TYPE_CHECKING

from compsieve.api import figures
from compsieve.api.figures.compositions import MOST_CORNERS
from compsieve.api.figures.front import front_metrics
from compsieve.api.figures.learned import rounds_of
from compsieve.api.figures.process import compared_variables
from compsieve.api.figures.scene import Scene, outcome_metrics, scene_of, with_picks
from compsieve.api.figures.subjects import (
    map_behind,
    measured_scene,
    process_scene,
    whole_library,
    with_all_measurements,
)
from compsieve.api.inputs.earlier_forms import as_measured_now
from compsieve.api.results.predictions import PredictedMap
from compsieve.api.results.screen import Screen
from compsieve.api.stores import Stores
from compsieve.store.model.method import Method
from compsieve.store.workspace.stored import Stored

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Gallery = list[tuple["Figure", str]]

_PROCESS = "Compare along the lines. The dots alone can mislead, as each setting may be tried on other compositions."


def screen_gallery(stores: Stores, screen: Screen) -> Gallery:
    stored, measured = as_measured_now(stores.project, screen.record.library), scene_of(screen)
    if screen.metric is None and (outcomes := outcome_metrics(screen)):
        measured = measured_scene(stores, stored, screen, outcomes[0], None)
    # An earlier form lacks the samples that were added and measured since, so its map would not be today's.
    predicted = None if stored.has_new_steps else map_behind(stores, stored, screen)
    all_measured = with_all_measurements(measured, stored)
    drawn: Gallery = []
    if screen.evaluation:
        drawn.append((figures.against_chance(screen), "Below the dashed line is better than random picks."))
    if len(front_metrics(screen)) > 1:
        front = figures.pareto_front(screen, stored.data)
        unbeaten = "No measured sample beats one on the front in every objective."
        drawn.append((front, "Measurements have changed since these fronts." if screen.is_outdated else unbeaten))
    elif "predicted" in screen.selection.picks.column_names:
        drawn.append((figures.predictions(all_measured), "A long bar marks a sample that is picked to explore."))
    campaign = whole_library(stores, measured, stored)
    if len(rounds_of(campaign)) > 1:
        drawn.append((figures.best_by_round(campaign), "Once the line stays level, further rounds may gain little."))
    drawn += _process_gallery(stores, stored, screen)
    if predicted:
        drawn += model_gallery(predicted)
    drawn += map_gallery(with_picks(predicted, screen) if predicted else measured)
    if len(all_measured.elements_present) > 3 and all_measured.measured is not None:
        drawn.append((figures.element_trends(all_measured), "The samples against each element's share."))
    if screen.concepts and screen.method is Method.FRONTS:
        caption = "How the text model places each composition. The two fronts are its opposite edges."
        drawn.append((figures.concept_plane(screen), caption))
    return drawn


def _process_gallery(stores: Stores, stored: Stored, screen: Screen) -> Gallery:
    """For each of the batch's metrics, whether a process variable helped."""
    samples = screen.selection.samples
    metrics = [metric for metric in screen.metrics or outcome_metrics(screen) if metric in samples.metrics]
    goals = {objective.metric: objective.goal for objective in screen.objectives}
    scenes = [process_scene(stores, stored, screen, metric, goals.get(metric)) for metric in metrics if samples.process]
    return [(figures.process_comparison(scene), _PROCESS) for scene in scenes if compared_variables(scene)]


def map_gallery(scene: Scene) -> Gallery:
    """The wafer and the compositions."""
    elements = len(scene.elements_present)
    predicted = "What today's measurements predict, and how uncertain that is."
    drawn: Gallery = []
    if scene.samples.position:
        drawn.append((figures.wafer_map(scene), predicted if scene.predicted else "Where the selected samples lie."))
    caption = predicted if scene.predicted else "What the selected samples are made of."
    if elements > MOST_CORNERS:
        caption += " Samples with similar compositions lie close together."
    elif elements > 3:
        caption += " Each element pulls a sample towards its corner, so unlike samples can coincide."
    return [*drawn, (figures.composition_plot(scene), caption)]


def model_gallery(predicted: PredictedMap) -> Gallery:
    """How well the model holds, and what it makes of each element."""
    drawn: Gallery = []
    if predicted.fit.validation:
        caption = "Each sample is predicted without its own measurement. Near the dashed line is good."
        drawn.append((figures.predicted_against_measured(predicted), caption))
    if predicted.effects:
        caption = "The slopes of the plane closest to the predicted map. A peak inside the library does not show."
        drawn.append((figures.element_effects(predicted), caption))
    return drawn
