"""From a phrase as a scientist types it to the index's words."""

from dataclasses import dataclass

from compsieve.indexer.literature.text import tokens
from compsieve.indexer.literature.text.sentences import sentences

from .index import LiteratureIndex

# Two words are of one family if they differ only in endings like these: superconductor, superconductivity.
_ENDINGS = (
    "s e es y ed ing ings er ers or ors en ened ening al ial ally ly ic ical ically icity ity ive ivity ion ions ation "
    "ative ate ated ating ator ant ance ent ence ency ness ism ize ization isation able ability le ility ous"
)
_FAMILY_ENDINGS = frozenset(["", *_ENDINGS.split()])
_SHORTEST_STEM = 4
_RELATED = 0.3  # cosine; spelling alone would make `formation` a relative of `formate`
_SYNONYMOUS = 0.5


@dataclass(frozen=True)
class Word:
    """A word of a phrase."""

    written: str
    terms: tuple[str, ...]
    """The index's terms that count as this word, the closest first. There is none if the corpus lacks the word."""


def words_of(index: LiteratureIndex, phrase: str) -> list[Word]:
    """The phrase's words in order, without function words and with abbreviations spelled out."""
    words = []
    for written in tokens.written_words(" ".join(sentences(phrase))):
        if long_form := _long_form(index, written):
            words += [Word(term, _family(index, term)) for term in long_form]
        elif not written[0].isdigit() or index.words.row(written) is not None:
            is_function_word = written.lower() in tokens.STOP_WORDS and not written.isupper()
            if len(written) > 1 and not is_function_word:
                words.append(Word(written, _family(index, _term(index, written))))
    return words


def _long_form(index: LiteratureIndex, written: str) -> list[str] | None:
    """What `OER`, `HEAs` or `oer` stands for. In lower case, a word that the corpus uses as such stays that word."""
    for spelling in (written, written.removesuffix("s")):
        if spelling in index.abbreviations:
            return index.abbreviations[spelling]
    if len(written) > 2 and _papers(index, written.upper()) > 10 * _papers(index, _term(index, written)):
        return index.abbreviations.get(written.upper())
    return None


def _term(index: LiteratureIndex, written: str) -> str:
    """The spelling that the corpus has: as written, as a lemma or in other case."""
    lower = written.lower()
    spellings = [index.lemmas.get(lower, lower), written, written.removesuffix("s"), written.upper()]
    if not written[1:].islower() or written in index.elements.names:
        spellings.insert(0, written)
    return next((spelling for spelling in spellings if _papers(index, spelling)), lower)


def _family(index: LiteratureIndex, term: str) -> tuple[str, ...]:
    """The term, if the corpus has it, and the words of the same stem that the corpus uses alike."""
    own = [term] if _papers(index, term) else []
    if not term.islower():
        return tuple(own)
    directions = index.directions
    relatives = [word for word in directions.words if word[:_SHORTEST_STEM] == term[:_SHORTEST_STEM]]
    relatives = [word for word in relatives if word != term and _share_a_stem(word, term) and _papers(index, word)]
    if term not in directions.rows:  # too rare for a vector, so spelling is all there is to go by
        return (*own, *relatives)
    for word in relatives:
        cosine = directions.unit_vectors[directions.rows[word]] @ directions.unit_vectors[directions.rows[term]]
        # A far more common relative would drown the word itself.
        if cosine >= (_SYNONYMOUS if _papers(index, word) > 3 * _papers(index, term) else _RELATED):
            own.append(word)
    return tuple(own)


def _share_a_stem(first: str, second: str) -> bool:
    stems = [first[:length] for length in range(_SHORTEST_STEM, len(first) + 1) if second.startswith(first[:length])]
    return any({first.removeprefix(stem), second.removeprefix(stem)} <= _FAMILY_ENDINGS for stem in stems)


def _papers(index: LiteratureIndex, term: str) -> int:
    return len(index.words.of(term)[0])
