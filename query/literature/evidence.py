"""The evidence under a composition's score: its elements, the nearest formulas and the papers."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from compsieve.store.model.composition import Floats, Ints

from .score import LiteratureScore

SAME_FORMULA = 0.99999  # overlap from which a formula is the composition itself; Y3Ba5Cu8O18 has 0.9998 with YBa2Cu3O7
_NEAR = 0.7  # overlap from which a formula is worth showing
_SAME = 0.002  # a loss of overlap that hardly tells two formulas apart


@dataclass(frozen=True)
class ElementEvidence:
    element: str
    papers: int
    """On the topic, that name the element."""
    all_papers: int
    lift: float
    """Its share of the topic's papers over its share of all, drawn towards 1 where they are few."""


@dataclass(frozen=True)
class FormulaEvidence:
    formula: str
    """As the papers write it."""
    overlap: float
    """Σ √(x·y) over the atomic fractions of the composition and the formula: 1 if they are the same."""
    papers: int
    """On the topic, that name the formula."""
    all_papers: int


def topic_papers(literature: LiteratureScore) -> int:
    """The number of papers that are counted as on the topic."""
    return int(np.sum(literature.topic.on_topic))


def element_evidence(literature: LiteratureScore, elements: Iterable[str]) -> list[ElementEvidence]:
    """What the topic's papers have for each of the elements."""
    found = []
    for element in elements:
        papers, _ = literature.index.elements.of(element)
        on_topic = int(np.sum(literature.topic.on_topic[papers]))
        lift = float(np.exp(literature.log_lifts.get(element, 0.0)))
        found.append(ElementEvidence(element, on_topic, len(papers), lift))
    return found


def nearest_formulas(
    literature: LiteratureScore, composition: Mapping[str, float], count: int = 5
) -> list[FormulaEvidence]:
    """Up to `count` formulas of the topic's papers that are near the composition.

    The nearest come first, unless another has far more papers. Spellings of one composition count as the commonest.
    """
    formulas = literature.index.formulas
    overlaps = _overlaps(literature, composition)
    on_topic = np.bincount(formulas.rows[literature.topic.on_topic[formulas.papers]], minlength=len(formulas.names))
    found = []
    for rows in _near_spellings(literature, overlaps):
        if on_topic[rows].any():
            papers = np.unique(np.concatenate([formulas.of(formulas.names[row])[0] for row in rows]))
            papers_on_topic = int(literature.topic.on_topic[papers].sum())
            name, overlap = formulas.names[rows[0]], float(overlaps[rows[0]])
            found.append(FormulaEvidence(name, overlap, papers_on_topic, len(papers)))
    return sorted(found, key=lambda one: (1 - one.overlap + _SAME) / math.sqrt(one.papers))[:count]


def naming_papers(literature: LiteratureScore, composition: Mapping[str, float]) -> dict[int, str]:
    """The topic's papers that name this very composition, each with its spelling: those `nearest_formulas` counts."""
    formulas = literature.index.formulas
    overlaps = _overlaps(literature, composition)
    found: dict[int, str] = {}
    for rows in _near_spellings(literature, overlaps):
        for row in rows:
            if max(overlaps[row], overlaps[rows[0]]) >= SAME_FORMULA:
                papers, _ = formulas.of(formulas.names[row])
                for paper in papers[literature.topic.on_topic[papers]].tolist():
                    found.setdefault(paper, formulas.names[row])
    return found


def supporting_papers(literature: LiteratureScore, composition: Mapping[str, float], count: int = 10) -> Ints:
    """Up to `count` of the topic's papers: those that name the composition, then those that are most like it.

    They are positions in the index: `literature.index.records(papers)` gives their identifiers and years.
    """
    index, weights = literature.index, literature.topic.weights
    elements, formulas = index.elements, index.formulas
    shares = elements.counts / np.bincount(elements.papers, elements.counts)[elements.papers]
    fractions = _in_index_order(literature, composition)
    by_elements = np.bincount(elements.papers, np.sqrt(shares * fractions[elements.rows]), len(index))
    by_formula = np.zeros(len(index))
    np.maximum.at(by_formula, formulas.papers, _overlaps(literature, composition)[formulas.rows])
    support = weights**0.25 * (by_elements + by_formula)  # among the topic's papers, the material matters most
    related = np.flatnonzero(literature.topic.on_topic & (by_elements > 0))
    names_it = np.isin(related, list(naming_papers(literature, composition)))
    return related[np.lexsort((-support[related], ~names_it))][:count]


def _near_spellings(literature: LiteratureScore, overlaps: Floats) -> list[list[int]]:
    """The rows of the near formulas, grouped by composition to half a percent. A group's commonest comes first."""
    index = literature.index
    near = np.flatnonzero(overlaps >= _NEAR)
    near = near[np.argsort(-index.formulas.paper_counts[near], kind="stable")]
    spellings = defaultdict(list)
    for row, half_percents in zip(near.tolist(), np.rint(index.formula_fractions[near] * 200), strict=True):
        spellings[half_percents.tobytes()].append(row)
    return list(spellings.values())


def _overlaps(literature: LiteratureScore, composition: Mapping[str, float]) -> Floats:
    roots = np.sqrt(_in_index_order(literature, composition))
    present = np.flatnonzero(roots)
    return np.minimum(np.sqrt(literature.index.formula_fractions[:, present]) @ roots[present], 1)


def _in_index_order(literature: LiteratureScore, composition: Mapping[str, float]) -> Floats:
    return np.array([composition.get(element, 0.0) for element in literature.index.elements.names])
