"""The page's screens, each as HTML."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from compsieve.api.commands import history as histories
from compsieve.api.commands.campaign import Campaign
from compsieve.api.commands.rounds import Round
from compsieve.api.commands.ruled_out import as_asked
from compsieve.api.results.literature import CO_MENTION, about_topic
from compsieve.api.results.screen import Screen
from compsieve.api.stores import Stores
from compsieve.store.errors import InputError
from compsieve.store.joining.matches import NONE
from compsieve.store.joining.typed import texts_of
from compsieve.store.model.grid import STORED_GRID
from compsieve.store.model.library import Library
from compsieve.store.model.method import Method
from compsieve.store.model.objective import MOST_OBJECTIVES
from compsieve.store.model.parameters import Parameters
from compsieve.store.workspace.learn_from import remembered_sources
from compsieve.store.workspace.libraries import keys_named_after, library_records
from compsieve.store.workspace.screens import Screens

from . import queries
from .maps import map_of
from .outlook import outlooks_for, trade_off_of
from .periodic_table import tiles
from .reference import routes_of
from .rendering import link, render
from .samples import Sample, at_rows, cautions_of, forecasts_of, picks_of

MEASURED = "measured"
"""In place of a batch: every sample that has a reading."""
_MOST_ROWS = 1000


@dataclass(frozen=True)
class Batch:
    screen: Screen
    round: int | None
    picks: list[Sample]
    forecasts: dict[str, list[dict[str, Any]]]
    cautions: list[str]
    literature: str
    """How many papers stand behind it, if any do."""
    stopping: str
    """The chance that going on pays, if it can be told."""


def libraries(stores: Stores) -> str:
    records = list(library_records(stores.files).values())[::-1]
    if not records:
        return start()
    latest = {screen.library: screen for screen in Screens(stores.files).all()}
    edited = {one.name.rpartition("@")[0] for one in records if one.is_displaced}
    for one in records:  # an edited list goes on from the batches of its earlier versions
        if one.name in edited and one.key not in latest and (batch := Campaign(stores, one.name).latest):
            latest[one.key] = batch
    return render("libraries", libraries=records, latest=latest)


def start() -> str:
    return render("start", tiles=tiles(), largest_grid=STORED_GRID)


def next_step(stores: Stores, library: str) -> str:
    """The address of the step that is due."""
    campaign = Campaign(stores, library)
    if campaign.rounds and len(campaign.rounds[-1].waiting):
        return link("/page/measure", library=library)
    is_under_way = len(campaign.measured_rows) and not campaign.came_complete
    return link("/page/go-on" if is_under_way else "/page/choose", library=library)


def choose(stores: Stores, library: str, key: str | None) -> str:
    campaign = Campaign(stores, library)
    screen = campaign.screen(key, Method.BUDGET)
    latest = screen.record if screen else campaign.latest
    given = as_asked(latest.parameters) if latest else Parameters()
    return render("choose", **_shared(campaign, screen), given=given, map=_map(campaign, screen, None))


def measure(stores: Stores, library: str, key: str | None, metric: str | None) -> str:
    """`metric` is empty for one that is yet to be named."""
    campaign = Campaign(stores, library)
    earlier = campaign.round_from_before(key)
    screen = None if key == MEASURED or earlier else campaign.screen(key)
    if metric is None and not ((screen or earlier) and campaign.came_complete):
        metric = campaign.main_metric or next((one.metric for one in campaign.objectives), None)
    shared = _shared(campaign, screen)
    rows = []
    if campaign.samples:
        if earlier:
            samples = _picks_now(campaign.samples, earlier)
        else:
            samples = shared["batch"].picks if screen else _measured(campaign.samples, metric, campaign)
        positions = np.searchsorted(campaign.samples.rows, [sample.row for sample in samples])
        rows = list(zip(samples, texts_of(campaign.samples, metric or "", positions), strict=True))
    drawn = _map(campaign, screen, metric, earlier.rows.tolist() if earlier else ())
    if drawn and earlier:
        drawn["ranks"] = {sample.row: sample.details["rank"] for sample, _ in rows}
    return render("measure", **shared, earlier=earlier, metric=metric or "", rows=rows, map=drawn)


def go_on(stores: Stores, library: str, key: str | None) -> str:
    """The latest suggestion is shown for as long as some of it is still to be measured."""
    campaign = Campaign(stores, library)
    last = campaign.rounds[-1] if campaign.rounds else None
    if (
        key is None
        and last
        and campaign.is_own(last.record)
        and last.record.method is Method.SUGGEST
        and len(last.waiting)
    ):
        key = last.record.id
    screen = campaign.screen(key) if key else None
    latest = screen.record if screen else campaign.latest
    others = [one for one in library_records(stores.files).values() if one.metrics and one.name != library]
    remembered = remembered_sources(stores.files, keys_named_after(stores.files, library))
    can_predict = campaign.samples and (campaign.metrics or remembered)
    return render(
        "go_on",
        **_shared(campaign, screen),
        given=as_asked(latest.parameters) if latest else Parameters(),
        objectives=campaign.objectives,
        most_objectives=MOST_OBJECTIVES,
        metrics=campaign.metrics or list(dict.fromkeys(metric for one in others for metric in one.metrics)),
        others=[one.name for one in others if not one.is_displaced],
        remembered=[source.name for source in remembered],
        remembers_files=any(source.copy for source in remembered),
        outlook=link("/page/outlook", library=library, batch=key) if can_predict else None,
        map=_map(campaign, screen, campaign.main_metric),
    )


def outlook(stores: Stores, library: str, key: str | None) -> str:
    """The part of Go on that needs the predictions."""
    campaign = Campaign(stores, library)
    samples = campaign.samples
    metrics = [one.metric for one in campaign.objectives] or list(filter(None, [campaign.main_metric]))
    if samples is None or not metrics:
        raise InputError(f'"{library}" has no measurements to predict from')
    metrics.sort(key=lambda metric: metric != campaign.main_metric)
    outlooks = outlooks_for(stores, campaign, samples, metrics)
    layers = [layer for one in outlooks for layer in one.layers]
    promising = [sample.row for one in outlooks for sample in one.promising]
    screen = campaign.screen(key) if key else None
    drawn = map_of(samples, screen, metrics[0], layers, promising, outlooks[0].fit, outlooks[0].goal)
    trade_off = trade_off_of(screen, samples) if screen else None
    has_limits = bool(screen and screen.record.parameters.limits)
    return render("outlook", outlooks=outlooks, samples=samples, map=drawn, trade_off=trade_off, has_limits=has_limits)


def history(stores: Stores, library: str) -> str:
    campaign = Campaign(stores, library)
    methods = {screen.id: screen.method for screen in Screens(stores.files).all([campaign.stored.key])}
    rounds = {one.record.id: one.number for one in campaign.rounds}
    return render(
        "history", campaign=campaign, events=histories.history(stores, library), methods=methods, rounds=rounds
    )


def sql(stores: Stores, library: str | None) -> str:
    names = [one.name for one in library_records(stores.files).values()][::-1]
    return render("sql", libraries=names, library=library, views=queries.views(), recipes=queries.recipes())


def routes(document: dict[str, Any]) -> str:
    return render("routes", routes=routes_of(document))


def _measured(samples: Library, metric: str | None, campaign: Campaign) -> list[Sample]:
    """The samples with a reading of this metric or of the main one."""
    own = samples.rows[samples.readings(metric).samples] if metric in samples.metrics else campaign.measured_rows
    return at_rows(samples, np.union1d(campaign.measured_rows, own)[:_MOST_ROWS])


def _picks_now(samples: Library, earlier: Round) -> list[Sample]:
    """A round from before an edit, as the library has its samples now. They keep their ranks."""
    ranks = np.flatnonzero(earlier.picks != NONE)[:_MOST_ROWS] + 1
    return at_rows(samples, earlier.rows[:_MOST_ROWS], [{"rank": rank} for rank in ranks.tolist()])


def _shared(campaign: Campaign, screen: Screen | None) -> dict[str, Any]:
    if screen is None:
        return {"campaign": campaign, "batch": None}
    topic = screen.record.topic
    literature = f"{about_topic(topic)} {CO_MENTION}" if topic and not topic.is_hardly_known else ""
    picks = picks_of(screen)[:_MOST_ROWS]
    batch = Batch(
        screen, campaign.round_of(screen), picks, forecasts_of(screen), cautions_of(screen), literature, screen.advice
    )
    return {"campaign": campaign, "batch": batch}


def _map(
    campaign: Campaign, screen: Screen | None, metric: str | None, also: Sequence[int] = ()
) -> dict[str, Any] | None:
    """Of a grid that is too large to keep, only the picks can be drawn."""
    samples = campaign.samples or (screen.selection.samples if screen else None)
    goal = next((one.goal for one in campaign.objectives if one.metric == metric), None)
    return map_of(samples, screen, metric, also=also, goal=goal) if samples else None
