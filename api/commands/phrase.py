"""What the material is for: the phrase that the user gives or gave before, and what a corpus says about it."""

import difflib
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

import numpy as np

from compsieve.api.inputs.originals import remembering, undamaged
from compsieve.api.requests.purpose import PurposeGroup
from compsieve.api.stores import Stores
from compsieve.indexer.literature.mentions.index import LiteratureIndex
from compsieve.indexer.literature.mentions.portable import content_key
from compsieve.indexer.literature.text.absences import read_wish
from compsieve.indexer.registry import DEFAULT_MODEL
from compsieve.query.literature.evidence import topic_papers
from compsieve.query.literature.score import LiteratureScore
from compsieve.store.cache.vectors import KEPT
from compsieve.store.errors import InputError, LimitError
from compsieve.store.files.folder import DamageError
from compsieve.store.joining.same_samples import same_samples
from compsieve.store.keys import short_key
from compsieve.store.model.library import Library
from compsieve.store.model.method import Method
from compsieve.store.model.topic import TopicRecord
from compsieve.store.version import VERSION
from compsieve.store.wording import listing, option, printable
from compsieve.store.workspace.libraries import keys_named_after, library_records
from compsieve.store.workspace.project import Project
from compsieve.store.workspace.screens import ScreenRecord, Screens
from compsieve.store.workspace.stored import Stored

MAX_PHRASE = 200  # characters
_SEARCHED_FORMS = 5
_SPELLINGS_CHECKED = 3


@dataclass(frozen=True)
class Literature:
    """What a corpus says about a phrase."""

    score: LiteratureScore
    topic: TopicRecord
    notes: tuple[str, ...] = ()
    """For the user: where the phrase or the corpus is not the one that they may expect."""


def literature_for(stores: Stores, stored: Stored, request: PurposeGroup, model: str) -> Literature | None:
    """The literature on the request's phrase, or on the one remembered for the library. None if there is neither."""
    if request.no_phrase and (request.for_metric is not None or request.literature):
        raise InputError(f"{option('no_phrase', True)} takes no {option('for_metric')} or {option('literature')}")
    if request.for_metric is not None:
        return look_up(stores, request.for_metric, request.literature, model)
    batch = None if request.no_phrase else last_batch(stores, stored)
    last = batch.topic if batch else None
    if last is None:
        if request.literature:
            raise InputError(f"{option('literature')} needs {option('for_metric')}, to say what to look for")
        return None
    return _recall(stores, stored.name, last, request.literature, model, can_drop=True)


def only_remembered(stores: Stores, literature: str | None, model: str) -> Literature:
    """The literature on the phrase that the workspace's libraries remember. Refused if they have none, or several."""
    topics = _remembered_topics(stores)
    if not topics:
        raise InputError(f"say what the material is for, as in {option('for_metric', 'oxygen evolution')}")
    if len({topic.phrase.casefold() for topic in topics.values()}) > 1:
        phrases = ", ".join(f'"{topic.phrase}" for {name}' for name, topic in topics.items())
        raise InputError(f"several phrases are remembered here ({phrases}): choose with {option('for_metric')}")
    corpora = sorted({topic.literature for topic in topics.values()})
    if len(corpora) > 1 and not literature:
        raise InputError(
            f"the remembered phrase was looked up in the papers of {listing(corpora)}: "
            f"choose with {option('literature')}"
        )
    return _recall(stores, ", ".join(topics), next(iter(topics.values())), literature, model, can_drop=False)


def _remembered_topics(stores: Stores) -> dict[str, TopicRecord]:
    """By a library's name, the topic that its next batch would have. Only those that ever had one are opened."""
    with_topic = {screen.library for screen in Screens(stores.files).all() if screen.topic}
    topics = {}
    for record in library_records(stores.files).values():
        if record.is_displaced or not with_topic & keys_named_after(stores.files, record.name):
            continue
        stored = undamaged(stores.project, record.name)
        batch = last_batch(stores, stored) if stored else None
        if batch and batch.topic:
            topics[record.name] = batch.topic
    return dict(sorted(topics.items()))


