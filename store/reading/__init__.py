"""The one reader of users' files, for the command line, Python and HTTP uploads."""

from .compositions import read_compositions
from .formulas import parse_formula
from .options import Reading, ReadOptions, Source, Upload
from .samples import read_library

__all__ = ["ReadOptions", "Reading", "Source", "Upload", "parse_formula", "read_compositions", "read_library"]
