"""What all figures share. No meaning rests on hue alone: series differ in shape too, and scales in lightness."""

import io
import os
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from compsieve.api.results.files import write_output
from compsieve.store.errors import InputError
from compsieve.store.files.local import expanded
from compsieve.store.model.composition import Floats, Ints
from compsieve.store.wording import printable

if TYPE_CHECKING:
    from matplotlib.colors import Colormap
    from matplotlib.figure import Figure

Axes = Any
"""matplotlib's. Its own annotations allow neither `*point` for x and y, nor keywords from a dict."""

FORMATS = ("png", "svg", "pdf")
MOST_DRAWN = 20_000
SIZE = (5.8, 4.8)  # inches

# Okabe and Ito's palette for colour-blind readers.
BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY = "#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9"
INK, GREY, PALE = "#1A1A1A", "#707070", "#CFCFCF"

_COLOURS = (BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, INK)
_SHAPES = "os^Dv<>P"
_INTERVAL_ROOM = 0.5  # how far intervals may widen an axis at each end, as a share of the range of its values
_MOST_VECTOR_POINTS = 1_000  # more are embedded as an image, which keeps an SVG or PDF small


def canvas(width: float = SIZE[0], height: float = SIZE[1]) -> "Figure":
    """A figure of this many inches that pyplot does not track, so no display is needed and none leaks."""
    from matplotlib.figure import Figure

    return Figure((width, height), layout="constrained")


def axes(figure: "Figure", *place: int, x: str = "", y: str = "", **keywords: Any) -> Axes:
    drawn = figure.add_subplot(*place, **keywords)
    drawn.set(xlabel=x, ylabel=y)
    drawn.spines[["top", "right"]].set_visible(False)
    return drawn


def legend(figure: "Figure", columns: int = 2) -> None:
    """Put the legend below the axes, where it hides no data. A label that several panels share appears once."""
    entries: dict[str, Any] = {}
    for panel in figure.axes:
        handles, labels = panel.get_legend_handles_labels()
        entries.update(zip(labels, handles, strict=True))
    if not entries:
        return
    box = figure.legend(entries.values(), entries, loc="outside lower center", ncols=columns, frameon=False, fontsize=9)
    for handle in box.legend_handles:
        if handle is not None and hasattr(handle, "set_sizes"):
            handle.set_sizes([40])


def scale(shades: Floats, palette: str = "YlGnBu") -> "Colormap":
    """A colour for each darkness from 0 to 1, stopping short of the white page and of the black rings."""
    from matplotlib import colormaps
    from matplotlib.colors import ListedColormap

    return ListedColormap(colormaps[palette](0.18 + 0.62 * shades))


def spans_decades(values: Floats) -> bool:
    """Whether the values, NaN aside, are positive and far enough apart to need a logarithmic axis."""
    least, greatest = np.nanmin(values), np.nanmax(values)
    return bool(least > 0 and greatest > 300 * least and np.nanmedian(values) < greatest / 10)


def logarithmic(axes: Axes, which: str = "y") -> None:
    """Give the axis "x" or "y", or both for "xy", a logarithmic scale."""
    from .log_axes import label_plainly

    for name in which:
        axes.set(**{f"{name}scale": "log"})
        label_plainly(getattr(axes, f"{name}axis"))


@contextmanager
def clipping(axes: Axes) -> Iterator[None]:
    """Intervals drawn in this block run off the axes, rather than press together what is drawn already.

    Set the scales first.
    """
    values = axes.dataLim.frozen()
    yield
    for name in "xy":
        interval, scaled = f"interval{name}", getattr(axes, f"{name}axis").get_transform()
        least, most = scaled.transform(getattr(values, interval))
        if least < most:
            room = _INTERVAL_ROOM * (most - least)
            widest = scaled.inverted().transform(np.array([least - room, most + room]))
            setattr(axes.dataLim, interval, np.clip(getattr(axes.dataLim, interval), *widest))
    axes.autoscale_view()


def series(index: int) -> dict[str, Any]:
    return {"color": _COLOURS[index % len(_COLOURS)], "marker": _SHAPES[index % len(_SHAPES)]}


def text(name: str, most: int = 44) -> str:
    """A user's name as a label: never read as mathematics, never hidden for a leading _, and of a length that fits."""
    shown = printable(name)
    shown = shown if len(shown) <= most else f"{shown[: most // 2]}…{shown[1 - most // 2 :]}"
    return (" " * shown.startswith("_") + shown).replace("$", r"\$")


def with_unit(name: str, unit: str | None) -> str:
    """A header that states its own unit is left as it is."""
    return f"{name} ({unit})" if unit and not name.rstrip(")]").endswith((f" {unit}", f"({unit}", f"[{unit}")) else name


def quantity(name: str, unit: str | None) -> str:
    return text(with_unit(name, unit), 52)


def title(figure: "Figure", words: str, caveat: str = "") -> None:
    """Set the title, which breaks after its colon if it is too long. `caveat` says what the figure leaves out."""
    width = int(11 * figure.get_figwidth())
    subject, _, rest = words.rpartition(": ")
    parts = [subject, rest, caveat] if len(words) > width else [words, caveat]
    lines = [line for part in parts for line in textwrap.wrap(part, width)]
    figure.suptitle("\n".join(lines), fontsize=11)


def thinned(positions: Ints, most: int = MOST_DRAWN) -> Ints:
    """All of them, or a seeded sample of as many as an eye can tell apart."""
    if len(positions) <= most:
        return positions
    return np.sort(np.random.default_rng(0).choice(positions, most, replace=False))


def dots(count: int, size: float | None = None) -> dict[str, Any]:
    """Keywords that let a scatter of this many points fill its axes without merging."""
    size = size or float(np.clip(16_000 / max(count, 1), 4, 26))
    return {"s": size, "lw": 0, "rasterized": count > _MOST_VECTOR_POINTS}


def image_format(path: Path) -> str:
    ending = path.suffix.lower().lstrip(".")
    if ending not in FORMATS:
        raise InputError(f"{path.name} does not end in .png, .svg or .pdf, so its format is unclear")
    return ending


def image(figure: "Figure", format: str) -> bytes:
    """The figure as a file's bytes. Text stays editable in SVG and PDF, and equal figures give equal bytes."""
    import matplotlib

    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(format)
    data = io.BytesIO()
    with (
        matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "compsieve", "pdf.fonttype": 42}),
        warnings.catch_warnings(),
    ):
        if format == "svg":  # whatever shows it brings its own fonts
            warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure.savefig(data, format=format, dpi=150 if format == "svg" else 200, metadata=undated)
    return data.getvalue()


def save(figure: "Figure", path: str | os.PathLike[str]) -> None:
    """Write a figure as PNG, SVG or PDF, by the file's ending."""
    file = expanded(path)
    write_output(file, image(figure, image_format(file)))
