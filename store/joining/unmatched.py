"""Why rows found no sample, and what to do about it."""

import numpy as np

from compsieve.store.errors import InputError
from compsieve.store.model.composition import Mask
from compsieve.store.model.library import Library
from compsieve.store.model.variables import as_settings
from compsieve.store.reading.columns.process import describe_process
from compsieve.store.reading.table import Table
from compsieve.store.wording import listing, option, some_rows

from .matches import ELSEWHERE, NONE, OTHER_SETTING, SEVERAL, Match
from .process import how_to_add_settings, row_settings, setting_headers, spelled_settings


def warn_of_unmatched(library: Library, table: Table, match: Match) -> None:
    """Warn of the rows that found no sample, and refuse a table of only such."""
    reasons = {
        NONE: f'matched no sample of "{library.name}" by {match.key}',
        SEVERAL: f'matched more than one sample of "{library.name}" by {match.key}',
        ELSEWHERE: f'named another wafer or library than "{library.name}"',
    }
    unstated = [name for name in library.process if name not in setting_headers(library, table)]
    if unstated:
        reasons[SEVERAL] += f", whose samples also differ in {', '.join(unstated)}: add that to this file"
    if match.option == "composition":
        reasons[NONE] += f": add such compositions to the library's file, or give this file as {option('learn_from')}"
    for code, reason in reasons.items():
        rows = table.rows[match.samples == code]
        if len(rows):
            table.warn(f"{some_rows(rows)} {reason}")

    other_settings = _describe_other_settings(library, table, match.samples == OTHER_SETTING)
    if match.count():
        for sentence in other_settings:
            table.warn(sentence)
        return
    hint = f"{option('join')} chooses another key, or order"
    if other_settings:
        hint = ". ".join(other_settings)
    elif match.option == "position" and (match.samples == NONE).mean() > 0.5:
        hint = f"Most rows lie off the samples: check the origin of x and y, or set {option('tolerance')}. {hint}"
    raise InputError(f"{table.label}: no row could be joined. {hint}")


def _describe_other_settings(library: Library, table: Table, which: Mask) -> list[str]:
    """A sentence for each cause of these rows' settings being none of their samples'."""
    if not which.any():
        return []
    sentences = []
    unexplained = which.copy()
    headers = setting_headers(library, table)
    for name, header in headers.items():
        theirs = row_settings(library, table, name, header)
        is_unknown = which & ~np.isin(theirs, as_settings(library.columns[name]))
        unexplained &= ~is_unknown
        if (is_empty := is_unknown & (theirs == "")).any():
            sentences.append(f"{header} is empty in {some_rows(table.rows[is_empty])}: fill it in")
        if (is_new := is_unknown & (theirs != "")).any():
            values = spelled_settings(table, header, theirs, is_new)
            sentences.append(
                f'{header} is {listing(values, 4)} in {some_rows(table.rows[is_new])}, but "{library.name}" has only '
                f"{describe_process(library, [name])}. {how_to_add_settings(library, name, values)}"
            )
    if unexplained.any():
        sentences.append(
            f'"{library.name}" has the samples of {some_rows(table.rows[unexplained])} only with another '
            f"{' or '.join(headers.values())}. Correct the cells, or first give the library's file such rows"
        )
    return sentences
