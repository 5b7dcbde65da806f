"""One grammar for the formulas that chemists write. A formula is read only if it has one sensible reading."""

from .formula import Formula, parse_formula, read_formula
from .tokens import Note, UnreadableError

__all__ = ["Formula", "Note", "UnreadableError", "parse_formula", "read_formula"]
