"""How two descriptors were chosen: among all pairs, and among all words."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from compsieve.api.results.model_names import without_folder
from compsieve.query.descriptors.pairs import Pairs, measure
from compsieve.query.similarity import unit
from compsieve.store.model.composition import Floats

from . import style
from .geometry import principal_plane

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from compsieve.api.results.descriptors import Descriptors

_SAMPLED_PAIRS = 10_000
_LABEL_SHAPE = np.array([3.0, 1.0])  # labels are wide, so a neighbour at the same height is the more in the way
_CHOSEN: dict[str, Any] = {"marker": "*", "s": 220, "color": style.VERMILION, "edgecolors": style.INK, "zorder": 4}


@dataclass(frozen=True)
class _Axis:
    label: str
    values: Callable[[Pairs], Floats]


_LOW = _Axis("Lower similarity to the metric, minimised", lambda pairs: pairs.low)
_HIGH = _Axis("Higher similarity to the metric, maximised", lambda pairs: pairs.high)
_COSINE = _Axis("Cosine between the two words, minimised", lambda pairs: pairs.cosine)


def pair_space(found: "Descriptors") -> "Figure":
    """The three objectives, two at a time: a sample of all pairs, the front, and the chosen pair."""
    sample = _random_pairs(found)
    figure = style.canvas(11, 4.2)
    for place, (x, y) in enumerate([(_LOW, _HIGH), (_LOW, _COSINE), (_HIGH, _COSINE)], start=1):
        axes = style.axes(figure, 1, 3, place, x=x.label, y=y.label)
        dots = style.dots(_SAMPLED_PAIRS)
        axes.scatter(x.values(sample), y.values(sample), color=style.PALE, label="a random sample of the pairs", **dots)
        front = np.column_stack([x.values(found.front), y.values(found.front)])
        axes.scatter(*front.T, facecolors="none", edgecolors=style.BLUE, label=f"Pareto front ({len(front):,})")
        axes.scatter(*front[0], label=style.text(" + ".join(found.pair)), **_CHOSEN)
    style.legend(figure, columns=3)
    style.title(figure, f"Pairs of descriptors for “{style.text(found.metric)}”")
    return figure


def word_map(found: "Descriptors") -> "Figure":
    """The vocabulary along its first two principal components, with the metric, the anchor and the chosen pair."""
    names = [found.metric, found.anchor, *found.pair]
    pair_vectors = found.vectors[found.front.words[0]]
    word_vectors = found.vectors[style.thinned(np.arange(len(found.words)))]
    vectors = np.vstack([found.metric_vector, found.anchor_vector, pair_vectors, word_vectors])
    points, (x, y) = principal_plane(unit(vectors))
    named, words = np.split(points, [len(names)])
    metric, anchor, pair = named[0], named[1], named[2:]

    figure = style.canvas()
    axes = style.axes(figure, x=x, y=y)
    axes.scatter(*words.T, color=style.PALE, label="vocabulary", **style.dots(len(words)))
    axes.scatter(*metric, color=style.BLUE, marker="s", s=60, label="metric", zorder=3)
    axes.scatter(*anchor, color=style.GREEN, marker="^", s=70, label="anchor", zorder=3)
    axes.scatter(*pair.T, label="descriptors", **_CHOSEN)
    _write_names(axes, names, named)
    style.legend(figure, columns=4)
    style.title(figure, f"The words of {style.text(without_folder(found.model))}")
    return figure


def _random_pairs(found: "Descriptors") -> Pairs:
    """A seeded sample of the pairs of different words."""
    random = np.random.default_rng(0)
    count = len(found.words)
    first = random.integers(count, size=_SAMPLED_PAIRS)
    second = (first + random.integers(1, count, size=_SAMPLED_PAIRS)) % count
    return measure(found.vectors, found.metric_vector, np.column_stack([first, second]))


def _write_names(axes: style.Axes, names: Sequence[str], points: Floats) -> None:
    """Label each point above or below, on the side away from its nearest neighbour."""
    for index, (name, point) in enumerate(zip(names, points, strict=True)):
        others = np.delete(points, index, axis=0)
        nearest = others[np.linalg.norm((others - point) / _LABEL_SHAPE, axis=1).argmin()]
        offset = (0, 11) if point[1] > nearest[1] else (0, -18)
        label = style.text(name, 28)
        axes.annotate(label, point, offset, textcoords="offset points", ha="center", weight="bold", zorder=5)
