"""arXiv's Atom API: https://info.arxiv.org/help/api/user-manual.html"""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from xml.etree import ElementTree

from compsieve.indexer.literature.records import Record, record_from
from compsieve.store.errors import InputError

from .service import FIRST_PAGE, LATEST_YEAR, BusyError, Page, RejectedError, Search, Service

_PAGE_SIZE = 1000  # 2,000 are allowed, but such pages often come short or late
_DEEPEST_OFFSET = 9000  # a query ends at 30,000 results, and deep pages fail well before
_ATOM = "{http://www.w3.org/2005/Atom}"


@dataclass(frozen=True)
class Feed:
    records: list[Record]
    matches: int
    last_submitted: str


class ErrorEntry(InputError):
    """arXiv reports an error as a feed with one entry, which looks like a paper."""


def read_feed(xml: str | bytes) -> Feed:
    """The papers in one reply."""
    try:
        feed = ElementTree.fromstring(xml)
    except ElementTree.ParseError as error:
        raise InputError(f"the XML is broken ({error}): save it again") from None
    if feed.tag != f"{_ATOM}feed":
        raise InputError("this XML is not an arXiv Atom feed: export the papers as RIS or CSV")
    entries = [
        {field.tag.rpartition("}")[2]: "".join(field.itertext()).strip() for field in entry}
        for entry in feed.iterfind(f"{_ATOM}entry")
    ]
    for entry in entries:
        if "/api/errors" in entry.get("id", ""):
            raise ErrorEntry(f"arXiv sent an error in place of papers: {entry.get('summary')}")
        entry["id"] = re.sub(r".*/abs/(.+?)(v\d+)?$", r"arXiv:\1", entry.get("id", ""))
    total = feed.findtext("{*}totalResults", "").strip()
    return Feed(
        [record_from(entry) for entry in entries],
        int(total) if total.isdecimal() else len(entries),
        entries[-1].get("published", "") if entries else "",
    )


def _position(cursor: str) -> tuple[int, str]:
    """A cursor is "OFFSET/MINUTE": an offset among the papers submitted up to that minute, newest first."""
    offset, _, until = cursor.partition("/")
    return (0, "") if cursor == FIRST_PAGE else (int(offset), until)


def _parameters(search: Search, cursor: str) -> dict[str, str]:
    offset, until = _position(cursor)
    query = "(" + " OR ".join(f"ti:{phrase} OR abs:{phrase}" for phrase in search.phrases) + ")"
    if until or search.first_year or search.last_year:
        until = until or f"{search.last_year or LATEST_YEAR}12312359"
        query += f" AND submittedDate:[{search.first_year or 1900}01010000 TO {until}]"
    return {
        "search_query": query,
        "start": str(offset),
        "max_results": str(_PAGE_SIZE),
        "sortBy": "submittedDate",
        "sortOrder": "descending",
    }


def _page(body: bytes, cursor: str) -> Page:
    try:
        feed = read_feed(body)
    except ErrorEntry as error:
        raise RejectedError(str(error)) from None
    offset, until = _position(cursor)
    # A spurious empty page may also claim that nothing matches, although earlier pages did.
    if not feed.records and (offset < feed.matches or (cursor != FIRST_PAGE and not feed.matches)):
        raise BusyError("arXiv sent an empty page before the end of the results")
    offset += len(feed.records)
    if offset >= feed.matches:
        return Page(feed.records, feed.matches, None)
    if offset >= _DEEPEST_OFFSET:
        # Go on as a new query that ends where this page did, with a minute's overlap.
        end = datetime.fromisoformat(feed.last_submitted) + timedelta(minutes=1)
        return Page(feed.records, feed.matches, f"0/{end:%Y%m%d%H%M}")
    return Page(feed.records, feed.matches, f"{offset}/{until}")


def _complaint(body: bytes) -> str:
    return ElementTree.fromstring(body).findtext(f"{_ATOM}entry/{_ATOM}summary", "")


SERVICE = Service(
    name="arXiv",
    url="https://export.arxiv.org/api/query",
    pause=3.0,
    parameters=_parameters,
    page=_page,
    complaint=_complaint,
    slow_down=(406, 429),  # the manual names neither, but arXiv throttles with both
)
