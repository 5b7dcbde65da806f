"""What a batch for several objectives found, as tables and in sentences."""

from collections.abc import Collection, Mapping

import numpy as np
import pyarrow as pa

from compsieve.api.inputs.aims import Aims
from compsieve.api.inputs.candidates import without
from compsieve.api.inputs.evidence import Evidence
from compsieve.query.batches.pool import samples_like
from compsieve.query.surrogate.observations import Samples
from compsieve.query.tradeoffs.batch import FrontBatch
from compsieve.query.tradeoffs.outlook import Outlook
from compsieve.store.model.composition import Floats, Ints, Mask
from compsieve.store.model.constraints import Constraints
from compsieve.store.model.grid import Grid
from compsieve.store.model.library import Library
from compsieve.store.model.readings import BOUND_SIGNS
from compsieve.store.model.trade_offs import Role, kinds_of
from compsieve.store.wording import counted, option

from .allowed import allowed_in_words
from .findings import prediction_columns, with_nulls
from .reasons import BEATING, percent
from .sample_names import some_samples

_NO_ROW = -1
_UNLIKELY, _SURE = 0.2, 0.95


def hope_of(batch: FrontBatch, aims: Aims) -> str:
    """What the chance in a pick's reason is of."""
    if len(aims.objectives) > 1:
        return "joining the front"
    return BEATING if len(batch.measured_front) else "being the first to qualify"


def front_picks(picks: pa.Table, batch: FrontBatch, aims: Aims) -> pa.Table:
    """The picks with the leading objective's prediction, and with their chances of meeting the limits."""
    columns = {name: picks[name] for name in picks.column_names if name != "reason"}
    reasons = picks["reason"].to_pylist()
    if batch.picked.criteria[0].surrogate:
        columns |= prediction_columns(batch.picked.predictions[0])
    if aims.limits:
        chances = batch.picked.chances.prod(axis=0)
        columns["chance_within"] = with_nulls(chances)
        limits = "the limits" if len(aims.limits) > 1 else "the limit"
        for place in np.flatnonzero(chances < _SURE):
            reasons[place] += f"; {percent(chances[place])} chance of meeting {limits}"
    return pa.table(columns | {"reason": reasons})


def trade_offs_table(
    batch: FrontBatch, aims: Aims, evidence: Mapping[str, Evidence], pool: Library, source: Library | Grid
) -> pa.Table:
    """The picks, the measured samples and the predicted front, with the columns that `TradeOffs` describes."""
    measured, picks = batch.measured, batch.picks.positions
    parts = [
        (Role.PICK, batch.picked, pool.rows[picks], np.isin(picks, batch.predicted_front)),
        (Role.MEASURED, measured, _rows_of(measured.samples, source), _marked(batch.measured_front, len(measured))),
        (Role.PREDICTED, batch.predicted, pool.rows[batch.predicted_front], np.ones(len(batch.predicted), np.bool_)),
    ]
    goals = {objective.metric: objective.goal for objective in aims.objectives}
    tables = []
    first_point = 1
    for role, outlook, rows, is_on_front in parts:
        count = len(outlook)
        for place, metric in enumerate(aims.metrics):
            about = {"role": role, "metric": metric, "goal": goals.get(metric), "unit": evidence[metric].unit}
            columns = {
                "point": first_point + np.arange(count),
                "row": pa.array(rows, pa.int64(), mask=rows == _NO_ROW),
                **{name: _repeated(text, count) for name, text in about.items()},
                **{name: with_nulls(values) for name, values in _figures(role, outlook, place).items()},
                "on_front": is_on_front,
            }
            tables.append(pa.table(columns))
        first_point += count
    return pa.concat_tables(tables).combine_chunks()


