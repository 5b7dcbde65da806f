"""The kinds of text that a model turns into vectors."""

from enum import StrEnum


class TextKind(StrEnum):
    """What a cached text stands for."""

    ELEMENT = "element"
    PROMPT = "prompt"
    CONCEPT = "concept"
    WORD = "word"
    """One of a whole vocabulary."""
