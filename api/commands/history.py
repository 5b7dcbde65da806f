"""What has happened to a library: its screens and the steps of its ledger, in the order of time."""

from dataclasses import dataclass

import numpy as np

from compsieve.api.stores import Stores
from compsieve.store.model.derived import ledger_of
from compsieve.store.model.library import Library
from compsieve.store.model.measurements import Action, Entries, Step, StepKind
from compsieve.store.model.method import Method
from compsieve.store.model.readings import Kind
from compsieve.store.wording import counted, listing
from compsieve.store.workspace.libraries import LibraryRecord, library_records
from compsieve.store.workspace.screens import ScreenRecord, Screens

from .campaign import Campaign

_VERBS = {
    Action.MEASURED: "Added",
    Action.CORRECTED: "Corrected",
    Action.WITHDRAWN: "Took back",
    Action.COPIED: "Restated",
    Action.CLEARED: "Cleared",
}


@dataclass(frozen=True)
class Event:
    time: str
    """In ISO 8601."""
    summary: str
    screen: str | None = None
    is_undone: bool = False


def history(stores: Stores, library: str) -> list[Event]:
    """A stored library's events, the newest first, with the batches from before its file was edited."""
    campaign = Campaign(stores, library)
    stored = campaign.stored
    records = library_records(stores.files)
    keys = [stored.key, *campaign.earlier_forms]
    forms = sorted((records[key] for key in keys), key=lambda form: form.created)
    created = records[stored.key].created
    events = [Event(form.created, _of_form(form, is_first=form is forms[0])) for form in forms]
    events += [Event(one.created, _of_screen(one), one.id) for one in Screens(stores.files).all(keys)]
    if isinstance(stored.data, Library):
        ledger = ledger_of(stored.data)
        for number, step in enumerate(ledger.steps):
            entries = ledger.entries.take(ledger.entries.steps == number)
            if summary := _of_step(step, entries):
                events.append(Event(step.time or created, summary, is_undone=step.id in ledger.undone))
    return sorted(events, key=lambda event: event.time)[::-1]


def _of_form(form: LibraryRecord, is_first: bool) -> str:
    source = f" from {form.source}" if form.source else ""
    return f"Stored {'' if is_first else 'a new version with '}{counted(form.samples, 'sample')}{source}."


def _of_screen(screen: ScreenRecord) -> str:
    samples = counted(screen.selected, "sample")
    if screen.method is Method.FRONTS:
        return f"Kept the {samples} on the fronts of {' and '.join(screen.concepts)}."
    purpose = f' for "{screen.parameters.phrase}"' if screen.parameters.phrase else ""
    if screen.method is Method.BUDGET:
        return f"Chose a first batch of {samples}{purpose}."
    return f"Suggested {samples}{purpose}, from {counted(screen.parameters.measured, 'value')}."


def _of_step(step: Step, entries: Entries) -> str:
    if step.kind is StepKind.UNDO:
        return "Undid the last change of measurements."
    if step.kind is StepKind.REDO:
        return "Redid that change."
    entries = entries.take(entries.kinds != Kind.NOTE)
    if not len(entries):
        return "" if step.kind is StepKind.TYPED else f"Added notes from {step.file or 'a table'}."
    counts = np.bincount(entries.actions, minlength=len(Action)).tolist()
    changes = [f"{verb} {counted(counts[action], 'reading')}" for action, verb in _VERBS.items() if counts[action]]
    source = f" from {step.file}" if step.file else ""
    return f"{', '.join(changes).capitalize()} of {listing(dict.fromkeys(entries.metrics), 3)}{source}."
