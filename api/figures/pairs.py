"""How two descriptors were chosen: among all pairs, and among all words."""

from typing import TYPE_CHECKING, Any

import numpy as np

from compsieve.api.results.model_names import without_folder
from compsieve.query.descriptors.pairs import measure
from compsieve.query.similarity import unit

from . import style
from .maps import principal_plane

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from compsieve.api.results.descriptors import Descriptors

_SAMPLED_PAIRS = 10_000
_CHOSEN: dict[str, Any] = {"marker": "*", "s": 220, "color": style.VERMILION, "edgecolors": style.INK, "zorder": 4}


def pair_space(found: "Descriptors") -> "Figure":
    """The three objectives, two at a time: a sample of all pairs, the front, and the chosen pair."""
    random, count = np.random.default_rng(0), len(found.words)
    first = random.integers(count, size=_SAMPLED_PAIRS)
    second = (first + random.integers(1, count, size=_SAMPLED_PAIRS)) % count
    sample = measure(found.vectors, found.metric_vector, np.column_stack([first, second]))
    labels = {
        "low": "Lower similarity to the metric, minimised",
        "high": "Higher similarity to the metric, maximised",
        "cosine": "Cosine between the two words, minimised",
    }
    figure = style.canvas(11, 4.2)
    for index, (x, y) in enumerate([("low", "high"), ("low", "cosine"), ("high", "cosine")], 1):
        axes = style.axes(figure, 1, 3, index, x=labels[x], y=labels[y])
        look = style.dots(_SAMPLED_PAIRS) | {"color": style.PALE, "label": "a random sample of the pairs"}
        axes.scatter(getattr(sample, x), getattr(sample, y), **look)
        front = np.column_stack([getattr(found.front, x), getattr(found.front, y)])
        axes.scatter(*front.T, facecolors="none", edgecolors=style.BLUE, label=f"Pareto front ({len(front):,})")
        axes.scatter(*front[0], label=style.text(" + ".join(found.pair)), **_CHOSEN)
    style.legend(figure, 3)
    style.title(figure, f"Pairs of descriptors for “{style.text(found.metric)}”")
    return figure


def word_map(found: "Descriptors") -> "Figure":
    """The vocabulary along its first two principal components, with the metric, the anchor and the chosen pair."""
    drawn = style.thinned(np.arange(len(found.words)))
    named = np.vstack([found.metric_vector, found.anchor_vector, found.vectors[found.front.words[0]]])
    points, (x, y) = principal_plane(unit(np.vstack([named, found.vectors[drawn]])))
    figure = style.canvas()
    axes = style.axes(figure, x=x, y=y)
    axes.scatter(*points[4:].T, color=style.PALE, label="vocabulary", **style.dots(len(drawn)))
    axes.scatter(*points[0], color=style.BLUE, marker="s", s=60, label="metric", zorder=3)
    axes.scatter(*points[1], color=style.GREEN, marker="^", s=70, label="anchor", zorder=3)
    axes.scatter(*points[2:4].T, label="descriptors", **_CHOSEN)
    names, left_to_right = [found.metric, found.anchor, *found.pair], np.argsort(points[:4, 0])
    for order, index in enumerate(left_to_right):  # above and below in turn, so that neighbours stay apart
        place = {"xytext": (0, 11 if order % 2 else -18), "textcoords": "offset points", "ha": "center"}
        axes.annotate(style.text(names[index], 28), points[index], **place, weight="bold", zorder=5)
    style.legend(figure, 4)
    style.title(figure, f"The words of {style.text(without_folder(found.model))}")
    return figure
