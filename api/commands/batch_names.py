"""What screens are called in their campaigns: a round, a try, or fronts."""

from collections.abc import Sequence
from dataclasses import dataclass

from compsieve.api.inputs.earlier_forms import latest_form
from compsieve.api.stores import Stores
from compsieve.store.model.method import Method
from compsieve.store.workspace.screens import Screens

from .campaign import Campaign


@dataclass(frozen=True)
class BatchName:
    library: str
    """Its present name, also for a screen from before its file was edited."""
    part: str
    """Such as `round 2`, `try 1` or `fronts 1`. Each kind is counted on its own."""


def batch_names(stores: Stores, screens: Sequence[str]) -> list[BatchName]:
    """The name of each of these screens, which does not depend on the others that are asked for."""
    records = Screens(stores.files)
    keys = [records.get(screen).library for screen in screens]
    names = {key: present_name(stores, key) for key in set(keys)}
    parts = {name: _parts(stores, Campaign(stores, name)) for name in set(names.values())}
    return [BatchName(names[key], parts[names[key]][screen]) for screen, key in zip(screens, keys, strict=True)]


def present_name(stores: Stores, key: str) -> str:
    """That of the library with this key or, if its file was edited since, of what it has become."""
    return latest_form(stores.project, stores.project.by_key(key)).name


def _parts(stores: Stores, campaign: Campaign) -> dict[str, str]:
    """Each of a campaign's screens' part in it, by id."""
    rounds = {one.record.id: f"round {one.number}" for one in campaign.rounds}
    screens = Screens(stores.files).all([campaign.stored.key, *campaign.earlier_forms])
    fronts = [one.id for one in screens if one.method is Method.FRONTS]
    tries = [one.id for one in screens if one.method is not Method.FRONTS and one.id not in rounds]
    return rounds | _numbered("try", tries) | _numbered("fronts", fronts)


def _numbered(kind: str, screens: list[str]) -> dict[str, str]:
    return {screen: f"{kind} {number}" for number, screen in enumerate(screens, start=1)}
