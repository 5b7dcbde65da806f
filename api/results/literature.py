"""What the literature has for a phrase and for each pick, in a few words."""

import re
from collections.abc import Mapping

from compsieve.indexer.literature.text.absences import read_wish
from compsieve.indexer.registry import DEFAULT_MODEL
from compsieve.query.literature.evidence import SAME_FORMULA, ElementEvidence, element_evidence, nearest_formulas
from compsieve.query.literature.score import LiteratureScore
from compsieve.store.model.library import Library
from compsieve.store.model.topic import TopicRecord
from compsieve.store.wording import counted, listing, option

CO_MENTION = "This is co-mention, not proof: a paper may name a material as a support, a reference or a failure."

_FETCH_GENERAL = "compsieve corpus fetch openalex materials --limit 5000 -o general.jsonl"
_FAVOURED_LIFT = 1.3
_FEWEST_PAPERS = 3  # for an element to be called favoured
_LEAST_FRACTION = 0.05
CLOSE = 0.97
_PICKS_WITH_FORMULAS = 100  # each searches all of the corpus's formulas


def corpus_name(topic: TopicRecord) -> str:
    return "the bundled corpus" if topic.literature == DEFAULT_MODEL else f"the corpus of {topic.literature}"


def subject_of(topic: TopicRecord) -> str:
    """The words that were looked up: the phrase, less those that rule elements out."""
    return read_wish(topic.phrase).purpose


def about_topic(topic: TopicRecord) -> str:
    """Such as `412 of the 63,000 papers in the bundled corpus are on "thermoelectric".`"""
    verb = "is" if topic.papers == 1 else "are"
    share = f"{topic.papers:,} of the {topic.all_papers:,} papers"
    return f'{share} in {corpus_name(topic)} {verb} on "{subject_of(topic)}".'


def topic_cautions(topic: TopicRecord) -> list[str]:
    """What is wrong with the corpus for this phrase, if anything, with the commands that would help."""
    if topic.is_hardly_known:
        return [_hardly_known(topic)]
    if topic.fills_the_corpus:
        return [
            f'Most papers in {corpus_name(topic)} are on "{subject_of(topic)}". Scores compare a topic with the other '
            f"papers, so they understate it: train on general papers too, such as those of `{_FETCH_GENERAL}`."
        ]
    return []


def _hardly_known(topic: TopicRecord) -> str:
    if topic.confidence:
        verdict = f'hardly knows "{subject_of(topic)}", so the literature counts for little here'
    else:
        verdict = f'does not know "{subject_of(topic)}", so the literature counts for nothing here'
    lacks = f" It lacks {listing(topic.unknown_words)}." if topic.unknown_words else ""
    if topic.similar_words:
        lacks += f" Did you mean {listing(topic.similar_words)}?"
    # Only what no shell acts on goes into a command that is meant to be pasted.
    keywords = " ".join(re.findall(r"\w[\w.+-]*", subject_of(topic))) or "KEYWORDS"
    name = corpus_name(topic)
    return (
        f"{name[0].upper()}{name[1:]} {verdict}.{lacks} Try other words, or index papers on it beside general ones, "
        f"and then add {option('literature', 'mine')}:\n"
        f'  compsieve corpus fetch openalex "{keywords}" --limit 2000 -o topic.jsonl\n'
        f"  {_FETCH_GENERAL}\n"
        "  compsieve train topic.jsonl general.jsonl --name mine"
    )


def literature_reasons(literature: LiteratureScore, picks: Library) -> list[str]:
    """For each pick, such as `papers favour Ni (3.1x) and Fe (2.0x)` or `near NiFe2O4 (12 papers)`."""
    evidence = element_evidence(literature, picks.elements)
    favoured = [one for one in evidence if one.lift >= _FAVOURED_LIFT and one.papers >= _FEWEST_PAPERS]
    reasons = []
    for place, fractions in enumerate(picks.fractions.tolist()):
        composition = dict(zip(picks.elements, fractions, strict=True))
        formula = _named_formula(literature, composition) if place < _PICKS_WITH_FORMULAS else None
        reasons.append(formula or _favoured_elements(favoured, composition))
    return reasons


def _named_formula(literature: LiteratureScore, composition: Mapping[str, float]) -> str | None:
    """The formula close to the composition that most of the topic's papers name, if there is one."""
    close = [one for one in nearest_formulas(literature, composition) if one.overlap >= CLOSE]
    if not close:
        return None
    best = max(close, key=lambda one: one.papers)
    papers = counted(best.papers, "paper")
    is_the_pick = best.overlap >= SAME_FORMULA
    return f"named in {papers} as {best.formula}" if is_the_pick else f"near {best.formula} ({papers})"


def _favoured_elements(favoured: list[ElementEvidence], composition: Mapping[str, float]) -> str:
    held = [one for one in favoured if composition[one.element] >= _LEAST_FRACTION]
    if not held:
        return "papers favour none of its main elements"
    main = sorted(held, key=lambda one: -composition[one.element] * (one.lift - 1))[:2]
    return "papers favour " + " and ".join(f"{one.element} ({one.lift:.1f}x)" for one in main)
