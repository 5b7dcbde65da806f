"""A paper as training sees it, whichever service or export it came from."""

import re
from dataclasses import dataclass

_PLACEHOLDER = re.compile(r"\[?(no (abstract|title)( available)?|n/?a|none|nan|null)\.?\]?", re.IGNORECASE)


@dataclass(frozen=True)
class Record:
    """What a source lacks is an empty string."""

    title: str
    abstract: str

    @property
    def text(self) -> str:
        """Title and abstract as consecutive sentences."""
        stop = "." if self.title and self.abstract and self.title[-1] not in ".?!" else ""
        return f"{self.title}{stop} {self.abstract}".strip()


def tidy(value: object) -> str:
    """A field on one line, and empty where it holds only a placeholder."""
    text = " ".join(str(value).split())
    return "" if _PLACEHOLDER.fullmatch(text) else text
