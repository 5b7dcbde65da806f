"""The choosing on libraries that others measured, whose shapes owe nothing to the method's assumptions."""

import numpy as np
import pandas as pd
import pytest

from compsieve.query.evaluation.chance import chance

PHRASES = {"ORR": "oxygen reduction", "HER": "hydrogen evolution", "OER": "oxygen evolution"}


@pytest.fixture
def catalysts(shared_data):
    """One library of each group of electrocatalysts: its table, metric, goal and purpose."""
    cases = pd.read_csv(shared_data / "libraries.csv").drop_duplicates("group")
    cases["phrase"] = cases["group"].str.extract(f"({'|'.join(PHRASES)})")[0].map(PHRASES)
    return [
        (pd.read_csv(shared_data / "libraries" / case.file), case.metric, case.goal, case.phrase)
        for case in cases.dropna(subset="phrase").itertuples()
    ]


def shortfalls(values, goal, rows):
    """How far the best of these rows is from the best of all, and the same for as many random picks."""
    merit = values.to_numpy() * (1 if goal == "max" else -1)
    scaled = (merit - merit.min()) / np.ptp(merit)
    return 1 - scaled[np.array(rows) - 1].max(), chance(scaled, len(rows))


def test_a_campaign_from_a_phrase_beats_random_picks(workspace, catalysts):
    first, after = [], []
    for table, metric, goal, phrase in catalysts:
        table = table.dropna(subset=metric).reset_index(drop=True)
        rows = list(workspace.screen(table.drop(columns=metric), budget=12, for_metric=phrase).rows)
        first.append(shortfalls(table[metric], goal, rows))
        for _ in range(2):
            known = table.assign(**{metric: table[metric].iloc[np.array(rows) - 1]})
            rows += list(workspace.suggest(known, metric=metric, goal=goal, batch=6, for_metric=phrase).rows)
        after.append(shortfalls(table[metric], goal, rows))

    assert len(first) >= 8
    (first_ours, first_random), (after_ours, after_random) = np.mean(first, axis=0), np.mean(after, axis=0)
    assert first_ours < 0.8 * first_random
    assert after_ours < 0.6 * after_random
