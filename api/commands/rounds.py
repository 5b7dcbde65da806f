"""Which of a library's batches are rounds of its campaign.

People try several sizes and phrases, before they measure and while a batch is in the lab. Such a try shares picks with
the batch that is really made, and those stay that batch's.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from compsieve.store.joining.matches import NONE
from compsieve.store.model.composition import Ints, Mask
from compsieve.store.model.library import Library
from compsieve.store.model.measurements import Status
from compsieve.store.workspace.screens import ScreenRecord

_NO_ROWS = np.empty(0, np.int64)


@dataclass(frozen=True, eq=False)
class Batch:
    record: ScreenRecord
    picks: Ints
    """Each pick's row as the library is now, in the batch's order. NONE for a sample that was edited away."""
    pending: Ints
    """The rows that it was told to wait for."""

    @property
    def rows(self) -> Ints:
        return self.picks[self.picks != NONE]


@dataclass(frozen=True, eq=False)
class Round(Batch):
    number: int
    waiting: Ints
    """The rows that have no reading yet."""
    borrowed: Ints
    """The rows that were measured for an earlier round, which was in the lab when this one was chosen."""


def rounds_among(batches: Sequence[Batch], measured: Ints, library: Library | None, came_complete: bool) -> list[Round]:
    """The batches, oldest first, less the tries. The latest one counts for as long as it may still be made.

    `measured` are the library's rows with a reading. If it `came_complete`, no batch can have brought them.
    """
    rounds: list[Round] = []
    in_earlier = _NO_ROWS
    for batch, claimed in _claims(batches, _NO_ROWS if came_complete else measured):
        waiting = np.setdiff1d(batch.rows, measured)
        only_shares = np.isin(claimed, in_earlier).all()
        only_in_earlier = np.intersect1d(np.setdiff1d(in_earlier, batch.rows), measured)
        is_try = only_shares and _any_came_later(library, only_in_earlier, batch.record.created)
        may_be_made = batch is batches[-1] and len(waiting) > 0
        is_abandoned = only_shares and len(waiting) > 0
        if may_be_made or not (is_try or is_abandoned):
            borrowed = claimed if is_try else _NO_ROWS
            rounds.append(Round(batch.record, batch.picks, batch.pending, len(rounds) + 1, waiting, borrowed))
            in_earlier = np.union1d(in_earlier, batch.rows)
    return rounds


def _claims(batches: Sequence[Batch], measured: Ints) -> list[tuple[Batch, Ints]]:
    """Each batch with its measured or awaited rows that no later one has. Only the latest may have none."""
    claims = []
    unclaimed = measured
    for batch in reversed(batches):
        claimed = np.intersect1d(unclaimed, batch.rows)
        if len(claimed) or batch is batches[-1]:
            claims.append((batch, claimed))
            unclaimed = np.union1d(np.setdiff1d(unclaimed, batch.rows), batch.pending)
    return claims[::-1]


def _any_came_later(library: Library | None, measured: Ints, time: str) -> bool:
    """Whether any of these measured rows got its first reading after this time."""
    if library is None or not len(measured):
        return False
    return not np.isin(measured, library.rows[measured_by(library, time)]).all()


def round_numbers(rounds: Sequence[Round], library: Library) -> Ints:
    """For each of the library's samples, its round, or 0 for none.

    A pick that was skipped and then picked again belongs to the last round that was chosen before it was measured.
    """
    numbers = np.zeros(len(library), np.int64)
    for one in rounds:
        is_open = (numbers == 0) | ~measured_by(library, one.record.created)
        numbers[np.isin(library.rows, np.setdiff1d(one.rows, one.borrowed)) & is_open] = one.number
    return numbers


def measured_by(library: Library, time: str) -> Mask:
    """The samples with a reading that was entered before this time and still counts, if only as corrected."""
    ledger = library.measurements
    if ledger is None:
        return np.zeros(len(library), np.bool_)
    entries = ledger.entries
    first_entries = entries.readings[ledger.statuses == Status.CURRENT]
    is_earlier = ledger.steps_where(lambda step: step.time < time)[entries.steps[first_entries]]
    return np.isin(library.serial_numbers, entries.samples[first_entries[is_earlier]])
