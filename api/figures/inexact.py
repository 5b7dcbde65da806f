"""Marks for the samples that were tried but gave no exact value: bounds and failures."""

import numpy as np

from compsieve.store.model.composition import Floats
from compsieve.store.model.readings import Codes, Kind
from compsieve.store.wording import counted

from . import style
from .scene import Scene

_SIDES = ((Kind.BELOW, "v", "below"), (Kind.ABOVE, "^", "above"))
_FAILURE_HEIGHT = 1.03  # as a share of the axes' height: just above them, where it stands for no value


def draw_bounds(axes: style.Axes, points: Floats, kinds: Codes, limit: str = "this value", size: float = 36) -> None:
    """A triangle at each point that is a bound, towards the side on which its value lies."""
    for kind, marker, side in _SIDES:
        own = points[style.thinned(np.flatnonzero(kinds == kind))]
        if len(own):
            look = {"marker": marker, "color": style.INK, "edgecolors": "white", "lw": 0.5, "s": size, "zorder": 3}
            axes.scatter(*own.T, label=f"{side} {limit}", **look)


def draw_failures(axes: style.Axes, places: Floats) -> None:
    """A cross above the axes at each of these x."""
    if len(places):
        places = places[style.thinned(np.arange(len(places)), 500)]
        look = {"ls": "none", "marker": "X", "ms": 7, "color": style.INK, "mec": "white", "mew": 0.5, "clip_on": False}
        heights = np.full(len(places), _FAILURE_HEIGHT)
        axes.plot(places, heights, transform=axes.get_xaxis_transform(), label="failed", **look)


def draw_inexact(axes: style.Axes, scene: Scene, places: Floats) -> None:
    """The scene's bounds and failures, on axes whose y is its metric. `places` has each sample's x."""
    bounds = scene.bounds
    draw_bounds(axes, np.column_stack([places[bounds.samples], bounds.values]), bounds.kinds)
    draw_failures(axes, places[scene.failed])


def left_out(scene: Scene) -> list[str]:
    """In words, the bounds and failures that a figure of exact values lacks."""
    counts = {"bound": len(np.unique(scene.bounds.samples)), "failure": int(scene.failed.sum())}
    return [counted(count, noun) for noun, count in counts.items() if count]


def without(parts: list[str]) -> str:
    """A title's caveat, or nothing."""
    return f"(without {' and '.join(parts)})" if parts else ""
