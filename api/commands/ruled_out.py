"""The elements that no pick may hold: those that the user names now or named before, and those a phrase rules out."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from compsieve.api.requests.choosing import CandidateRequest, ScreenRequest, SuggestRequest
from compsieve.api.stores import Stores
from compsieve.indexer.literature.text.absences import read_wish
from compsieve.store.arguments import listed
from compsieve.store.errors import InputError
from compsieve.store.model.constraints import Constraints, named_element, terms
from compsieve.store.model.library import Library
from compsieve.store.model.parameters import Parameters
from compsieve.store.reading.formulas.whole_column import read_formulas
from compsieve.store.wording import option
from compsieve.store.workspace.screens import ScreenRecord
from compsieve.store.workspace.stored import Stored

from .phrase import checked_phrase, last_batch

NO_ELEMENT = "none"
_SELDOM_MEASURED = {"H", "C", "N", "O"}  # these are left out of the mix wherever they occur


@dataclass(frozen=True)
class RuledOut:
    constraints: Constraints
    """Those of the request, with an upper bound of 0 for each of the source's elements that is ruled out."""
    without: tuple[str, ...] = ()
    """The elements that the library's next batch also does without."""
    notes: tuple[str, ...] = ()


def rule_out(stores: Stores, stored: Stored, request: CandidateRequest, given: Constraints) -> RuledOut:
    """Add to the given constraints. What is remembered or read from a phrase yields to a bound or a requirement."""
    names = [name for name in listed(request.without, split=True) if name.strip().lower() != NO_ELEMENT]
    without = tuple(sorted({named_element(name) for name in names}))
    elements = stored.data.elements
    constraints = given.without(set(without) & set(elements))
    is_batch = isinstance(request, SuggestRequest) or (isinstance(request, ScreenRequest) and request.budget)
    if not is_batch:
        return RuledOut(constraints, without)
    if isinstance(stored.data, Library):
        _refuse_exclusion_as_filter(stored.data, request.exclude)

    last = last_batch(stores, stored)
    unconstrained = [element for element in elements if element not in {*given.bounds, *given.require}]
    notes = []
    if last and not request.without:
        without = tuple(last.parameters.without)
        remembered = _among(unconstrained, without)
        if remembered:
            constraints = constraints.without(remembered)
            notes.append(
                f"No pick holds {', '.join(remembered)}, as remembered for {stored.name}: {option('without')} changes "
                f"that, and {option('without', NO_ELEMENT)} drops it."
            )

    phrase = _phrase(request, last)
    unwanted = _among(unconstrained, read_wish(phrase).absent)
    if unwanted:
        constraints = constraints.without(unwanted)
        notes.append(f'No pick holds {", ".join(unwanted)}, which "{phrase}" rules out.')

    if last:
        allowed = [element for element in unconstrained if element not in constraints.absent]
        notes += _allowed_again(last, allowed, without)
        notes += _lapsed_constraints(last.parameters.constraints, constraints, elements)
    return RuledOut(constraints, without, tuple(notes))


def _allowed_again(last: ScreenRecord, allowed: Sequence[str], without: Sequence[str]) -> list[str]:
    """One note on all the `allowed` elements that the last batch did without, with the list that keeps them out."""
    causes = {}
    if last.topic:
        causes[f'the phrase is no longer "{last.topic.phrase}"'] = _among(allowed, read_wish(last.topic.phrase).absent)
    if without:  # otherwise the list was dropped on purpose
        causes[f"{option('without')} replaces the remembered list"] = _among(allowed, last.parameters.without)
    lapsed = _among(allowed, as_asked(last.parameters).constraints.absent)
    causes[f"the last batch's bound of 0 for {', '.join(lapsed)} held for one command"] = lapsed
    released = sorted({element for elements in causes.values() for element in elements})
    if not released:
        return []
    since = ", and ".join(cause for cause, elements in causes.items() if elements)
    restoring = option("without", ",".join(sorted({*without, *released})))
    return [f"Picks may hold {', '.join(released)} again, since {since}. To go on without, give {restoring}."]


