"""The papers behind a batch that was chosen for a phrase."""

from dataclasses import dataclass, field

from compsieve.api.commands.phrase import look_up
from compsieve.api.commands.why import papers_for
from compsieve.api.results.literature import CO_MENTION, about_topic, corpus_name
from compsieve.api.results.sample_columns import normalised_formulas
from compsieve.api.results.screen import Screen
from compsieve.api.results.why import Paper
from compsieve.api.stores import Stores
from compsieve.query.literature.evidence import ElementEvidence, element_evidence
from compsieve.store.errors import CompsieveError

_PAPERS_PER_PICK = 3
_ELEMENTS = 8


@dataclass(frozen=True)
class PickSources:
    rank: int
    formula: str
    papers: list[Paper]


@dataclass(frozen=True)
class Sources:
    introduction: str
    elements: list[ElementEvidence] = field(default_factory=list)
    """Those that the picks hold most of, by falling lift."""
    picks: list[PickSources] = field(default_factory=list)


def sources_of(stores: Stores, screen: Screen, most: int) -> Sources | None:
    """The evidence for the first `most` picks, or None if the batch does not rest on any."""
    topic = screen.record.topic
    if topic is None or not topic.confidence:
        return None
    gone = Sources(f"The papers cannot be listed, since {corpus_name(topic)} is no longer as it was for this batch.")
    try:
        found = look_up(stores, topic.phrase, topic.literature, topic.literature)
    except CompsieveError:
        return gone
    if found.topic.fingerprint != topic.fingerprint:
        return gone

    samples = screen.selection.samples.take(screen.selection.positions[:most])
    header = samples.formula_column
    names = samples.columns[header].to_pylist() if header else normalised_formulas(samples)
    picks = []
    for rank, (name, fractions) in enumerate(zip(names, samples.fractions.tolist(), strict=True), start=1):
        composition = {element: share for element, share in zip(samples.elements, fractions, strict=True) if share}
        picks.append(PickSources(rank, name, papers_for(found.score, composition, _PAPERS_PER_PICK)))
    totals = dict(zip(samples.elements, samples.fractions.sum(axis=0), strict=True))
    main = sorted(filter(totals.get, totals), key=lambda element: -totals[element])[:_ELEMENTS]
    elements = sorted(element_evidence(found.score, main), key=lambda one: -one.lift)
    return Sources(f"{about_topic(topic)} {CO_MENTION}", elements, picks)
