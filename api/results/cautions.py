"""The reasons for caution about a screen. Each is a value that can be told from the others, and words itself."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import compress

from compsieve.store.model.method import Method
from compsieve.store.wording import counted, option
from compsieve.store.workspace.screens import ScreenRecord

from .literature import topic_cautions
from .selection import Selection

_TINY_FRONT = 3
_HUGE_FRONT = 0.9


class Caution:
    """`str` gives its sentence."""


@dataclass(frozen=True)
class Outdated(Caution):
    def __str__(self) -> str:
        return (
            "Measurements have been added or corrected since this batch was suggested: run `compsieve suggest` again."
        )


@dataclass(frozen=True)
class RareElements(Caution):
    model: str
    mentions: Mapping[str, int]

    def __str__(self) -> str:
        rare = ", ".join(f"{element} ({count} mentions)" for element, count in self.mentions.items())
        return f"The corpus of {self.model} says too little about {rare} to trust what rests on them."


@dataclass(frozen=True)
class PoorCorpus(Caution):
    """The corpus says too little about the phrase, or about anything else."""

    advice: str

    def __str__(self) -> str:
        return self.advice


@dataclass(frozen=True)
class HugeFronts(Caution):
    selected: int
    candidates: int

    def __str__(self) -> str:
        return (
            f"The fronts hold {self.selected:,} of {self.candidates:,} samples, so they narrow the choice little or "
            f"not at all; {option('budget')} chooses a set number."
        )


@dataclass(frozen=True)
class TinyFronts(Caution):
    selected: int

    def __str__(self) -> str:
        return (
            f"The fronts hold only {counted(self.selected, 'sample')}, too few to rely on; "
            f"{option('budget')} chooses a set number."
        )


def cautions(record: ScreenRecord, selection: Selection, rare_elements: Mapping[str, int]) -> list[Caution]:
    """`rare_elements` holds the mentions of each element that the model's corpus has too few of."""
    found: list[Caution] = []
    selected = len(selection.picks)
    if record.topic:
        found += map(PoorCorpus, topic_cautions(record.topic))
    rare = {element: rare_elements[element] for element in _at_stake(record, selection) if element in rare_elements}
    # A first batch owes nothing to the model, except through the papers that it was trained on.
    if rare and (record.method is not Method.BUDGET or record.parameters.literature == record.embedding.model):
        found.append(RareElements(record.embedding.model, rare))
    if record.method is Method.FRONTS and selected >= _HUGE_FRONT * selection.candidates:
        found.append(HugeFronts(selected, selection.candidates))
    elif record.method is Method.FRONTS and selected <= _TINY_FRONT:
        found.append(TinyFronts(selected))
    return found


def _at_stake(record: ScreenRecord, selection: Selection) -> list[str]:
    """The elements of a batch's picks. On the fronts, any candidate's place can decide another's."""
    samples = selection.samples
    if record.method is Method.FRONTS:
        return list(samples.elements)
    return list(compress(samples.elements, samples.fractions[selection.positions].sum(axis=0)))
