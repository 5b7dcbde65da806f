"""From a phrase as a scientist types it to the index's terms."""

import re
from dataclasses import dataclass
from enum import Enum

from compsieve.indexer.literature.text import tokens
from compsieve.indexer.literature.text.chemistry import ELEMENTS, elements_in, is_variable, without_lookalikes
from compsieve.indexer.literature.text.sentences import sentences

from .index import LiteratureIndex

# Two words are of one family if they differ only in endings like these: superconductor, superconductivity.
_ENDINGS = (
    "s e es y ed ing ings er ers or ors en ened ening al ial ally ly ic ical ically icity ity ive ivity ion ions ation "
    "ative ate ated ating ator ant ance ent ence ency ness ism ize ise ization isation able ability le ility ous"
)
_FAMILY_ENDINGS = frozenset(["", *_ENDINGS.split()])
_SHORTEST_STEM = 4
_RELATED = 0.3  # cosine; by spelling alone `formal` would be a relative of `formate`
_SYNONYMOUS = 0.5  # for a relative so common that it would drown the word itself
_RARE = 30  # papers; the vector of a word with fewer only tells an unrelated word, as `phosphate` is to `phosphor`
_UNRELATED = 0.05
_VERY_RARE = 10  # papers; that of a word with fewer is not asked
# Whatever the purpose, these hold for it.
_EMPTY_WORDS = (
    "material composition compound candidate sample good well best excellent great superior efficient effective "
    "promising new novel property performance application use "
    "look need want seek search find suitable useful like would please"
)
_FIRST_PERSON = re.compile(r"\bI(?: am\b|['’][md]\b|(?= (?:need|want|would|look|seek)\b))")  # no iodine


class Degree(Enum):
    """The words that say whether much or little of a property is wanted."""

    HIGH = ("high", "highly", "ultrahigh", "large", "giant", "colossal", "wide", "ultrawide", "maximum", "maximize")
    LOW = ("low", "ultralow", "small", "narrow", "zero", "minimum", "minimize")

    @property
    def opposite(self) -> "Degree":
        return Degree.LOW if self is Degree.HIGH else Degree.HIGH


_SYMBOL_WITH_DEGREE = re.compile(rf"\b((?i:{'|'.join(Degree.HIGH.value + Degree.LOW.value)})[- ])([A-Z][a-z]?)\b")


@dataclass(frozen=True)
class Word:
    """A word of a phrase."""

    written: str
    term: str
    relatives: tuple[str, ...] = ()
    """Other terms that count as this word."""
    degree: Degree | None = None
    """That of the word before it: `thermal` has the degree HIGH in `high thermal conductivity`."""

    @property
    def terms(self) -> tuple[str, ...]:
        return (self.term, *self.relatives)


def words_of(index: LiteratureIndex, phrase: str) -> list[Word]:
    """The words that say what the phrase is about, in order, with abbreviations spelled out."""
    words = []
    degree = None
    for written, term in _terms(index, phrase):
        if term in Degree.HIGH.value:
            degree = Degree.HIGH
        elif term in Degree.LOW.value:
            degree = Degree.LOW
        elif term not in _EMPTY_WORDS.split():
            words.append(Word(written, term, _relatives(index, term), degree))
            degree = None
    return words


def paper_count(index: LiteratureIndex, term: str) -> int:
    """The number of papers that have a term."""
    return len(index.words.of(term)[0])


def _terms(index: LiteratureIndex, phrase: str) -> list[tuple[str, str]]:
    """Each word as it is written and as the index has it, without function words, numbers and units."""
    plain = without_lookalikes(" ".join(sentences(_with_spaces(_FIRST_PERSON.sub("", phrase)))))
    found = []
    for written in tokens.written_words(_without_variables(plain)):
        if long_form := _long_form(index, written):
            found += [(term, term) for term in long_form]
        elif paper_count(index, written) or not _is_filler(written):
            found.append((written, _term(index, written)))
    return found


def _with_spaces(phrase: str) -> str:
    """A column's name such as `band_gap` as words. The underscore of `CO_2` stays, as it marks a subscript."""
    first, *others = phrase.split("_")
    return first + "".join((" " if part[:2].isalpha() else "_") + part for part in others)


def _without_variables(phrase: str) -> str:
    """Drop the symbol of `high-Tc` or `low-K`. It is no element, and the index drops it from LaTeX."""
    return _SYMBOL_WITH_DEGREE.sub(
        lambda found: found[1] if is_variable(found[2], phrase[found.end() :]) else found[0], phrase
    )


def _is_filler(written: str) -> bool:
    """Whether a word is a number, a variable such as `x` or `T_c`, or a function word."""
    return written[0].isdigit() or len(written) == 1 or "_" in written or written.lower() in tokens.STOP_WORDS


def _long_form(index: LiteratureIndex, written: str) -> list[str] | None:
    """What `OER`, `HEAs` or `oer` stands for. A formula, and a word that the corpus uses as such, stay as they are."""
    if elements_in(written):
        return None
    for spelling in (written, written.removesuffix("s")):
        if spelling in index.abbreviations:
            return index.abbreviations[spelling]
    is_english = written.lower() in tokens.STOP_WORDS - {"her"}  # `the` is no topological Hall effect
    mostly_capitals = paper_count(index, written.upper()) > 10 * paper_count(index, _lemma(index, written))
    if mostly_capitals and not is_english and len(written) > 2:
        return index.abbreviations.get(written.upper())
    return None


def _term(index: LiteratureIndex, written: str) -> str:
    """The spelling that the corpus has most: as written, as a lemma, or in other case."""
    if written in ELEMENTS:
        return written
    spellings = [_lemma(index, written), written, written.removesuffix("s"), written.upper()]
    return max(spellings, key=lambda spelling: paper_count(index, spelling))


def _lemma(index: LiteratureIndex, written: str) -> str:
    return index.lemmas.get(written.lower(), written.lower())


def _relatives(index: LiteratureIndex, term: str) -> tuple[str, ...]:
    """An element's name or symbol, or the words of the same stem that the corpus uses alike."""
    for name, symbol in index.element_names.items():
        if term in (name, symbol):
            return (symbol if term == name else name,)
    if not term.islower():
        return ()
    alike = [word for word in index.directions.words if word[:_SHORTEST_STEM] == term[:_SHORTEST_STEM] and word != term]
    return tuple(word for word in alike if _share_a_stem(word, term) and _is_used_alike(index, word, term))


def _share_a_stem(first: str, second: str) -> bool:
    stems = [first[:length] for length in range(_SHORTEST_STEM, len(first) + 1) if second.startswith(first[:length])]
    return any({first.removeprefix(stem), second.removeprefix(stem)} <= _FAMILY_ENDINGS for stem in stems)


def _is_used_alike(index: LiteratureIndex, relative: str, term: str) -> bool:
    """Whether two words of one stem have similar vectors. True also where the vectors cannot tell."""
    directions = index.directions
    papers = paper_count(index, term)
    relative_papers = paper_count(index, relative)
    is_rarer_derivative = relative.startswith(term) and relative_papers < papers  # hardness, of hard
    if papers < _VERY_RARE or term not in directions.rows:
        return True
    cosine = directions.unit_vectors[directions.rows[relative]] @ directions.unit_vectors[directions.rows[term]]
    if papers < _RARE:
        return bool(cosine >= _UNRELATED)
    return is_rarer_derivative or bool(cosine >= (_SYNONYMOUS if relative_papers > 10 * papers else _RELATED))