def _recall(
    stores: Stores, library: str, last: TopicRecord, literature: str | None, model: str, can_drop: bool
) -> Literature:
    """Look a remembered phrase up again, in the same papers unless `literature` or `model` has others."""
    has_own_corpus = model != DEFAULT_MODEL and stores.corpora.has(model)
    is_remembered = not (literature or has_own_corpus) and last.literature != DEFAULT_MODEL
    if is_remembered and not stores.corpora.has(last.literature):
        otherwise = f", or {option('no_phrase', True)}" if can_drop else ""
        raise InputError(
            f'the phrase remembered for {library}, "{last.phrase}", was looked up in the papers of '
            f"{last.literature}, which this cache lacks: give {option('literature', DEFAULT_MODEL)} for the bundled "
            f"ones{otherwise}"
        )
    found = look_up(stores, last.phrase, last.literature if is_remembered else literature, model)
    dropping = f", and {option('no_phrase', True)} drops it" if can_drop else ""
    note = f'Using "{last.phrase}", the phrase remembered for {library}: {option("for_metric")} changes it{dropping}.'
    return Literature(found.score, found.topic, (note, *found.notes))


def look_up(stores: Stores, phrase: str, literature: str | None, model: str) -> Literature:
    """Ask the papers of the model named `literature`, or else those that go with `model`."""
    phrase = checked_phrase(phrase)
    name = literature or (model if stores.corpora.has(model) else DEFAULT_MODEL)
    index = stores.corpora.open(name)
    score = _scored(index, read_wish(phrase).purpose)
    topic = TopicRecord(
        phrase=phrase,
        literature=name,
        fingerprint=short_key(VERSION, content_key(index.path)),
        all_papers=len(index),
        papers=topic_papers(score),
        confidence=float(score.confidence),
        unknown_words=list(score.topic.unknown_words),
        similar_words=_similar_words(score),
    )
    if literature or name == model or not _was_trained(stores, model):
        return Literature(score, topic)
    note = f"{model} has no index of its papers, so the bundled corpus is asked. Training it again builds one."
    return Literature(score, topic, (note,))


def _similar_words(score: LiteratureScore) -> list[str]:
    """For the first few words that the corpus lacks, one that it has and that is spelled nearly alike."""
    vocabulary = score.index.directions.words
    unknown = score.topic.unknown_words[:_SPELLINGS_CHECKED]
    return [near for word in unknown for near in difflib.get_close_matches(word.lower(), vocabulary, 1, 0.85)]


@lru_cache(maxsize=2)
def _scored(index: LiteratureIndex, phrase: str) -> LiteratureScore:
    """The phrase's score. It is kept, since every round of a campaign asks about the same phrase."""
    return LiteratureScore.of(index, phrase)


def _was_trained(stores: Stores, model: str) -> bool:
    record = stores.cache.model(model)
    return record is not None and record.source.startswith(KEPT)


def checked_phrase(phrase: str) -> str:
    """The phrase on one line, with single spaces and nothing that a terminal would act on."""
    if len(phrase) > MAX_PHRASE:
        raise LimitError(f"the phrase has {len(phrase):,} characters, and the limit is {MAX_PHRASE}: give a few words")
    words = printable(phrase).split()
    if not words:
        example = option("for_metric", "oxygen evolution")
        raise InputError(f"the phrase is empty: say what the material is for, as in {example}")
    return " ".join(words)


def last_batch(stores: Stores, stored: Stored) -> ScreenRecord | None:
    """The latest batch for the library, or for an earlier form of its file. None if no batch has a thing to recall."""
    stored = remembering(stores.project, stored)
    keys = keys_named_after(stores.files, stored.name)
    batches = [screen for screen in Screens(stores.files).all(keys) if screen.method is not Method.FRONTS]
    if not any(batch.topic or batch.parameters.constraints or batch.parameters.without for batch in batches):
        return None
    latest_first = dict.fromkeys(batch.library for batch in reversed(batches))
    for key in islice(latest_first, _SEARCHED_FORMS):
        if _is_form_of(stores.project, stored, key):
            return [batch for batch in batches if batch.library == key][-1]
    return None


def _is_form_of(project: Project, stored: Stored, key: str) -> bool:
    """Whether a library that had the same name has mostly the same samples. Other data may be for another purpose."""
    if key in project.forms(stored):
        return True
    try:
        old = project.by_key(key).data
    except DamageError:
        return False
    new = stored.data
    if not (isinstance(old, Library) and isinstance(new, Library)):
        return False
    shared = int(np.count_nonzero(same_samples(old, new) >= 0))
    return 2 * shared >= min(len(old), len(new))
