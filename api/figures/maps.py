"""Where a screen's selection lies: in the concept plane, on the wafer and in the model's vector space."""

import json
import math
from typing import TYPE_CHECKING

import numpy as np

from ...indexer.prompts import PromptOptions
from ...query.scoring import Method, composition_vectors
from ...store.composition import Floats, Ints, Vectors
from ...store.errors import InputError, ModelError
from ...store.library import Library
from . import marks, style

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ..result import Screen
    from ..workspace import Workspace

_MOST_WAFERS = 24
_FITTED = 5_000  # vectors that the principal components are taken from


def concept_plane(screen: "Screen") -> "Figure":
    """Each sample's similarity to the two concepts, with the selection."""
    figure, (a, b) = style.canvas(), screen.concepts
    axes = style.axes(figure, x=marks.similarity_label(b), y=marks.similarity_label(a))
    axes.locator_params("x", nbins=4)  # similarities take many digits
    marks.draw_samples(axes, screen, screen.selection.scores[:, ::-1])
    return marks.finish(figure, screen, "the concept plane")


def wafer_map(screen: "Screen") -> "Figure":
    """The samples at their x and y, with the selection. A file that holds several wafers gets a panel for each."""
    samples = screen.selection.samples
    if samples.position is None:
        raise InputError(f'"{screen.library}" has no x and y columns, so it has no wafer map')
    points = np.column_stack([samples.values(name) for name in samples.position])
    x, y = (style.quantity(name, samples.units.get(name)) for name in samples.position)
    wafers = _wafers(samples, points)
    across = math.ceil(math.sqrt(len(wafers)))
    down = math.ceil(len(wafers) / across)
    figure = style.canvas() if across == 1 else style.canvas(2 * across + 1.2, 2 * down + 1.2)
    for index, (name, among) in enumerate(wafers.items(), 1):
        axes = style.axes(figure, down, across, index, x=x, y=y, aspect="equal")
        axes.set_title(name, fontsize=9)
        size = float(np.clip((19_000 if across == 1 else 3_500) / len(among), 2, 90))
        marks.draw_samples(axes, screen, points, among, size=size)
        axes.label_outer()
    return marks.finish(figure, screen, "the wafer" if across == 1 else "the wafers")


def embedding_projection(workspace: "Workspace", screen: "Screen") -> "Figure":
    """The compositions' vectors along their first two principal components, with the selection."""
    model = workspace.catalogue.resolve(screen.model, screen.mode)
    entry = workspace.files.manifest()["screens"].get(screen.id)
    if entry is None or model.fingerprint != screen.fingerprint:
        raise ModelError(f"screen {screen.id} was removed, or {screen.model} has changed since: screen again")
    method = Method(model, screen.mode, screen.concepts, PromptOptions.parse(**json.loads(entry["options"])))
    samples = screen.selection.samples
    drawn = np.union1d(style.thinned(np.arange(len(samples))), style.thinned(screen.selection.positions))
    points = np.full((len(samples), 2), np.nan)
    points[drawn], (x, y) = principal_plane(composition_vectors(samples.take(drawn), method))
    figure = style.canvas()
    marks.draw_samples(style.axes(figure, x=x, y=y), screen, points)
    return marks.finish(figure, screen, f"the vectors of {style.text(screen.model, 30)}")


def principal_plane(vectors: Vectors | Floats) -> tuple[Floats, list[str]]:
    """Coordinates along the first two principal components, and the labels of those axes."""
    centred = vectors - vectors.mean(axis=0, dtype=np.float64)
    fitted = centred[style.thinned(np.arange(len(centred)), _FITTED)]
    variances, directions = np.linalg.eigh(fitted.T @ fitted)
    shares = np.abs(variances[:-3:-1]) / (variances.sum() or 1)
    labels = [f"Principal component {number} ({share:.0%} of variance)" for number, share in enumerate(shares, 1)]
    return centred @ directions[:, :-3:-1], labels


def _wafers(samples: Library, points: Floats) -> dict[str, Ints]:
    """Where positions repeat, the samples by the first column that tells their wafers apart."""
    spots = np.unique(points[:, 0] + 1j * points[:, 1], return_inverse=True)[1]
    if spots.max() < len(points) / 1.5:
        for name, column in samples.columns.items():
            if name not in (samples.position or ()) and len(column.unique()) <= _MOST_WAFERS:
                coded = column.cast("string").fill_null("").combine_chunks().dictionary_encode()
                wafer = coded.indices.to_numpy()
                if len(np.unique(spots * _MOST_WAFERS + wafer)) == len(points):
                    labels = [f"{style.text(name, 12)} {style.text(v, 14)}" for v in coded.dictionary.to_pylist()]
                    if len(set(labels)) == len(labels):
                        return {label: np.flatnonzero(wafer == code) for code, label in enumerate(labels)}
    return {"": np.arange(len(points))}
