"""Where samples lie: in the concept plane, on the wafer and in the model's vector space."""

import json
import math
from typing import TYPE_CHECKING, Any

import numpy as np

from compsieve.api.results.model_names import without_folder
from compsieve.api.stores import Stores
from compsieve.indexer.prompts import PromptOptions
from compsieve.query.scoring import Scoring
from compsieve.store.errors import InputError, ModelError
from compsieve.store.model.composition import Ints
from compsieve.store.model.library import Library

from . import marks, style
from .geometry import principal_plane, wafer_column
from .scene import Colouring, Subject, scene_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from compsieve.api.results.screen import Screen


def concept_plane(screen: "Screen") -> "Figure":
    """Each sample's similarity to the two concepts, with the selection."""
    if not screen.concepts:
        raise InputError("this screen's model is an element table, which has no concepts: see the figure `embedding`")
    scene = scene_of(screen)
    first, second = map(marks.similarity_label, screen.concepts)

    def draw(part: Any, colouring: Colouring | None) -> None:
        axes = style.axes(part, x=second, y=first)
        axes.locator_params("x", nbins=5, min_n_ticks=3)  # similarities take many digits
        marks.draw_samples(axes, scene, screen.selection.scores[:, ::-1], colouring)

    return marks.panels(scene, draw, "the concept plane")


def wafer_map(subject: Subject) -> "Figure":
    """The samples at their x and y, with any selection. Predictions get a second map for their uncertainty.

    A file that holds several wafers gets a panel for each.
    """
    scene = scene_of(subject)
    samples = scene.samples
    if samples.position is None:
        raise InputError(f'"{scene.library}" has no x and y columns, so it has no wafer map')
    points = np.column_stack([samples.values(name) for name in samples.position])
    x, y = (style.quantity(name, samples.units.get(name)) for name in samples.position)
    wafers = _wafers(samples)
    across = math.ceil(math.sqrt(len(wafers)))
    down = math.ceil(len(wafers) / across)
    is_single = len(wafers) == 1

    def draw(part: Any, colouring: Colouring | None) -> None:
        for index, (name, among) in enumerate(wafers, 1):
            first = part.axes[0] if part.axes else None  # only the outer panels show their scales
            axes = style.axes(part, down, across, index, x=x, y=y, aspect="equal", sharex=first, sharey=first)
            axes.set_adjustable("datalim" if is_single else "box")  # a line scan would have a box of no height
            axes.set_title(name, fontsize=9)
            size = float(np.clip((16_500 if is_single else 3_500) / len(among), 2, 90))
            marks.draw_samples(axes, scene, points, colouring, among, size)
            axes.label_outer()

    if is_single:
        return marks.panels(scene, draw, "the wafer")
    return marks.panels(scene, draw, "the wafers", (2 * across + 1.2, 2 * down + 1.2))


def embedding_projection(stores: Stores, screen: "Screen") -> "Figure":
    """The compositions' vectors along their first two principal components, with the selection."""
    model = stores.catalogue.resolve(screen.model, screen.mode)
    if model.fingerprint != screen.fingerprint:
        raise ModelError(f"{screen.model} has changed since screen {screen.id}: screen again")
    prompt = PromptOptions.parse(**json.loads(screen.record.embedding.options))
    scoring = Scoring(model, screen.mode, screen.concepts, prompt)
    samples = screen.selection.samples
    drawn = np.union1d(style.thinned(np.arange(len(samples))), style.thinned(screen.selection.positions))
    points = np.full((len(samples), 2), np.nan)
    points[drawn], (x, y) = principal_plane(scoring.composition_vectors(samples.take(drawn)))
    scene = scene_of(screen)

    def draw(part: Any, colouring: Colouring | None) -> None:
        axes = style.axes(part, x=x, y=y, aspect="equal", adjustable="datalim")
        marks.draw_samples(axes, scene, points, colouring)

    return marks.panels(scene, draw, f"the vectors of {style.text(without_folder(screen.model), 30)}")


def _wafers(samples: Library) -> list[tuple[str, Ints]]:
    """Each wafer's title and samples."""
    name = wafer_column(samples)
    if name is None:
        return [("", np.arange(len(samples)))]
    wafers = samples.columns[name].cast("string").fill_null("").to_numpy()
    return [
        (f"{style.text(name, 12)} {style.text(wafer, 14)}", np.flatnonzero(wafers == wafer))
        for wafer in dict.fromkeys(wafers)
    ]
