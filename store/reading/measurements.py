"""Measurements from a separate file."""

from ..errors import InputError
from ..library import Library
from .options import Reading, ReadOptions, Source


def join_measurements(library: Library, source: Source, options: ReadOptions = ReadOptions()) -> Reading:
    """The library with the source's measurements added to its samples."""
    raise InputError("measurements must be in the library's own file")
