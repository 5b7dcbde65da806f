"""Ranked picks that hide neither each other nor their numbers, however close together they lie."""

from typing import TYPE_CHECKING, Any

import numpy as np

from compsieve.store.model.composition import Floats

from . import style
from .scene import BEST_MEASURED

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SMALLEST_RING = 3.5  # points across
_GAP = 12.5  # points from a number's centre to any other mark's
_DISTANCES = np.arange(15, 90, 7)  # points from a sample to its number
_ANGLES = np.radians(45 + 22.5 * np.arange(16))


def add_rank(axes: style.Axes, point: Floats, rank: int) -> None:
    """A number, tied to its sample by a line. `spread_ranks` finds its place."""
    number = axes.annotate(
        str(rank),
        tuple(point),
        (0, 0),
        textcoords="offset points",
        ha="center",
        va="center",
        fontsize=7.5,
        weight="bold",
        bbox={"boxstyle": "round,pad=0.12,rounding_size=0.4", "facecolor": "white", "lw": 0, "alpha": 0.9},
        arrowprops={"arrowstyle": "-", "color": style.VERMILION, "lw": 0.8, "shrinkA": 0, "shrinkB": 2.5},
        annotation_clip=False,
        zorder=6,
    )
    number.set_in_layout(False)


def spread_ranks(figure: "Figure") -> None:
    """Shrink the rings that would overlap, and give each number, in the order of rank, the nearest free place.

    Call this once the figure is complete.
    """
    from matplotlib.text import Annotation

    numbers = {axes: [text for text in axes.texts if isinstance(text, Annotation)] for axes in figure.axes}
    if not any(numbers.values()):
        return
    figure.draw_without_rendering()  # only the finished layout tells how far apart the samples are
    for axes, annotations in numbers.items():
        if annotations:
            _shrink_rings(axes, 72 / figure.dpi)
            _spread(axes, annotations, 72 / figure.dpi)


def _shrink_rings(axes: style.Axes, points_per_pixel: float) -> None:
    """Each ring reaches at most halfway to the next, and its line thins with it."""
    from scipy.spatial import KDTree

    for rings in axes.collections:
        is_hollow = not len(rings.get_facecolor())
        if is_hollow and len(rings.get_offsets()) > 1:
            centres = points_per_pixel * axes.transData.transform(rings.get_offsets())
            to_nearest = KDTree(centres).query(centres, k=2)[0][:, 1]
            full = np.sqrt(rings.get_sizes()[0])
            widths = np.minimum(np.maximum(0.85 * to_nearest, _SMALLEST_RING), full)
            rings.set_sizes(widths**2)
            rings.set_linewidth(rings.get_linewidth()[0] * np.sqrt(widths / full))


def _spread(axes: style.Axes, numbers: list[Any], points_per_pixel: float) -> None:
    directions = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
    offsets = np.vstack([distance * directions for distance in _DISTANCES])
    samples = points_per_pixel * axes.transData.transform([number.xy for number in numbers])
    lower, upper = points_per_pixel * axes.bbox.get_points()
    taken = np.vstack([samples, points_per_pixel * _other_marks(axes)])
    for number, sample in zip(numbers, samples, strict=True):
        places = sample + offsets
        room = np.linalg.norm(places[:, None] - taken, axis=2).min(axis=1)
        is_inside = ((places > lower) & (places < upper)).all(axis=1)
        # The first place that is inside and has room enough, or else the roomiest.
        chosen = np.argmax(np.minimum(room, _GAP) + is_inside)
        number.xyann = tuple(offsets[chosen])
        taken = np.vstack([taken, places[chosen]])


def _other_marks(axes: style.Axes) -> Floats:
    """In pixels, where the best sample's star is, and each text that is not a pick's number."""
    stars = [drawn.get_offsets()[0] for drawn in axes.collections if drawn.get_label().startswith(BEST_MEASURED)]
    labels = [text.get_position() for text in axes.texts if not hasattr(text, "xyann")]
    return axes.transData.transform(np.reshape([*stars, *labels], (-1, 2)))
