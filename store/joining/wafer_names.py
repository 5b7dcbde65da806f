"""Which stored library a cell of a wafer column names: `C` and `Wafer C` both name `waferC`."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import PurePath

EARLIER_FORM = "@[0-9a-f]{8}$"  # an earlier form of a library's file is called name@hash

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")

# How closely a label fits a name.
_NOT, _BY_CODE, _IN_FULL = range(3)


@dataclass(frozen=True)
class Named:
    """A library's name, and that of the file which it was read from."""

    name: str
    file: str | None = None
    process: tuple[str, ...] = ()
    """Its process variables, which end its name if it was crossed with them."""

    def closeness(self, label: str, word: str) -> int:
        """How closely a label fits this library's name, or the sheet's in a name such as `lab_C`."""
        in_name = _closeness(label, re.sub(EARLIER_FORM, "", self.name), word)
        return in_name or min(_closeness(label, self._sheet, word), _BY_CODE)

    def has_file(self, label: str, word: str) -> bool:
        return not self._sheet and bool(_closeness(label, self._stem, word))

    def is_made_from(self, label: str, word: str) -> bool:
        """Whether a label fits the file's name or the start of the library's, as `B` does for `waferB_anneal_C`."""
        starts = [self.name[: gap.start()] for gap in re.finditer(r"[\W_]+", self.name)]
        starts = [start for start in starts if not self._sheet or len(start) > len(self._stem)]
        return self.has_file(label, word) or any(_closeness(label, start, word) for start in starts)

    @property
    def _stem(self) -> str:
        return PurePath(self.file or "").stem

    @property
    def _sheet(self) -> str:
        """What follows a workbook's name in the library's, up to any process variables. Otherwise empty."""
        name = re.sub(EARLIER_FORM, "", self.name)
        for variable in reversed(self.process):
            name = name.removesuffix(f"_{variable}")
        is_sheet = PurePath(self.file or "").suffix.lower() in _WORKBOOKS and name.startswith(f"{self._stem}_")
        return name.removeprefix(f"{self._stem}_") if is_sheet else ""


@dataclass(frozen=True)
class WaferNames:
    """The library that rows are joined to, among the others of its workspace."""

    own: Named
    others: Sequence[Named] = ()

    def own_labels(self, labels: Collection[str], word: str) -> list[str]:
        """The labels that name this library, and no other more closely. Failing those, what it was made from."""
        named = [label for label in labels if self._names_own(label, word)]
        return named or [label for label in labels if self.own.is_made_from(label, word)]

    def other_libraries(self, labels: Collection[str], word: str) -> list[str]:
        """The other libraries that these labels name."""
        by_name = [one.name for one in self.others if any(one.closeness(label, word) for label in labels)]
        return by_name or [one.name for one in self.others if any(one.has_file(label, word) for label in labels)]

    def _names_own(self, label: str, word: str) -> bool:
        closeness = self.own.closeness(label, word)
        return closeness != _NOT and all(other.closeness(label, word) <= closeness for other in self.others)


def wafer_code(label: str, word: str) -> tuple[str, ...]:
    """A label without the column's `word` in front, alike for `Wafer 03`, `wafer_3` and `3`."""
    return _parts(re.sub(rf"(?i)^{_words(word)}", "", label)) or _parts(label)


def _closeness(label: str, name: str, word: str) -> int:
    if not _parts(label):
        return _IN_FULL if label == name else _NOT
    if _parts(label) == _parts(name):
        return _IN_FULL
    code = re.sub(rf"(?i)^(?:.*[\W_])?{_words(word)}", "", name)
    return _BY_CODE if wafer_code(label, word) == _parts(code) else _NOT


def _words(word: str) -> str:
    """The pattern of what a column's cells are. A library may be a wafer or a plate, but a plate is no wafer."""
    return "(?:wafer|plate|library)" if word == "library" else word


def _parts(text: str) -> tuple[str, ...]:
    """A text's letters and numbers, without letter case, leading zeros, a final `.0` and what stands between words."""
    plain = re.sub(r"^(\d+)\.0*$", r"\1", text.casefold())
    runs = (re.sub(r"[\W_]", "", run) for run in re.findall(r"\d+|\D+", plain))
    return tuple(run.lstrip("0") or "0" for run in runs if run)
