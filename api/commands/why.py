"""`why`: what the literature has for one composition and a purpose."""

import re
from collections.abc import Mapping

import numpy as np

from compsieve.api.inputs.sample_ids import formulas_with_id
from compsieve.api.notes import warn
from compsieve.api.requests.keywords import taking
from compsieve.api.requests.purpose import WhyRequest
from compsieve.api.results.literature import topic_cautions
from compsieve.api.results.why import Element, Paper, Why
from compsieve.api.stores import Stores
from compsieve.indexer.literature.links import link_to
from compsieve.indexer.literature.text.absences import read_wish
from compsieve.indexer.registry import BUILT_IN
from compsieve.query.literature.evidence import element_evidence, naming_papers, nearest_formulas, supporting_papers
from compsieve.query.literature.quotes import telling_sentence
from compsieve.query.literature.score import LiteratureScore
from compsieve.store.errors import InputError, LimitError
from compsieve.store.model.composition import formula as normalised_formula
from compsieve.store.model.constraints import element_symbol
from compsieve.store.model.grid import is_system
from compsieve.store.reading import parse_formula
from compsieve.store.wording import option, shorten

from .changed_models import changed_models
from .phrase import look_up, only_remembered

MAX_PAPERS = 1000


@taking(WhyRequest)
def why(stores: Stores, formula: str, *, request: WhyRequest) -> Why:
    """The evidence under a formula's literature score: each element's, the nearest formulas' and the papers.

    It shows what is mentioned together, not what works. Nothing is recorded.
    """
    if request.top < 0:
        raise InputError(f"{option('top')} must be at least 0")
    if request.top > MAX_PAPERS:
        raise LimitError(f"at most {MAX_PAPERS:,} papers can be listed; the SQL view `mentions` has all of them")
    composition = _composition(stores, formula, request)
    # A built-in model has no corpus of its own, so it is not fetched only to find that out.
    opened = [] if request.model in BUILT_IN else [stores.catalogue.resolve(request.model)]
    model = opened[0].name if opened else request.model
    if request.for_metric is None:
        found = only_remembered(stores, request.literature, model)
    else:
        found = look_up(stores, request.for_metric, request.literature, model)
    notes = [*changed_models(stores, opened), *found.notes, *topic_cautions(found.topic)]
    if unwanted := sorted(read_wish(found.topic.phrase).absent & set(composition)):
        notes.append(f'"{found.topic.phrase}" rules out {", ".join(unwanted)}, so no batch for it has this formula.')
    warn(*notes)

    literature, elements, fractions = found.score, list(composition), np.array([list(composition.values())])
    return Why(
        formula=normalised_formula(composition),
        topic=found.topic,
        literature_score=float(literature.scores(elements, fractions)[0]),
        literature_papers=round(literature.evidence(elements, fractions)[0]),
        elements=[
            Element(one.element, composition[one.element], one.papers, one.all_papers, one.lift)
            for one in element_evidence(literature, elements)
        ],
        formulas=sorted(nearest_formulas(literature, composition), key=lambda one: -one.overlap),
        papers=papers_for(literature, composition, request.top),
        notes=notes,
    )


def papers_for(literature: LiteratureScore, composition: Mapping[str, float], count: int) -> list[Paper]:
    """Up to `count` of the topic's papers: those that name the composition, then those most like it."""
    index, phrase = literature.index, literature.topic.phrase
    papers = supporting_papers(literature, composition, count).tolist()
    spellings = naming_papers(literature, composition)
    return [
        Paper(
            id=record.id or None,
            year=record.year,
            url=link_to(record.id),
            title=record.title or None,
            sentence=telling_sentence(index, phrase, composition, record.abstract) if record.abstract else None,
            named_as=spellings.get(paper),
        )
        for paper, record in zip(papers, index.records(papers), strict=True)
    ]


def _composition(stores: Stores, formula: str, request: WhyRequest) -> dict[str, float]:
    """The formula's atomic fractions, without the elements that are to be left out. Ni-Fe has equal shares."""
    if not isinstance(formula, str):
        raise InputError(f"the formula must be one text, such as Ni0.7Fe0.3, not {formula!r:.60}")
    left_out = set(map(element_symbol, request.exclude))
    if is_system(formula):
        amounts = dict.fromkeys(map(element_symbol, re.findall(r"\w+", formula)), 1.0)
    else:
        amounts = _amounts(stores, formula)
    kept = {element: amount for element, amount in amounts.items() if amount and element not in left_out}
    if not kept:
        raise InputError(f"nothing is left of {shorten(formula)} without {', '.join(sorted(left_out))}")
    total = sum(kept.values())
    return {element: amount / total for element, amount in kept.items()}


def _amounts(stores: Stores, formula: str) -> dict[str, float]:
    """The formula's atomic fractions. A sample's id is refused with the formula to give instead."""
    try:
        return parse_formula(formula)
    except InputError:
        samples = formulas_with_id(stores.project, formula)
        if not samples:
            raise
    instead = " or ".join(f"{written} (in {library})" for library, written in samples.items())
    raise InputError(f'"{shorten(formula)}" is the id of a sample, and `why` takes its formula: {instead}')
