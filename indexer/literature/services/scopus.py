"""Elsevier's Scopus Search API: https://dev.elsevier.com/documentation/ScopusSearchAPI.wadl"""

import json
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from compsieve.indexer.literature.records import Record, record_from

from .service import Key, Page, Search, Service


def read_entries(results: Mapping[str, Any]) -> list[Record]:
    """The papers in one reply. An empty result comes as a single entry that holds an error."""
    return [record_from(entry) for entry in results.get("entry", []) if "error" not in entry]


def _parameters(search: Search, cursor: str) -> dict[str, str]:
    terms = [f"TITLE-ABS-KEY({' OR '.join(search.phrases)})", "LANGUAGE(english)"]
    if search.first_year:
        terms.append(f"PUBYEAR > {search.first_year - 1}")
    if search.last_year:
        terms.append(f"PUBYEAR < {search.last_year + 1}")
    if search.open_access:
        terms.append("OPENACCESS(1)")
    # Only the COMPLETE view has abstracts, and it gives at most 25 papers a page.
    return {
        "query": " AND ".join(terms),
        "view": "COMPLETE",
        "count": "25",
        "cursor": cursor,
        "httpAccept": "application/json",
    }


def _page(body: bytes, cursor: str) -> Page:
    results = json.loads(body)["search-results"]
    records = read_entries(results)
    following = results.get("cursor", {}).get("@next") if records else None
    return Page(records, int(results["opensearch:totalResults"]), following)


def _complaint(body: bytes) -> str:
    reply = json.loads(body)
    if "error-response" in reply:
        return reply["error-response"]["error-message"]
    return reply["service-error"]["status"]["statusText"]


def _spent(status: int, headers: Mapping[str, str]) -> str | None:
    if status != 429 or "QUOTA_EXCEEDED" not in headers.get("X-ELS-Status", ""):
        return None
    reset = headers.get("X-RateLimit-Reset", "")
    in_epoch_seconds = reset.isdecimal() and len(reset) == 10
    until = f" until {datetime.fromtimestamp(int(reset), UTC):%Y-%m-%d %H:%M} UTC" if in_epoch_seconds else ""
    return f"this key's weekly Scopus quota is spent{until}"


SERVICE = Service(
    name="Scopus",
    url="https://api.elsevier.com/content/search/scopus",
    pause=0.2,
    parameters=_parameters,
    page=_page,
    complaint=_complaint,
    spent=_spent,
    keys=(Key("SCOPUS_API_KEY", "X-ELS-APIKey", required=True), Key("SCOPUS_INST_TOKEN", "X-ELS-Insttoken")),
    access_advice="set SCOPUS_API_KEY to a key from https://dev.elsevier.com, and either work from a subscribing "
    "institution's network or set SCOPUS_INST_TOKEN",
)
