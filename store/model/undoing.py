"""Taking joins back and bringing them back, and reuniting two ledgers that grew apart."""

from dataclasses import replace

import numpy as np

from .measurements import Entries, Measurements, Step, StepKind


def undone(ledger: Measurements) -> Measurements | None:
    """The ledger with the last command that joined measurements taken back. None if none is left."""
    standing = [step for step in ledger.steps if step.kind == StepKind.JOINED and step.id not in ledger.undone]
    targets = []
    for step in reversed(standing):
        targets.append(step.id)
        if not step.continues:
            break
    return ledger.extended(Step(StepKind.UNDO, targets=tuple(targets))) if targets else None


def redone(ledger: Measurements) -> Measurements | None:
    """The ledger with the last undo reversed. None if there is none, or if measurements were joined after it."""
    for step in reversed(ledger.steps):
        if step.kind == StepKind.JOINED:
            break
        if step.kind == StepKind.UNDO and ledger.undone.issuperset(step.targets):
            return ledger.extended(Step(StepKind.REDO, targets=step.targets))
    return None


def reunited(ledger: Measurements, branch: Measurements) -> Measurements:
    """The ledger with the steps that only a branch of it has. A file that was joined to both counts once."""
    branch_ids = {step.id for step in branch.steps}
    numbers = np.empty(len(branch.entries), np.int64)  # what each of the branch's entries is numbered in the ledger
    for index, step in enumerate(branch.steps):
        own = np.flatnonzero(branch.entries.steps == index)
        entries = branch.entries.take(own)
        place = _place_of(ledger, step, entries, branch_ids)
        if place is None:
            numbers[own] = len(ledger.entries) + np.arange(len(own))
            ledger = ledger.extended(step, [replace(entries, readings=numbers[entries.readings])], branch.units)
        else:
            numbers[own] = np.flatnonzero(ledger.entries.steps == place)
    return ledger


def _place_of(ledger: Measurements, step: Step, entries: Entries, branch_ids: set[str]) -> int | None:
    """Where the ledger has this step, or a step of its own with the same file and the same entries."""
    for index, other in enumerate(ledger.steps):
        if other.id == step.id:
            return index
        if other.id not in branch_ids and other.kind == step.kind == StepKind.JOINED and other.file == step.file:
            theirs = ledger.entries.take(ledger.entries.steps == index)
            same_cells = all(
                np.array_equal(getattr(theirs, name), getattr(entries, name))
                for name in ("samples", "metrics", "actions", "conditions", "notes")
            )
            if same_cells and np.array_equal(theirs.values, entries.values, equal_nan=True):
                return index
    return None
