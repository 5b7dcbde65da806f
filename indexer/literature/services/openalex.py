"""OpenAlex's works API: https://developers.openalex.org"""

import json
from collections.abc import Mapping
from typing import Any

from compsieve.indexer.literature.records import Record, record_from

from .service import Key, Page, Search, Service

_KEY_ADVICE = "set OPENALEX_API_KEY to a free key from https://openalex.org/settings/api"


def read_work(work: Mapping[str, Any]) -> Record:
    """A paper whose abstract may come as OpenAlex gives it: each word with its positions."""
    if index := work.get("abstract_inverted_index"):
        placed = sorted((int(position), word) for word, positions in index.items() for position in positions)
        work = {**work, "abstract": [word for _, word in placed]}
    return record_from(work)


def _parameters(search: Search, cursor: str) -> dict[str, str]:
    filters = ["has_abstract:true", "language:en"]
    if search.first_year:
        filters.append(f"from_publication_date:{search.first_year}-01-01")
    if search.last_year:
        filters.append(f"to_publication_date:{search.last_year}-12-31")
    if search.open_access:
        filters.append("is_oa:true")
    return {
        "search.title_and_abstract": " OR ".join(search.phrases),
        "filter": ",".join(filters),
        "select": "id,doi,title,publication_year,abstract_inverted_index",
        "per_page": "100",
        "cursor": cursor,
    }


def _page(body: bytes, cursor: str) -> Page:
    reply = json.loads(body)
    records = [read_work(work) for work in reply["results"]]
    return Page(records, int(reply["meta"]["count"]), reply["meta"].get("next_cursor") if records else None)


def _complaint(body: bytes) -> str:
    reply = json.loads(body)
    return reply.get("message") or reply["error"]


def _spent(status: int, headers: Mapping[str, str]) -> str | None:
    # A burst of requests can draw a 429 too, but then the wait is a matter of seconds.
    wait = headers.get("Retry-After", "")
    if status != 429 or (wait.isdecimal() and int(wait) <= 60):
        return None
    return f"OpenAlex's daily budget is spent until midnight UTC (if you have no key, {_KEY_ADVICE})"


SERVICE = Service(
    name="OpenAlex",
    url="https://api.openalex.org/works",
    pause=0.2,
    parameters=_parameters,
    page=_page,
    complaint=_complaint,
    spent=_spent,
    slow_down=(403, 429),
    keys=(Key("OPENALEX_API_KEY", "Authorization", prefix="Bearer "),),
    access_advice=_KEY_ADVICE,
)
