"""A study's cross-validation and replays as short tables, and the sentences that go with them."""

from itertools import groupby
from operator import itemgetter
from typing import Any

import pyarrow as pa

from compsieve.query.evaluation.cross_validation import FOLDS, Regressor
from compsieve.query.evaluation.replay import REPEATS, ROUNDS
from compsieve.store.model.method import Mode

REPLAY_LEGEND = (
    f"The error is how far the best pick fell short of the best sample: the mean, least and most of {REPEATS} replays, "
    f"each on four fifths of the measured compositions. A budget picks all at once, and suggest in {ROUNDS} rounds. "
    "Chance is as many random picks. Models whose ranges overlap cannot be told apart."
)

_PURPOSES = {Regressor.PREDICT: "in predict and suggest", Regressor.TREES: "as features for trees"}
_NO_GAIN = 0.95  # of the error of guessing the median

Row = dict[str, Any]


def brief_errors(errors: pa.Table) -> pa.Table:
    shown = ["library", "metric", "regressor", "model", "error", "error_of_median", "as_good_as_best"]
    return _with_labels(errors).select(shown)


def brief_replays(replays: pa.Table) -> pa.Table:
    figures = {"error_abs": "error", "least_error_abs": "least", "most_error_abs": "most", "chance_error_abs": "chance"}
    shown = ["library", "metric", "method", "budget", "model", *figures]
    return _with_labels(replays).select(shown).rename_columns(figures)


def error_verdict(errors: pa.Table) -> str:
    """What the errors are, and a line for each library, metric and regressor on which models did best."""
    rows = errors.to_pylist()
    lines = [f"Mean absolute errors in {FOLDS} folds, which share no {rows[0]['held_out'].removesuffix('s')}."]
    for (library, metric, regressor), own in groupby(rows, itemgetter("library", "metric", "regressor")):
        lines.append(f"{library}, {metric}, {_PURPOSES[regressor]}: {_verdict(list(own))}.")
    return "\n".join(lines)


def _verdict(rows: list[Row]) -> str:
    """Of rows with the least error first."""
    best = rows[0]
    if best["error"] >= _NO_GAIN * best["error_of_median"]:
        return "no model does much better than guessing the median"
    tied = [_label(row) for row in rows if row["as_good_as_best"]]
    if len(rows) == 1:
        return f"{tied[0]} has {best['error'] / best['error_of_median']:.0%} of the error of guessing the median"
    if len(tied) == len(rows):
        return "the models cannot be told apart"
    if len(tied) > 1:
        return f"best is {tied[0]}, but it cannot be told apart from {', '.join(tied[1:])}"
    return f"best is {tied[0]}"


def _with_labels(table: pa.Table) -> pa.Table:
    labels = pa.array(map(_label, table.select(["model", "mode"]).to_pylist()), pa.string())
    return table.set_column(table.column_names.index("model"), "model", labels)


def _label(row: Row) -> str:
    if row["model"] is None:
        return "fractions alone"
    return f"{row['model']} (prompt)" if row["mode"] == Mode.PROMPT else row["model"]
