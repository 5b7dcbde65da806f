"""Samples in words, for a table's rows and a map's points."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from compsieve.api.results.cautions import Outdated, PoorCorpus
from compsieve.api.results.screen import Screen
from compsieve.store.model.composition import Ints, formula
from compsieve.store.model.library import Library
from compsieve.store.model.topic import TopicRecord
from compsieve.store.model.trade_offs import Role
from compsieve.store.wording import listing


@dataclass(frozen=True)
class Sample:
    row: int
    name: str
    """Its id, or else its row."""
    place: str
    """On the wafer, and in the process variables."""
    composition: str
    """In at.%, or as the user's file writes it."""
    amounts: dict[str, float]
    said: dict[str, Any] = field(default_factory=dict)
    """What a screen says about it: rank, reason and the like."""

    @property
    def formula(self) -> str:
        return formula(self.amounts)


def described(library: Library, positions: Ints, said: list[dict[str, Any]] | None = None) -> list[Sample]:
    def column(name: str | None) -> list[Any]:
        return library.columns[name].take(positions).to_pylist() if name else [None] * len(positions)

    axes = dict(zip(library.position, "xy", strict=True)) if library.position else {}
    places = {axes.get(name, name): column(name) for name in (*axes, *library.process)}
    rows, fractions = library.rows[positions].tolist(), library.fractions[positions].tolist()
    columns = column(library.id_column), column(library.formula_column)
    samples = []
    for index, (name, written) in enumerate(zip(*columns, strict=True)):
        amounts = {element: share for element, share in zip(library.elements, fractions[index], strict=True) if share}
        samples.append(
            Sample(
                row=rows[index],
                name=f"row {rows[index]}" if name is None else _plain(name),
                place=", ".join(
                    f"{key} {_plain(cells[index])}" for key, cells in places.items() if cells[index] is not None
                ),
                composition=str(written or _in_percent(amounts)),
                amounts=amounts,
                said=said[index] if said else {},
            )
        )
    return samples


def picks_of(screen: Screen) -> list[Sample]:
    return described(screen.selection.samples, screen.selection.positions, screen.selection.picks.to_pylist())


def forecasts_of(screen: Screen) -> dict[str, list[dict[str, Any]]]:
    """Under a column's title, each pick's `predicted` value with its `low` and `high`."""
    picks, trade_offs = screen.selection.picks, screen.selection.trade_offs
    if trade_offs is None:
        return {"Predicted": picks.to_pylist()} if "predicted" in picks.column_names else {}
    parts = {metric: trade_offs.part(Role.PICK, metric).to_pylist() for metric in trade_offs.metrics}
    return {metric: [pick | {"predicted": pick["value"]} for pick in part] for metric, part in parts.items()}


def at_rows(library: Library, rows: Ints, said: list[dict[str, Any]] | None = None) -> list[Sample]:
    return described(library, np.searchsorted(library.rows, rows), said)


def cautions_of(screen: Screen) -> list[str]:
    """A screen's cautions. Those that would send the reader to a terminal have words of their own here."""
    sentences = []
    for caution in screen.cautions:
        if isinstance(caution, Outdated):
            sentences.append("Measurements have changed since this batch was suggested. The next one will use them.")
        elif isinstance(caution, PoorCorpus) and screen.record.topic:
            sentences.append(_about_poor_corpus(screen.record.topic))
        else:
            sentences.append(str(caution))
    return sentences


def _about_poor_corpus(topic: TopicRecord) -> str:
    if not topic.is_hardly_known:
        return f'Most of the papers are on "{topic.phrase}", so too few others are left to compare them with.'
    advice = f"Did you mean {listing(topic.similar_words)}?" if topic.similar_words else "Try other words."
    return f'The papers say little about "{topic.phrase}", so they count for little or nothing in this batch. {advice}'


def _plain(cell: float | str) -> str:
    return cell if isinstance(cell, str) else f"{cell:.12g}"


def _in_percent(amounts: dict[str, float]) -> str:
    """`Ag 9 · Pd 55.8`. A trace keeps two digits, lest it read as none."""
    percents = {element: 100 * share for element, share in amounts.items()}
    return " · ".join(
        f"{element}\u00a0{round(percent, 1):g}" if percent >= 0.1 else f"{element}\u00a0{percent:.2g}"
        for element, percent in percents.items()
    )
