"""Matching rows to samples by their ids: which columns to compare, and ids that several wafers share."""

import re

import numpy as np

from compsieve.store.model.composition import Ints
from compsieve.store.model.library import Library
from compsieve.store.reading.arrays import filled, first_cells
from compsieve.store.reading.cells import is_word
from compsieve.store.reading.columns.headers import is_id
from compsieve.store.reading.columns.roles import Roles
from compsieve.store.reading.options import ReadOptions
from compsieve.store.reading.table import Table

from .compositions import SAME_COMPOSITION, row_fractions
from .ids import match_ids, off_by_one, prefixed
from .matches import NONE, SEVERAL, Match
from .process import setting_columns, setting_headers
from .wafers import own_wafers, wafer_headers

_UNNAMED = re.compile(r"column1|unnamed\d+|row|indexlevel\d+")


def by_id(library: Library, table: Table, roles: Roles, asked: bool) -> list[Match]:
    """A match for each pair of id columns. Names outrank a count such as `index`, which each file may keep apart."""
    found = [
        Match(_on_own_wafer(library, table, roles, ours, theirs), f'"{theirs}"', theirs)
        for ours, theirs in _id_pairs(library, roles, asked)
    ]
    by_name = [match for match in found if match.count() and (is_id(match.option) or _has_words(roles, match.option))]
    found = by_name or found
    wafers = wafer_headers(list(roles.columns)).values()  # a wafer's name is a sample's only where there is no other
    found = [match for match in found if match.option not in wafers] or found
    if asked and found:
        return [max(found, key=lambda match: (match.option == "id", match.count()))]
    return found


def shared_ids(library: Library, roles: Roles) -> list[tuple[str, str]]:
    """The library's and the table's headers of the id columns that have one name, or else differ in case or marks."""

    def plain(header: str) -> str:
        return re.sub(r"[\W_]", "", header).casefold()

    named = [header for header in roles.ids if not _UNNAMED.fullmatch(plain(header))]
    pairs = [(ours, theirs) for theirs in named for ours in library.columns if plain(ours) == plain(theirs)]
    return [(ours, theirs) for ours, theirs in pairs if ours == theirs or theirs not in library.columns]


def drop_leftover_index(library: Library, table: Table, options: ReadOptions) -> None:
    """Take a DataFrame's leftover index out of the table, unless it is asked for or the compositions confirm it.

    Such numbers name the library's samples only if both frames were cut from the same one, which they do not show.
    """
    header = table.leftover_index
    if header is None or header not in table.columns:
        return
    is_kept = table.find(options.join) == header if options.join else _is_confirmed(library, table, header, options)
    if not is_kept:
        del table.columns[header]


def _is_confirmed(library: Library, table: Table, header: str, options: ReadOptions) -> bool:
    """Whether a column finds samples, and each has the composition of its row."""
    fractions = row_fractions(library, table, options) if header in library.columns else None
    if fractions is None:
        return False
    samples = match_ids(library.columns[header], table.columns[header])
    is_found = samples >= 0
    differences = np.abs(fractions[is_found] - library.fractions[samples[is_found]])
    return bool(is_found.any() and (differences <= SAME_COMPOSITION).all())


def _id_pairs(library: Library, roles: Roles, asked: bool) -> list[tuple[str, str]]:
    """The library's and the table's headers of the id columns that may be about the same thing."""
    pairs = shared_ids(library, roles)
    if not asked:
        pairs = [
            (ours, theirs) for ours, theirs in pairs if not off_by_one(library.columns[ours], roles.columns[theirs])
        ]
    if not library.id_column:
        return pairs
    paired = {theirs for _, theirs in pairs}
    last_resort = roles.ids[:1] if asked and not pairs else ()
    others = [header for header in roles.ids if header not in paired]
    naming_samples = [header for header in others if _has_words(roles, header) or header in last_resort]
    return pairs + [(library.id_column, theirs) for theirs in naming_samples]


def _has_words(roles: Roles, header: str) -> bool:
    return any(map(is_word, first_cells(roles.columns[header])))


def _on_own_wafer(library: Library, table: Table, roles: Roles, ours: str, theirs: str) -> Ints:
    """Match two columns. In a library of several wafers, which may share their ids, the wafer is part of the id.

    So are the process variables, for an id that several samples have.
    """
    our_ids = library.columns[ours]
    their_ids = roles.columns[theirs]
    samples = match_ids(our_ids, their_ids)

    our_wafers = own_wafers(library)
    their_headers = wafer_headers(list(roles.columns))
    for word in our_wafers.keys() & their_headers.keys():
        own = our_wafers[word]
        named = roles.columns[their_headers[word]]
        has_several = len(own.unique().drop_null()) > 1
        if has_several and their_headers[word] != theirs and (match_ids(own, named) != NONE).any():
            by_wafer = match_ids(prefixed(own, our_ids), prefixed(named, their_ids))
            samples = np.where(filled(named), by_wafer, samples)

    if (samples == SEVERAL).any() and setting_headers(library, table):
        own, named = setting_columns(library, table)
        by_setting = match_ids(prefixed(own, our_ids), prefixed(named, their_ids))
        samples = np.where(samples == SEVERAL, by_setting, samples)
    return samples