def _lapsed_constraints(last: Constraints, now: Constraints, elements: Sequence[str]) -> list[str]:
    """One note on the last batch's constraints that are neither given again nor replaced.

    Bounds of 0 are left to `_allowed_again`.
    """
    possible = set(elements) - now.absent
    bounds = [
        f"{name}={low:g}:{high:g}"
        for name, (low, high) in last.bounds.items()
        if high > 0 and (low, high) != (0, 100) and name not in now.bounds and possible & set(terms(name))
    ]
    required = _among(last.require, possible - set(now.present))
    lapsed = []
    if bounds:
        lapsed.append(option("bounds", bounds))
    if required:
        lapsed.append(option("require", required))
    if last.max_elements is not None and now.max_elements is None:
        lapsed.append(option("max_elements", last.max_elements))
    if not lapsed:
        return []
    again = " and ".join(lapsed)
    return [f"Limits on the composition hold for one command. To keep to the last batch's, give {again} again."]


def predicted_although_ruled_out(
    stores: Stores, stored: Stored, request: CandidateRequest, samples: Library, constraints: Constraints
) -> list[str]:
    """A note if the predicted samples hold an element that a batch with the same request would do without."""
    last = last_batch(stores, stored)
    ruled_out = set(read_wish(_phrase(request, last)).absent)
    if last and not request.without:
        ruled_out |= set(last.parameters.without)
    present = [samples.elements[column] for column in np.flatnonzero(samples.fractions.any(axis=0))]
    held = _among(present, ruled_out - {*constraints.bounds, *constraints.require})
    if not held:
        return []
    return [
        f"Batches do without {', '.join(held)}, but such samples are predicted too. To leave them out, give "
        f"{option('without', ','.join(sorted({*constraints.absent, *held})))}."
    ]


def as_asked(parameters: Parameters) -> Parameters:
    """A batch's parameters, less the bounds that `rule_out` added."""
    ruled_out = {*parameters.without, *read_wish(parameters.phrase or "").absent}
    own = {name: ends for name, ends in parameters.bounds.items() if name not in ruled_out or any(ends)}
    return replace(parameters, bounds=own)


def constraints_now(parameters: Parameters, elements: Sequence[str]) -> Constraints:
    """A batch's constraints, for a library that an edit may since have given an element which the batch rules out."""
    constraints = parameters.constraints
    unconstrained = [element for element in elements if element not in {*constraints.bounds, *constraints.require}]
    ruled_out = {*parameters.without, *read_wish(parameters.phrase or "").absent}
    return constraints.without(_among(unconstrained, ruled_out))


def _phrase(request: CandidateRequest, last: ScreenRecord | None) -> str:
    """The request's phrase, or else that of the last batch unless it is dropped."""
    if request.for_metric is not None:
        return checked_phrase(request.for_metric)
    return last.topic.phrase if last and last.topic and not request.no_phrase else ""


def _among(elements: Sequence[str], wanted: Collection[str]) -> list[str]:
    return sorted(element for element in elements if element in wanted)


def _refuse_exclusion_as_filter(library: Library, exclude: Sequence[str]) -> None:
    """Refuse to take an element out of the few formulas that hold it: the user means to pick none of those."""
    excluded = {name.strip().capitalize() for name in listed(exclude, split=True)} - _SELDOM_MEASURED
    if not excluded or not library.formula_column:
        return
    written = library.columns[library.formula_column]
    formulas = read_formulas(library.name, written)
    holders = {element: np.flatnonzero(formulas.amounts[:, at]) for at, element in enumerate(formulas.elements)}
    rare = sorted(element for element in excluded if 0 < len(holders.get(element, ())) < len(library) / 2)
    if rare:
        example = written[int(holders[rare[0]][0])].as_py()
        raise InputError(
            f'{option("exclude")} would keep "{example}" as a candidate, and read it as if it had no {rare[0]}. '
            f"To pick nothing that holds {', '.join(rare)}, give {option('without', ','.join(rare))} instead. To "
            f"ignore them in the formulas, add the file with {option('exclude')} first, and then name the library"
        )
