"""Where a paper can be read."""

import re
from urllib.parse import quote

_ADDRESSES = (
    (re.compile(r"(10\.\d{4,}/\S+)"), "https://doi.org/"),
    (re.compile(r"(?i:arxiv):(\d{4}\.\d{4,5}(?:v\d+)?|[a-zA-Z.-]+/\d{7}(?:v\d+)?)"), "https://arxiv.org/abs/"),
    (re.compile(r"(?:https://openalex\.org/)?(W\d+)"), "https://openalex.org/"),
)


def link_to(identifier: str) -> str | None:
    """The address of a DOI, or of an id of arXiv or OpenAlex. No other text becomes a link, whatever it looks like."""
    for pattern, site in _ADDRESSES:
        if found := pattern.fullmatch(identifier):
            return site + quote(found[1], errors="replace")
    return None
