"""A study across its libraries: the errors, the retained fractions, and the one against the other."""

from typing import TYPE_CHECKING

import numpy as np

from compsieve.query.evaluation.study import CURVE_PCT, Origin
from compsieve.store.errors import InputError
from compsieve.store.model.composition import Floats

from . import style

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from compsieve.api.results.study import Study

_ERROR = "Best-value error (%)"
_RETAINED = "Retained (% of candidates)"
_MOST_LIBRARIES = 60
_MOST_METHODS = 16


def error_heat_map(study: "Study") -> "Figure":
    """Each library's error under each method, with that of as many random samples in brackets."""
    cells, caveat = _cells(study, _MOST_LIBRARIES)
    libraries = cells["case"].unique()
    methods = cells["method"].unique()
    errors = _matrix(cells, "error_pct")
    chances = _matrix(cells, "chance_error_pct")

    width = max(5.8, 3.6 + 1.15 * len(methods))
    height = max(3.2, 1.9 + 0.36 * len(libraries))
    figure = style.canvas(width, height)
    axes = style.axes(figure)
    darkest = max(float(np.nanmax(errors, initial=0)), 1)
    mesh = axes.pcolormesh(errors, cmap="Blues", vmin=0, vmax=darkest, edgecolors="white", lw=1)
    for (row, column), error in np.ndenumerate(errors):
        label = "–" if np.isnan(error) else f"{error:.1f} ({chances[row, column]:.1f})"
        ink = "white" if error > 0.6 * darkest else style.INK
        axes.text(column + 0.5, row + 0.5, label, ha="center", va="center", fontsize=8, color=ink)
    axes.set_xticks(np.arange(len(methods)) + 0.5, [_stacked(method).replace(" + ", " +\n") for method in methods])
    axes.set_yticks(np.arange(len(libraries)) + 0.5, [style.text(library, 60) for library in libraries])
    axes.invert_yaxis()
    axes.tick_params(length=0, labelsize=8)
    axes.spines[:].set_visible(False)
    figure.colorbar(mesh, label=_ERROR, aspect=25)
    style.title(figure, "Error of each selection (and of as many random picks)", caveat)
    return figure


def retained_bars(study: "Study") -> "Figure":
    """The mean share of candidates that each method keeps, with a dot for each library."""
    cells, caveat = _cells(study)
    methods = cells.groupby("method", sort=False)
    figure = style.canvas(height=max(3.2, 1.6 + 0.5 * len(methods)))
    axes = style.axes(figure, x=_RETAINED)
    for index, (_, rows) in enumerate(methods):
        kept = rows["retained_pct"]
        axes.barh(index, kept.mean(), height=0.7, color=style.SKY, label="mean")
        offsets = np.linspace(-0.25, 0.25, len(kept) + 2)[1:-1]
        axes.scatter(kept, index + offsets, s=14, color=style.INK, lw=0, label="one library", zorder=3)
    axes.set_yticks(range(len(methods)), [_stacked(method) for method, _ in methods], fontsize=8)
    axes.invert_yaxis()
    style.legend(figure)
    style.title(figure, "How much each method keeps", caveat)
    return figure


def trade_off(study: "Study") -> "Figure":
    """Error against retained fraction, a point for each library and method, over the curves of random picks.

    A line ties each point to the error of as many random picks from its own library.
    """
    cells, caveat = _cells(study)
    methods = cells.groupby("method", sort=False)
    figure = style.canvas(height=4.6 + 0.2 * len(methods))
    axes = style.axes(figure, x=_RETAINED, y=_ERROR)
    style.logarithmic(axes, "x")
    curves = study.chance_curves
    if curves:
        lines = axes.plot(CURVE_PCT, np.transpose(curves), color=style.PALE, lw=0.8, zorder=0)
        lines[0].set_label("chance, for each library")
        axes.plot(CURVE_PCT, np.mean(curves, axis=0), color=style.GREY, ls="--", lw=2, label="chance, on average")
    for index, (method, rows) in enumerate(methods):
        look = style.series(index) | {"s": 40, "edgecolors": "white", "lw": 0.5, "clip_on": False, "zorder": 3}
        axes.scatter(rows["retained_pct"], rows["error_pct"], label=style.text(method, 76), **look)
        axes.vlines(rows["retained_pct"], rows["error_pct"], rows["chance_error_pct"], color=look["color"], lw=0.7)
    axes.set_ylim(bottom=0)
    axes.xaxis.set_major_formatter("{x:g}")
    longest_label = max(map(len, methods.groups))
    style.legend(figure, columns=1 if longest_label > 30 else 2)
    style.title(figure, "Error against the fraction retained", caveat)
    return figure


def _matrix(cells: "pd.DataFrame", figure: str) -> Floats:
    """One figure as cases × methods, in the study's order. NaN where a method was not run."""
    table = cells.pivot(index="case", columns="method", values=figure)
    return table.loc[cells["case"].unique(), cells["method"].unique()].to_numpy(np.float64)


def _stacked(method: str) -> str:
    """A method's label with its model, mode and pair on a line each."""
    return "\n".join(style.text(part, 30) for part in method.split(", "))


def _cells(study: "Study", most_cases: int | None = None) -> tuple["pd.DataFrame", str]:
    """A row of figures for each `case` and `method`, and a caveat if some are left out.

    Random pairs count as one method, by their mean.
    """
    if not len(study.results):
        raise InputError(f"study {study.id} has no Pareto fronts to draw: `compsieve report` shows its tables")
    rows = study.without_folders().to_frame()
    rows["case"] = _case_labels(rows)
    rows["method"] = _method_labels(rows)

    shown = []
    for column, plural, most in (("case", "libraries", most_cases), ("method", "methods", _MOST_METHODS)):
        labels = rows[column].unique()
        if most and len(labels) > most:
            rows = rows[rows[column].isin(labels[:most])]
            shown.append(f"{most} of {len(labels):,} {plural}")
    caveat = f"(the first {' and '.join(shown)})" if shown else ""

    figures = ["retained_pct", "error_pct", "chance_error_pct"]
    return rows.groupby(["case", "method"], sort=False)[figures].mean().reset_index(), caveat


def _case_labels(rows: "pd.DataFrame") -> "pd.Series":
    """Each row's library, and its metric too if a library has several."""
    has_several_metrics = rows.groupby("library")["metric"].nunique().max() > 1
    return rows["library"] + ", " + rows["metric"] if has_several_metrics else rows["library"]


def _method_labels(rows: "pd.DataFrame") -> list[str]:
    """Each row's model, mode and pair, as far as they vary within the study."""
    parts = [_model_labels(rows["model"]), rows["mode"], _pair_labels(rows)]
    varying = [part for part in parts if part.nunique() > 1] or parts[:1]
    return [", ".join(names) for names in zip(*varying, strict=True)]


def _model_labels(models: "pd.Series") -> "pd.Series":
    """Hub ids without their owners, unless those tell the models apart."""
    without_owner = models.str.rpartition("/")[2]
    return without_owner if without_owner.nunique() == models.nunique() else models


def _pair_labels(rows: "pd.DataFrame") -> "pd.Series":
    """Each row's two concepts or, for a pair that depends on the model, where it came from."""
    labels = rows["concept_a"] + " + " + rows["concept_b"]
    labels = labels.mask(rows["origin"] == Origin.RANDOM, "random pairs")
    return labels.mask(rows["origin"] == Origin.LITERATURE, "for “" + rows["chosen_for"].astype(str) + "”")
