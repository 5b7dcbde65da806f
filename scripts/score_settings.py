"""Campaigns with each of the model's settings moved on its own, and with the setting chosen leaving each group out.

    python scripts/score_settings.py FOLDER library

FOLDER is as for scripts/score.py. Every campaign on one subset of a table starts from the same first batch.
"""

import argparse
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest.mock import patch

import pandas as pd
from replays import Campaign, tables
from score import ROUNDS, judge, summary
from score_controls import left_out

from compsieve.query.batches import knowledge, next_batch
from compsieve.query.batches.pool import one_thread
from compsieve.query.surrogate import prior


def settings(kind: str) -> dict[str, AbstractContextManager]:
    name = "SYSTEM" if kind == "library" else "LIST"
    medians = getattr(prior, name)
    found: dict[str, AbstractContextManager] = {"as shipped": nullcontext()}
    for field in ("length", "noise"):
        for factor in (0.5, 2):
            moved = replace(medians, **{field: getattr(medians, field) * factor})
            found[f"{field} x {factor}"] = patch.object(prior, name, moved)
    found["no physical distance"] = patch.object(knowledge, "Knowledge", partial(knowledge.Knowledge, physical=False))
    if kind == "list":
        found |= {f"own worth = {worth}": patch.object(next_batch, "_OWN_WORTH", worth) for worth in (0, 0.1)}
    return found


def continued(campaign: Campaign, picks: list[int], sizes: tuple[int, ...]) -> list[int]:
    for size in sizes:
        batch = next_batch.suggest(campaign.candidates, campaign.observations(picks), campaign.table.goal.merit, size)
        picks = picks + batch.picks.positions.tolist()
    return picks


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("kind", choices=ROUNDS)
    parser.add_argument("--seeds", type=int, default=4)
    given = parser.parse_args()
    sizes = ROUNDS[given.kind]
    chosen = [table for table in tables(given.folder) if table.kind == given.kind]
    campaigns = [Campaign.of(table.pool(seed)) for table in chosen for seed in range(given.seeds)]
    firsts = [continued(campaign, [], sizes[:1]) for campaign in campaigns]

    def show(name: str, rows: pd.DataFrame) -> None:
        figures = summary(rows.assign(after=sum(sizes), seconds=0.0)).iloc[0, 1:7]
        print(
            "{}: shortfall {:.2f} ({:.2f} to {:.2f}), hits {:.1f} ({:.1f} to {:.1f})".format(name, *figures), flush=True
        )

    found = {}
    for name, setting in settings(given.kind).items():
        lines = []
        with setting:
            for campaign, first in zip(campaigns, firsts, strict=True):
                table, picks = campaign.table, continued(campaign, first, sizes[1:])
                lines.append({"group": table.group} | judge(table.goal.merit(table.values), picks))
        found[name] = pd.DataFrame(lines)
        show(name, found[name])
    show("chosen leaving the group out", left_out(found, given.kind))


if __name__ == "__main__":
    with one_thread():
        main()
