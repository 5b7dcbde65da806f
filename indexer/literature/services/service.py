"""What a literature service is asked, what it answers, and what must be known to talk to it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from compsieve.indexer.literature.records import Record
from compsieve.store.errors import ServiceError

FIRST_PAGE = "*"
EARLIEST_YEAR, LATEST_YEAR = 1800, 2100


@dataclass(frozen=True)
class Search:
    """Papers that mention any of the phrases."""

    phrases: tuple[str, ...]
    """Each in double quotes, and free of anything that a query language could act on."""
    first_year: int | None
    last_year: int | None
    open_access: bool


@dataclass(frozen=True)
class Page:
    records: list[Record]
    matches: int
    """The service's count for the whole search."""
    next: str | None
    """The cursor of the following page."""


@dataclass(frozen=True)
class Key:
    """A secret that goes from the environment into a request header, and nowhere else."""

    variable: str
    header: str
    prefix: str = ""
    required: bool = False


@dataclass(frozen=True)
class Service:
    name: str
    url: str
    pause: float
    """Seconds from one reply to the next request."""
    parameters: Callable[[Search, str], dict[str, str]]
    """The request for the page at a cursor."""
    page: Callable[[bytes, str], Page]
    """Reads the reply for a cursor."""
    complaint: Callable[[bytes], str]
    """Reads the service's own words from a refusal."""
    spent: Callable[[int, Mapping[str, str]], str | None] = lambda status, headers: None
    """From a reply's status and headers: what to tell the user if the allowance is used up."""
    slow_down: tuple[int, ...] = (429,)
    keys: tuple[Key, ...] = ()
    access_advice: str = "try again later"


class BusyError(ServiceError):
    """A failure that may pass, so the request is worth repeating."""

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class RejectedError(ServiceError):
    """The service does not accept the query or the cursor."""
