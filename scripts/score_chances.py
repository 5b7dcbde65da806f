"""How often stated intervals and chances come true in replayed campaigns: `score_predictions.py FOLDER calibration`."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path
from unittest.mock import Mock, patch

import numpy as np
import pandas as pd
from replays import Campaign, tables
from score import ROUNDS

from compsieve.query.batches import next_batch
from compsieve.query.batches.chances import CALIBRATION, Calibration
from compsieve.query.batches.knowledge import fit_candidates
from compsieve.query.batches.next_batch import Suggestion
from compsieve.query.batches.stopping import stopping
from compsieve.query.surrogate.model import Surrogate

SHARED_ERRORS = (0.0, 0.5, 1.0, 1.25, 1.5, 2.0)
WINNERS_CURSES = (0.0, 0.3, 0.6, 0.75, 0.9, 1.2)
SETTINGS = [Calibration(*pair) for pair in product(SHARED_ERRORS, WINNERS_CURSES)]
BINS = (0, 0.05, 0.15, 0.25, 0.5, 0.75, 0.9, 1)
MANY = 60  # random readings, after which one more batch is judged
PICK, ANY = "a pick beats the best", "some candidate does, by the margin"


def calibration(folder: Path, seeds: int) -> None:
    """Print the intervals' coverage, and the reliability tables of picks' chances and of the advice on stopping."""
    coverages, forecasts = [], []
    for whole in tables(folder):
        for seed in range(seeds):
            campaign = Campaign.of(whole.pool(seed))
            first = list(range(ROUNDS[whole.kind][0]))
            model = fit_candidates(campaign.candidates, campaign.observations(first), whole.goal.merit)
            line = {"table": whole.name, "few at random": coverage(campaign, first, model)}
            for stage, measured, model, rows in replayed(campaign):
                line[stage] = coverage(campaign, measured, model)
                forecasts += [{"kind": whole.kind, "group": whole.group, "stage": stage} | row for row in rows]
            coverages.append(line)
    by_table = pd.DataFrame(coverages).groupby("table").mean()
    print(pd.concat([by_table, by_table.agg(["mean", "min"])]).round(2).to_string())
    show_reliability(pd.DataFrame(forecasts))


def coverage(campaign: Campaign, measured: list[int], model: Surrogate) -> float:
    """The share of the other samples that lie within their 90% interval. NaN where none is stated."""
    prediction, values = model.predict(campaign.candidates.samples), campaign.table.values
    inside = np.delete((prediction.low <= values) & (values <= prediction.high), measured)
    return inside.mean() if model.fitted else np.nan


def stages(campaign: Campaign) -> Iterator[tuple[str, list[int], Suggestion]]:
    """The benchmark's rounds, and one after many random readings: a name, what was measured, and the suggestion."""
    sizes = ROUNDS[campaign.table.kind]
    for measured, suggestion in campaign.rounds(sizes):
        yield "a first batch" if len(measured) == sizes[0] else "all but the last batch", measured, suggestion
    many = list(range(min(MANY, len(campaign.candidates) * 2 // 3)))
    observations = campaign.observations(many)
    yield "many at random", many, next_batch.suggest(campaign.candidates, observations, campaign.table.goal.merit, 6)


def replayed(campaign: Campaign) -> Iterator[tuple[str, list[int], Surrogate, list[dict]]]:
    """Each stage that has a model, with that model and each event's chance under each of `SETTINGS`."""
    merit = campaign.table.goal.merit
    merits = merit(campaign.table.values)
    with patch.object(next_batch, "CALIBRATION", Mock(wraps=CALIBRATION)) as watched:
        for stage, measured, suggestion in stages(campaign):
            if suggestion.stopping is None:
                continue
            model = suggestion.surrogate
            gains = merits - merits[measured[model.best(merit)]]
            (chances,), (draws,) = watched.of_picks.call_args.args, watched.with_shared_error.call_args.args
            rows = [
                {"event": PICK, "true": gain > 0} | {setting: setting.of_picks(chance) for setting in SETTINGS}
                for gain, chance in zip(gains[suggestion.picks.positions], chances, strict=True)
            ]
            by_error = {
                error: stopping(model, model.scale.values(Calibration(error).with_shared_error(draws)), merit).chance
                for error in SHARED_ERRORS
            }
            by_setting = {setting: by_error[setting.shared_error] for setting in SETTINGS}
            rows.append({"event": ANY, "true": gains.max() > suggestion.stopping.margin} | by_setting)
            yield stage, measured, model, rows


def show_reliability(forecasts: pd.DataFrame) -> None:
    """Each group is also given the settings whose log loss, summed over both events, is least on the other groups."""
    losses = -np.log(forecasts[SETTINGS].where(forecasts.true, 1 - forecasts[SETTINGS], axis=0))
    by_group = losses.groupby([forecasts.group, forecasts.event]).mean().groupby("group").sum()
    chosen = {group: by_group.drop(group).mean().idxmin() for group in by_group.index}
    print(pd.Series(chosen, name="settings chosen leaving each group out").value_counts().to_string())
    versions = {
        "uncalibrated": forecasts[Calibration(0, 0)],
        "as shipped": forecasts[CALIBRATION],
        "group left out": pd.Series([forecasts.at[row, chosen[group]] for row, group in forecasts.group.items()]),
        "libraries": forecasts[CALIBRATION].where(forecasts.kind == "library"),
        "lists": forecasts[CALIBRATION].where(forecasts.kind == "list"),
        "many at random": forecasts[CALIBRATION].where(forecasts.stage == "many at random"),
    }
    for event, outcomes in forecasts.groupby("event").true:
        columns = {name: reliability(stated[outcomes.index], outcomes) for name, stated in versions.items()}
        print(event, pd.concat(columns, axis=1).round(2).to_string(), sep="\n")


def reliability(stated: pd.Series, outcomes: pd.Series) -> pd.DataFrame:
    """For each range of stated chances, their mean, how often the event came true, and the number of cases."""
    bins = pd.DataFrame({"stated": stated, "true": outcomes}).groupby(pd.cut(stated, BINS).rename(None), observed=False)
    return bins.mean().assign(cases=bins.size())
