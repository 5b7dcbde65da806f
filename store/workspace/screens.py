"""Recorded screens and suggestions, with their picks and evaluations."""

import hashlib
import json
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, fields

import pyarrow as pa

from compsieve.store.errors import NotFoundError
from compsieve.store.keys import canonical, short_key
from compsieve.store.model.evaluation import Evaluation
from compsieve.store.model.fit import FitRecord
from compsieve.store.model.method import Method, Mode
from compsieve.store.model.objective import Goal
from compsieve.store.model.parameters import Parameters
from compsieve.store.model.topic import TopicRecord
from compsieve.store.version import VERSION

from .entries import Entry
from .history import by_recency, make_latest
from .manifest import WorkspaceFiles
from .recording import Item
from .scores import Embedding


@dataclass(frozen=True, kw_only=True)
class ScreenRecord:
    library: str
    """Its key."""
    embedding: Embedding
    concepts: tuple[str, ...]
    method: Method
    parameters: Parameters
    candidates: int
    digest: str | None = None
    """For a suggestion, that of the library with the measurements that it had then."""
    fit: FitRecord | None = None
    """For a suggestion, what its model found. None while nothing was measured, and in records of version 1."""
    further_fits: tuple[FitRecord, ...] = ()
    """Those of the other objectives, and of the metrics that have a limit."""
    topic: TopicRecord | None = None
    """For a batch with a phrase, how well the corpus knew it."""

    id: str = ""
    """This and the rest are set once the screen is recorded."""
    selected: int = 0
    created: str = ""
    version: str = VERSION


class Screens:
    def __init__(self, files: WorkspaceFiles) -> None:
        self._files = files

    def __contains__(self, screen: str) -> bool:
        return screen in self._files.manifest()["screens"]

    def all(self, libraries: Collection[str] | None = None) -> list[ScreenRecord]:
        """The screens of the libraries with these keys, or of all. The one asked for last comes last."""
        entries = self._files.manifest()["screens"]
        if libraries is not None:
            entries = {key: entry for key, entry in entries.items() if entry["library"] in libraries}
        return [_record(key, entry) for key, entry in by_recency(self._files, entries).items()]

    def get(self, screen: str) -> ScreenRecord:
        entry = self._files.manifest()["screens"].get(screen)
        if entry is None:
            raise NotFoundError(f'there is no screen "{screen}"; the SQL view `screens` lists them')
        return _record(screen, entry)

    def corpora(self) -> frozenset[str]:
        """The names of the models whose papers any screen has asked."""
        entries = self._files.manifest()["screens"].values()
        return frozenset(entry["topic"]["literature"] for entry in entries if "topic" in entry)

    def picks(self, screen: str) -> pa.Table | None:
        """A row for each selected sample, or None if the file is damaged."""
        return self._files.recorded("screens", screen)

    def systems(self, screen: str) -> pa.Table | None:
        """Each system's own fronts, or None if the screen has none or the file is damaged."""
        return self._files.recorded("systems", screen)

    def trade_offs(self, screen: str) -> pa.Table | None:
        """The table of `TradeOffs`, or None if the screen has none or the file is damaged."""
        return self._files.recorded("trade_offs", screen)

    def evaluations(self) -> dict[str, Evaluation]:
        """The latest evaluation of each screen that has one."""
        entries = by_recency(self._files, self._files.manifest()["evaluations"])
        return {entry["screen"]: _evaluation(entry) for entry in entries.values()}

    def make_latest(self, items: Sequence[Item]) -> None:
        """Note that these results, which may have been recorded long ago, were asked for now."""
        make_latest(self._files, self._files.manifest(), [(item.section, item.key) for item in items])


def screen_item(record: ScreenRecord, picks: pa.Table) -> Item:
    """A screen, ready to be recorded. Its key is its id."""
    entry: Entry = {
        "library": record.library,
        **asdict(record.embedding),
        "concepts": list(record.concepts),
        "method": record.method,
        "parameters": canonical(record.parameters.given()),
        "candidates": record.candidates,
    }
    if record.topic:
        entry["topic"] = asdict(record.topic)
    # The picks are part of the key: should a later version choose differently, that is another screen.
    key = short_key(entry, hashlib.sha256(picks["row"].to_numpy().data).hexdigest())
    if record.digest:  # predictions change when a measurement is corrected, even if the picks do not
        key = short_key(key, record.digest, record.fit and record.fit.scale)
        entry |= {"digest": record.digest, "fit": record.fit and asdict(record.fit)}
    if record.further_fits:
        entry["further_fits"] = [asdict(fit) for fit in record.further_fits]
    return Item("screens", key, entry | {"version": record.version}, picks)


def systems_item(screen: str, systems: pa.Table) -> Item:
    return Item("systems", screen, {"screen": screen}, systems)


def trade_offs_item(screen: str, trade_offs: pa.Table) -> Item:
    return Item("trade_offs", screen, {"screen": screen}, trade_offs)


def evaluation_item(screen: str, evaluation: Evaluation) -> Item:
    key = short_key(screen, evaluation.metric, evaluation.goal)
    return Item("evaluations", key, {"screen": screen, **asdict(evaluation)})


def _record(key: str, entry: Entry) -> ScreenRecord:
    return ScreenRecord(
        id=key,
        library=entry["library"],
        embedding=Embedding(entry["model"], entry["fingerprint"], Mode(entry["mode"]), entry["options"]),
        concepts=tuple(entry["concepts"]),
        method=Method(entry["method"]),
        parameters=Parameters(**json.loads(entry["parameters"])),
        candidates=entry["candidates"],
        digest=entry.get("digest"),
        fit=FitRecord.from_json(entry["fit"]) if entry.get("fit") else None,
        further_fits=tuple(map(FitRecord.from_json, entry.get("further_fits", ()))),
        topic=TopicRecord(**entry["topic"]) if "topic" in entry else None,
        selected=entry["rows"],
        created=entry["created"],
        version=entry["version"],
    )


def _evaluation(entry: Entry) -> Evaluation:
    figures = {figure.name: entry[figure.name] for figure in fields(Evaluation)}
    figures["goal"] = Goal(entry["goal"])
    return Evaluation(**figures)
