"""Words as the vocabulary spells them."""

import re

VERSION = 1

ALSO_WORDS = frozenset({"In", "As", "At", "Be", "He", "No", "Am", "I"})


def terms(text: str) -> list[str]:
    """The words of a short text, as training would write them."""
    import simplemma

    return [simplemma.lemmatize(word.lower(), lang="en") for word in re.findall(r"\w+", text)]