def about_front(batch: FrontBatch, aims: Aims, source: Library | Grid, ruled_out: Collection[str]) -> str:
    """Which measured samples are unbeaten, and whether the limits look within reach."""
    if not batch.is_guided:
        return f"No readings tell the candidates apart yet, so this batch is chosen as with {option('budget')}."
    which = _named(batch.measured.samples.take(batch.measured_front), source)
    allowed = allowed_in_words(Constraints().without(ruled_out), bool(aims.limits))
    within = f" {allowed}" if allowed else ""
    if not len(batch.measured_front):
        said = f"No sample is measured in full{within} yet."
    elif len(aims.objectives) > 1:
        said = f"The measured front{within}, which no other sample beats in everything, is {which}."
    else:
        best = _best_so_far(batch, aims.metrics[0], source)
        said = f"The best {aims.metrics[0]} so far{within} is {best} ({which})."
    is_wild = _has_only_wild_readings(batch.measured)
    for metric, wild in zip(aims.metrics, is_wild, strict=True):
        if wild.any():
            doubted = _named(batch.measured.samples.take(wild), source)
            said += f" The {metric} of {doubted} looks wild, and does not count until it is corrected or confirmed."
    is_measured = np.isfinite(batch.measured.known) | is_wild
    if partial := int(np.sum(~is_measured[is_measured.any(axis=1)].all(axis=0))):
        said += f" That leaves out {counted(partial, 'sample')} with only some of the metrics."
    if len(unfinished := _worth_finishing(batch, aims, source)):
        likely = _named(unfinished, source, in_order=True)
        outcome = "join the front" if len(aims.objectives) > 1 else "become the best"
        said += f" Measure the missing ones for {likely}, which would likely {outcome}."
    if aims.limits and batch.picked.chances.prod(axis=0).max() < _UNLIKELY:
        said += " No pick is likely to meet the limits, which may be out of these candidates' reach."
    return said


def _has_only_wild_readings(measured: Outlook) -> Mask:
    """Criteria × samples: where a value is unknown although it was measured."""
    has_wild = np.array([criterion.has_wild_reading(measured.samples) for criterion in measured.criteria])
    return has_wild & np.isnan(measured.known)


def _best_so_far(batch: FrontBatch, metric: str, source: Library | Grid) -> str:
    """The leading objective's best value, with its sign if it is only a bound."""
    best = batch.measured.take(batch.measured_front[:1])
    sign = ""
    if isinstance(source, Library):
        (kind,) = kinds_of(source, metric, _rows_of(best.samples, source), best.known[0])
        sign = BOUND_SIGNS.get(kind, "")
    return f"{sign}{best.known[0, 0]:.4g}"


def _worth_finishing(batch: FrontBatch, aims: Aims, source: Library | Grid) -> Samples:
    """The promising partly measured samples, less those whose missing measurement was tried: it failed, or is wild."""
    partial = batch.measured.take(np.array(batch.worth_finishing, np.int64))
    partial = partial.take(np.flatnonzero(~_has_only_wild_readings(partial).any(axis=0)))
    if isinstance(source, Grid) or not len(partial):
        return partial.samples
    has_failed = np.zeros(len(partial), np.bool_)
    for metric, known in zip(aims.metrics, partial.known, strict=True):
        if metric in source.metrics and (failed := source.readings(metric).failed(len(source))).any():
            has_failed |= np.isnan(known) & (_rows_of(partial.samples, source.take(failed)) != _NO_ROW)
    return partial.samples.take(~has_failed)


def _named(samples: Samples, source: Library | Grid, in_order: bool = False) -> str:
    """The samples by name, or counted where the source has no rows for them."""
    rows = _rows_of(samples, source)
    if isinstance(source, Grid) or not len(rows) or _NO_ROW in rows:
        return counted(len(rows), "sample")
    return some_samples(source, np.searchsorted(source.rows, rows if in_order else np.sort(rows)))


def _figures(role: Role, outlook: Outlook, place: int) -> dict[str, Floats]:
    unknown = np.full(len(outlook), np.nan)
    if role is Role.MEASURED:
        return {"value": outlook.known[place]} | dict.fromkeys(["uncertainty", "low", "high", "chance_within"], unknown)
    prediction = outlook.predictions[place]
    return {
        "value": prediction.predicted,
        "uncertainty": prediction.uncertainty,
        "low": prediction.low,
        "high": prediction.high,
        "chance_within": outlook.chances[place] if outlook.criteria[place].limit else unknown,
    }


def _rows_of(samples: Samples, source: Library | Grid) -> Ints:
    """The first of the source's rows that holds each sample, if one does."""
    if isinstance(source, Grid):
        return np.full(len(samples), _NO_ROW)
    own = without(source, [element for element in source.elements if element not in samples.elements])
    keys, first = np.unique(samples_like(samples, [own]).keys(), return_index=True)
    places = np.searchsorted(keys, samples.keys()).clip(max=len(keys) - 1)
    return np.where(keys[places] == samples.keys(), own.rows[first[places]], _NO_ROW)


def _repeated(text: str | None, count: int) -> pa.Array:
    return pa.repeat(pa.scalar(None if text is None else str(text), pa.string()), count)


def _marked(positions: Ints, count: int) -> Mask:
    return np.isin(np.arange(count), positions)
