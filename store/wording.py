"""The pieces of messages that every layer shares: options, counts, rows and users' text."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

OptionSpelling = Callable[[str, Any], str]
"""Writes an option, given its Python keyword and a value or None."""


def _as_keyword(name: str, value: Any) -> str:
    return f"{name}=" if value is None else f"{name}={value!r}"


_spelling: ContextVar[OptionSpelling] = ContextVar("option spelling", default=_as_keyword)
_lacking: ContextVar[tuple[str, ...]] = ContextVar("options lacking", default=())


def option(name: str, value: Any = None) -> str:
    """An option as the user would give it: `balance='Fe'` in Python, `--balance Fe` on the command line."""
    return _spelling.get()(name, value)


@contextmanager
def spelling_options(spelling: OptionSpelling) -> Iterator[None]:
    """Within the block, messages name options in the terms of one door."""
    token = _spelling.set(spelling)
    try:
        yield
    finally:
        _spelling.reset(token)


def is_offered(name: str) -> bool:
    """Whether the user can give this option, so that a message may advise it."""
    return name not in _lacking.get()


@contextmanager
def lacking_options(*names: str) -> Iterator[None]:
    """Within the block, the door does not take these options."""
    token = _lacking.set(names)
    try:
        yield
    finally:
        _lacking.reset(token)


def printable(text: str) -> str:
    """The text with a space for each character that would break a line or steer a terminal."""
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else " " for letter in text)


def shorten(text: str) -> str:
    """A user's text, fit for one line of a message."""
    start = "".join(letter if letter.isprintable() else " " for letter in text[:60])
    return f"{start}…" if len(text) > 60 else start


def listing(names: Iterable[str], most: int = 12) -> str:
    """Headers in quotes, cut short when they are many."""
    quoted = [f'"{shorten(name)}"' for name in names]
    return ", ".join(quoted[:most]) + (f" and {len(quoted) - most:,} more" if len(quoted) > most else "")


def counted(count: int, thing: str) -> str:
    """`1 sample`, or `1,200 samples`."""
    return f"1 {thing}" if count == 1 else f"{count:,} {thing}s"


def some_rows(rows: Sequence[int] | Any, most: int = 5) -> str:
    """`row 4`, or `7 rows (4, 9, 12, 13, 20, …)`."""
    if len(rows) == 1:
        return f"row {rows[0]}"
    first = ", ".join(map(str, rows[:most]))
    more = ", …" if len(rows) > most else ""
    return f"{len(rows):,} rows ({first}{more})"
