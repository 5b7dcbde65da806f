"""Samples in words, for a table's rows and a map's points."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from compsieve.api.results.cautions import Outdated, PoorCorpus
from compsieve.api.results.literature import subject_of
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
    details: dict[str, Any] = field(default_factory=dict)
    """What a screen says about it: rank, reason and the like."""

    @property
    def formula(self) -> str:
        return formula(self.amounts)


def described(library: Library, positions: Ints, details: list[dict[str, Any]] | None = None) -> list[Sample]:
    """The samples at these positions, each with its entry of `details`."""
    rows = library.rows[positions].tolist()
    fractions = library.fractions[positions].tolist()
    ids = _cells(library, library.id_column, positions)
    formulas = _cells(library, library.formula_column, positions)
    places = _places(library, positions)
    samples = []
    for index, row in enumerate(rows):
        amounts = {element: share for element, share in zip(library.elements, fractions[index], strict=True) if share}
        samples.append(
            Sample(
                row=row,
                name=f"row {row}" if ids[index] is None else _plain(ids[index]),
                place=places[index],
                composition=str(formulas[index] or _in_percent(amounts)),
                amounts=amounts,
                details=details[index] if details else {},
            )
        )
    return samples


def _cells(library: Library, header: str | None, positions: Ints) -> list[Any]:
    return library.columns[header].take(positions).to_pylist() if header else [None] * len(positions)


def _places(library: Library, positions: Ints) -> list[str]:
    """For each sample, such as `x 3, y 4, anneal_C 600`."""
    axes = dict(zip(library.position, "xy", strict=True)) if library.position else {}
    columns = {axes.get(header, header): _cells(library, header, positions) for header in (*axes, *library.process)}
    return [
        ", ".join(f"{label} {_plain(cells[index])}" for label, cells in columns.items() if cells[index] is not None)
        for index in range(len(positions))
    ]


def picks_of(screen: Screen) -> list[Sample]:
    return described(screen.selection.samples, screen.selection.positions, screen.selection.picks.to_pylist())


def forecasts_of(screen: Screen) -> dict[str, list[dict[str, Any]]]:
    """Under a column's title, each pick's `predicted` value with its `low` and `high`."""
    picks, trade_offs = screen.selection.picks, screen.selection.trade_offs
    if trade_offs is None:
        return {"Predicted": picks.to_pylist()} if "predicted" in picks.column_names else {}
    parts = {metric: trade_offs.part(Role.PICK, metric).to_pylist() for metric in trade_offs.metrics}
    return {metric: [pick | {"predicted": pick["value"]} for pick in part] for metric, part in parts.items()}


def at_rows(library: Library, rows: Ints, details: list[dict[str, Any]] | None = None) -> list[Sample]:
    return described(library, np.searchsorted(library.rows, rows), details)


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
    subject = subject_of(topic)
    if not topic.is_hardly_known:
        return f'Most of the papers are on "{subject}", so too few others are left to compare them with.'
    advice = f"Did you mean {listing(topic.similar_words)}?" if topic.similar_words else "Try other words."
    return f'The papers say little about "{subject}", so they count for little or nothing in this batch. {advice}'


def _plain(cell: float | str) -> str:
    return cell if isinstance(cell, str) else f"{cell:.12g}"


def _in_percent(amounts: dict[str, float]) -> str:
    """`Ag 9 · Pd 55.8`. A trace keeps two digits, lest it read as none."""
    percents = {element: 100 * share for element, share in amounts.items()}
    return " · ".join(
        f"{element}\u00a0{round(percent, 1):g}" if percent >= 0.1 else f"{element}\u00a0{percent:.2g}"
        for element, percent in percents.items()
    )
