"""What an option is. A request is a frozen dataclass whose fields are made with `declare`."""

from collections.abc import Mapping
from dataclasses import Field, dataclass, field, fields
from enum import Enum, StrEnum, auto
from numbers import Real
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from compsieve.store.arguments import listed, whole
from compsieve.store.errors import InputError
from compsieve.store.model.objective import Goal
from compsieve.store.wording import option as spelled


class Kind(Enum):
    """What an option takes. Each door has a table that says how it receives each kind."""

    TEXT = auto()
    FLAG = auto()
    COUNT = auto()
    NUMBER = auto()
    CHOICE = auto()
    CHOICES = auto()
    GOAL = auto()
    GOALS = auto()
    TEXTS = auto()
    """One text or several."""
    NAMES = auto()
    """Likewise, and commas separate them too."""
    LINES = auto()
    """Texts, or the path of a file with one on each line."""
    PAIR = auto()
    PAIRS = auto()
    BOUNDS = auto()
    TAGS = auto()
    VARIABLES = auto()
    """Names of columns, each perhaps with values."""
    PRICES = auto()
    """A file, a table or a mapping."""
    SOURCES = auto()
    """Files, tables or stored libraries."""
    SAMPLES = auto()
    """Rows, ids, formulas, files or tables."""


@dataclass(frozen=True)
class Option:
    kind: Kind
    help: str
    metavar: str | None = None
    choices: type[StrEnum] | tuple[str, ...] = ()
    least: int = 1
    """The lowest count that makes sense."""
    is_required: bool = False
    is_local: bool = False
    """Whether HTTP leaves it out, because it names a file or an address, or sets the size of a large job."""


def declare(kind: Kind, help: str, metavar: str | None = None, *, default: Any = None, **more: Any) -> Any:
    """A request's field. `more` are the further fields of `Option`."""
    return field(default=default, metadata={"option": Option(kind, help, metavar, **more)})


def option_of(declared: Field[Any]) -> Option:
    return declared.metadata["option"]


@dataclass(frozen=True, kw_only=True)
class Request:
    """Takes each value in any form that people give it, and holds it in one. None stands for the default."""

    def __post_init__(self) -> None:
        for declared in fields(self):
            value = getattr(self, declared.name)
            if value is None and option_of(declared).is_required:
                raise InputError(f"{spelled(declared.name)} is required")
            settled = declared.default if value is None else _settled(declared.name, option_of(declared), value)
            object.__setattr__(self, declared.name, settled)

    def given(self, *groups: type["Request"]) -> dict[str, Any]:
        """The options of these groups that differ from their defaults."""
        values = [(declared, getattr(self, declared.name)) for group in groups for declared in fields(group)]
        return {declared.name: value for declared, value in values if value != declared.default}


def _settled(name: str, option: Option, value: Any) -> Any:
    match option.kind:
        case Kind.TEXT:
            return _text(name, value)
        case Kind.FLAG:
            return bool(value)
        case Kind.COUNT:
            return whole(value, name.replace("_", " "))
        case Kind.NUMBER if not isinstance(value, Real):
            raise InputError(f"the {name} must be a number, not {value!r}")
        case Kind.CHOICE:
            return _chosen(name, option, value)
        case Kind.CHOICES:
            return tuple(_chosen(name, option, one) for one in listed(value))
        case Kind.GOAL:
            return Goal(value)
        case Kind.GOALS:
            return tuple(map(Goal, listed(value)))
        case Kind.LINES if isinstance(value, Path):
            return _lines(value)
        case Kind.TEXTS | Kind.LINES | Kind.PAIR:
            return tuple(_text(name, one) for one in listed(value))
        case Kind.NAMES:
            return tuple(listed(value, split=True))
        case Kind.PAIRS:
            return tuple(listed(value))
        case Kind.SOURCES | Kind.SAMPLES:
            return _sources(value)
    return value


def _text(name: str, value: Any) -> str:
    if not isinstance(value, str | PathLike | int):  # a sheet may be given by its number
        raise InputError(f"the {name.replace('_', ' ')} must be one text, not {value!r:.60}")
    return fspath(value) if isinstance(value, PathLike) else str(value)


def _lines(file: Path) -> tuple[str, ...]:
    try:
        return tuple(file.read_text(encoding="utf-8-sig").splitlines())
    except UnicodeDecodeError as error:
        raise InputError(f"{file} is not UTF-8 text with one word or phrase on each line") from error


def _chosen(name: str, option: Option, value: Any) -> str:
    *others, last = choices = list(option.choices)
    if value not in choices:
        raise InputError(f'the {name} must be {", ".join(others)} or {last}, not "{value}"')
    return choices[choices.index(value)]


def _sources(value: Any) -> tuple[Any, ...]:
    """One source or several. A list of dicts is one table."""
    values = listed(value)
    is_table = values and all(isinstance(item, Mapping) for item in values)
    return (values,) if is_table else tuple(values)
