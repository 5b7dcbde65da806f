"""`similar`: what has been measured near a composition, and which words the model puts near it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
import pyarrow as pa

from compsieve.api.notes import tell
from compsieve.api.results.tables import distinct_names, render
from compsieve.indexer.prompts import PromptKeywords, PromptOptions
from compsieve.indexer.registry import DEFAULT_MODEL
from compsieve.query.descriptors.vocabulary import WordFilter, word_vectors
from compsieve.query.neighbours import difference, highest
from compsieve.query.scoring import CONCEPTS, Method, composition_vectors, cosines_to
from compsieve.query.selection import stored_rows
from compsieve.query.similarity import cosines
from compsieve.store.arguments import listed
from compsieve.store.errors import InputError, LimitError
from compsieve.store.model import composition
from compsieve.store.model.composition import Vectors
from compsieve.store.model.constraints import element_symbol
from compsieve.store.model.library import Library
from compsieve.store.reading import parse_formula

from .descriptors import vocabulary

if TYPE_CHECKING:
    import pandas as pd

    from compsieve.api.workspace import Workspace

MAX_TOP = 10_000


@dataclass(frozen=True)
class Neighbour:
    library: str
    row: int
    formula: str
    similarity: float
    difference_pct: float
    """The at.% of atoms in which it differs from the composition asked about."""
    composition: dict[str, float]
    measurements: dict[str, float]


@dataclass(frozen=True, repr=False)
class Similar:
    formula: str
    composition: dict[str, float]
    model: str
    fingerprint: str
    mode: str
    encoded: int
    """How many texts this call sent to a model."""
    samples: list[Neighbour]
    words: dict[str, float]
    """With their similarities. Both samples and words come nearest first."""
    notes: list[str]

    @property
    def summary(self) -> str:
        none = "" if self.samples else "No stored library has samples to compare with. "
        return (none + (f"Nearest words: {', '.join(self.words)}." if self.words else "")).strip()

    def to_json(self) -> dict[str, Any]:
        """Plain data, as `--format json` prints it and HTTP returns it."""
        return asdict(self) | {"words": [{"word": word, "similarity": score} for word, score in self.words.items()]}

    def to_arrow(self) -> pa.Table:
        named = ["library", "row", "formula", "similarity", "difference_pct"]
        metrics = list(dict.fromkeys(metric for sample in self.samples for metric in sample.measurements))
        columns = [[getattr(sample, name) for sample in self.samples] for name in named]
        columns += [[sample.measurements.get(metric) for sample in self.samples] for metric in metrics]
        return pa.table(columns, names=distinct_names(named + metrics))

    def to_frame(self) -> "pd.DataFrame":
        """The nearest samples with their measurements."""
        return self.to_arrow().to_pandas()

    def __repr__(self) -> str:
        return f"{render(self.to_arrow(), most=40)}\n\n{self.summary}"


def similar(
    workspace: "Workspace",
    formula: str,
    *,
    model: str = DEFAULT_MODEL,
    mode: str = "elements",
    top: int = 10,
    words: int = 10,
    libraries: Sequence[str] | str | None = None,
    exclude: Sequence[str] | None = None,
    **prompt: Unpack[PromptKeywords],
) -> Similar:
    """The `top` stored samples and the `words` words that are nearest to a formula, by cosine.

    `libraries` defaults to all but the grids, whose unmeasured compositions would crowd out the real samples.
    """
    if top < 1 or words < 0:
        raise InputError("--top must be at least 1, and --words at least 0")
    if max(top, words) > MAX_TOP:
        raise LimitError(f"at most {MAX_TOP:,} samples and words can be listed; SQL has all of them")
    asked = _as_library(formula, listed(exclude, split=True))
    method = Method(workspace.catalogue.resolve(model, mode), mode, CONCEPTS, PromptOptions.parse(**prompt))
    target, wanted = composition_vectors(asked, method)[0], _composition(asked, 0)
    found, (searched, notes) = [], _searched(workspace, libraries, method)
    tell("", notes)
    for library in searched:
        scores = cosines_to(library, method, target[None])[:, 0]
        found += [_neighbour(library, int(at), float(scores[at]), wanted) for at in highest(scores, top)]
    near_words = _nearest_words(workspace, method, target, words) if words else {}
    return Similar(
        formula=composition.formula(wanted),
        composition=wanted,
        model=method.model.name,
        fingerprint=method.model.fingerprint,
        mode=mode,
        encoded=method.model.encoded,
        samples=sorted(found, key=lambda sample: -sample.similarity)[:top],
        words=near_words,
        notes=notes,
    )


def _as_library(formula: str, exclude: list[str]) -> Library:
    left_out = set(map(element_symbol, exclude))
    amounts = {element: amount for element, amount in parse_formula(formula).items() if element not in left_out}
    if not amounts:
        raise InputError(f"nothing is left of {formula} without {', '.join(sorted(left_out))}")
    fractions = composition.normalise(tuple(amounts), np.array([list(amounts.values())]))
    return Library(formula, tuple(amounts), fractions, np.array([1]))


def _searched(
    workspace: "Workspace", names: Sequence[str] | str | None, method: Method
) -> tuple[list[Library], list[str]]:
    """The libraries to search, and a note on each that cannot be."""
    project, known = workspace.project, method.model.known_elements()
    named = [project.open(name) for name in dict.fromkeys(listed(names))]
    searched, notes = [], []
    for stored in named or [one for one in project.current() if isinstance(one.data, Library)]:
        samples = stored_rows(stored)
        if samples is None:
            raise LimitError(f"{stored.name} is too large a grid to search: use a coarser step")
        if unknown := [element for element in samples.elements if element not in known]:
            notes.append(f"{method.model.name} does not know {', '.join(unknown)}, so {stored.name} is not searched.")
        else:
            searched.append(replace(samples, name=stored.name))
    return searched, notes


def _neighbour(library: Library, position: int, similarity: float, wanted: dict[str, float]) -> Neighbour:
    own = _composition(library, position)
    cells = {metric: library.columns[metric][position].as_py() for metric in library.metrics}
    measured = {metric: value for metric, value in cells.items() if value is not None}
    row = int(library.rows[position])
    return Neighbour(library.name, row, composition.formula(own), similarity, difference(own, wanted), own, measured)


def _nearest_words(workspace: "Workspace", method: Method, target: Vectors, count: int) -> dict[str, float]:
    words = vocabulary(workspace, method.model, WordFilter())
    scores = cosines(word_vectors(method.model, words), target[None])[:, 0]
    return {words[position]: float(scores[position]) for position in highest(scores, count)}


def _composition(library: Library, position: int) -> dict[str, float]:
    return dict(zip(library.elements, library.fractions[position].tolist(), strict=True))
