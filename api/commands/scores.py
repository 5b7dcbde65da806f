"""Scores through the workspace: read where it has them, and otherwise computed and made ready to record."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from compsieve.api.requests.groups import PromptGroup
from compsieve.api.stores import Stores
from compsieve.indexer.embedder import Model
from compsieve.indexer.prompts import PromptOptions, composition_prompts
from compsieve.query.scoring import Scoring
from compsieve.store.errors import InputError
from compsieve.store.model.composition import Floats
from compsieve.store.model.library import Library
from compsieve.store.model.method import DEFAULT_CONCEPTS, Mode
from compsieve.store.wording import option
from compsieve.store.workspace.literature_scores import literature_item, read_literature_scores
from compsieve.store.workspace.recording import Item
from compsieve.store.workspace.scores import Embedding, Scores, prompt_item, score_item
from compsieve.store.workspace.stored import Stored

from .phrase import Literature


def prompt_options(request: PromptGroup) -> PromptOptions:
    return PromptOptions.parse(**request.given(PromptGroup))


def checked_scoring(
    model: Model, mode: Mode, prompt: PromptOptions, concepts: tuple[str, ...] = DEFAULT_CONCEPTS
) -> Scoring:
    """A scoring from a user's options, which are refused if they do not go together."""
    if not all(concept.strip() for concept in concepts) or len(set(concepts)) < len(concepts):
        raise InputError(f"the concepts must be different words or phrases, not {' and '.join(map(repr, concepts))}")
    if mode is not Mode.PROMPT and prompt != PromptOptions():
        raise InputError(f"a template, digits and tags shape the prompts, so they need {option('mode', 'prompt')}")
    if not model.has_concepts and concepts == DEFAULT_CONCEPTS:
        concepts = ()
    elif not model.has_concepts:
        model.concept_vectors(concepts)  # raises the reason
    return Scoring(model, mode, concepts, prompt)


def with_process_tags(scoring: Scoring, samples: Library) -> Scoring:
    """In mode `prompt`, the scoring with the samples' process variables among its tags, as a screen has them."""
    if scoring.mode is not Mode.PROMPT:
        return scoring
    return replace(scoring, prompt=scoring.prompt.tagging(samples.process))


def embedding_of(scoring: Scoring) -> Embedding:
    return Embedding(scoring.model.name, scoring.model.fingerprint, scoring.mode, scoring.prompt.to_text())


def score(stores: Stores, stored: Stored, samples: Library, scoring: Scoring) -> tuple[Floats, list[Item]]:
    """The similarities of some or all of a library's samples, and the items that record any that are new."""
    embedding = embedding_of(scoring)
    recorded = Scores(stores.files)
    known = recorded.read(stored.key, embedding, scoring.concepts, samples.rows)
    if known is not None and (scoring.mode is Mode.ELEMENTS or recorded.has_prompts(stored.key, embedding)):
        return known, []
    scores = scoring.similarities(samples)
    items = [
        score_item(stored, embedding, concept, samples.rows, column)
        for concept, column in zip(scoring.concepts, scores.T, strict=True)
    ]
    if scoring.mode is Mode.PROMPT:
        items.append(prompt_item(stored, embedding, samples.rows, composition_prompts(samples, scoring.prompt)))
    return scores, items


def literature_scores(
    stores: Stores, stored: Stored, samples: Library, literature: Literature
) -> tuple[pa.Table, list[Item]]:
    """Each sample's signed score with about how many papers it rests on, and the item that records them if new."""
    known = read_literature_scores(stores.files, stored.key, literature.topic, samples.rows)
    if known is not None:
        return known, []
    scores = literature.score.scores(samples.elements, samples.fractions)
    papers = literature.score.evidence(samples.elements, samples.fractions)
    table = pa.table({"literature_score": scores, "literature_papers": np.rint(papers).astype(np.int64)})
    return table, [literature_item(stored, literature.topic, samples.rows, table)]
