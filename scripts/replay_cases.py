"""The libraries that replay.py replays: the real ones, disturbed copies of them, and smooth made-up properties."""

import csv
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from compsieve.query.batches.confidence import jittered
from compsieve.query.evaluation.chance import chance
from compsieve.query.target import merit
from compsieve.store.model.composition import Floats, Ints
from compsieve.store.model.grid import Grid
from compsieve.store.reading import read_library

GRIDS = {"Ag-Pd-Pt": 5, "Co-Fe-Mn-Ni": 10, "Au-Cu-Ir-Rh-Ru": 12.5, "Co-Cu-Ni-Ti": 20 / 3}


@dataclass(frozen=True)
class Case:
    name: str
    group: str
    elements: tuple[str, ...]
    fractions: Floats
    values: Floats
    goal: str
    budget: int
    paper_count: int | None = None

    def error(self, picks: Ints) -> float:
        """How far the best pick falls short of the library's best, in percent of that."""
        merits = merit(self.values, self.goal)
        return float(100 * (merits.max() - merits[picks].max()) / abs(merits.max()))

    def chance(self, size: int) -> float:
        return 100 * chance(self.values, size, self.goal) / abs(float(merit(self.values, self.goal).max()))


def four_percent(samples: int) -> int:
    return max(8, round(0.04 * samples))


def real(folder: Path) -> list[Case]:
    cases = []
    for row in csv.DictReader((folder / "libraries.csv").read_text().splitlines()):
        path = folder / "libraries" / row["file"]
        library = read_library(path, path.stem).library
        data = library.elements, library.fractions, library.values(row["metric"]), row["goal"]
        count = int(row["paper_w2v_count"]) if row["paper_w2v_count"] else None
        cases.append(Case(path.stem, row["group"], *data, four_percent(len(library)), count))
    return cases


def disturbed(cases: list[Case]) -> list[Case]:
    """Two copies of each library, each without a random 15% of its rows, and one with compositions off by 1 at.%."""
    random, copies = np.random.default_rng(0), []
    for case in cases:
        for _ in range(2):
            rows = random.permutation(len(case.values))[: round(0.85 * len(case.values))]
            copies.append(replace(case, fractions=case.fractions[rows], values=case.values[rows]))
        copies.append(replace(case, fractions=jittered(case.fractions, random)))
    return copies


def smooth_wafers(cases: list[Case]) -> list[Case]:
    """Made-up properties on the compositions of one real wafer from each group."""
    wafers = {case.group: case for case in cases if 300 < len(case.values) < 400}
    return _smooth([(case.name, case.elements, case.fractions) for case in wafers.values()], repeats=2)


def smooth_grids() -> list[Case]:
    grids = {system: Grid.parse(system, step).library() for system, step in GRIDS.items()}
    return _smooth([(system, grid.elements, grid.fractions) for system, grid in grids.items()], repeats=5)


def _smooth(libraries: list[tuple[str, tuple[str, ...], Floats]], repeats: int) -> list[Case]:
    """Each property spans 0 to 1 with noise of 0.005, and is its own group."""
    random, cases = np.random.default_rng(2024), []
    for name, elements, x in libraries:
        for shape in SHAPES * repeats:
            values = shape(x, random)
            values = (values - values.min()) / np.ptp(values) + random.normal(0, 0.005, len(x))
            cases.append(Case(name, str(len(cases)), elements, x, values, "max", four_percent(len(x))))
    return cases


def _regular_solution(x: Floats, random: np.random.Generator) -> Floats:
    """The rule of mixtures, with an interaction for each pair of elements."""
    pairs = np.triu(random.normal(random.normal(0, 2), 2, (x.shape[1], x.shape[1])), 1)
    return x @ random.normal(size=x.shape[1]) + np.sum(x @ pairs * x, axis=1)


def _peaks(x: Floats, random: np.random.Generator) -> Floats:
    """One to three bells, 15 to 40 at.% wide, on the boundary of the simplex, inside it or inside the library."""
    values = np.zeros(len(x))
    for _ in range(random.integers(1, 4)):
        centres = [*(random.dirichlet(np.full(x.shape[1], evenness)) for evenness in (0.3, 1)), random.choice(x)]
        squared = np.sum((x - centres[random.integers(3)]) ** 2, axis=1)
        values += random.uniform(0.4, 1) * np.exp(-squared / (2 * random.uniform(0.15, 0.4) ** 2))
    return values


def _volcano(x: Floats, random: np.random.Generator) -> Floats:
    """A tilted ridge where the mean binding energy is right."""
    energies = random.normal(size=x.shape[1])
    mismatch = x @ (energies - energies.mean()) / energies.std() - random.normal(0, 0.6)
    return np.exp(-1.5 * np.sqrt(0.05 + mismatch**2) + 0.5 * x @ random.normal(size=x.shape[1]))


def _waves(x: Floats, random: np.random.Generator) -> Floats:
    frequencies = random.normal(size=(x.shape[1], 100)) / random.uniform(0.2, 0.8)
    return np.cos(x @ frequencies + random.uniform(0, 2 * np.pi, 100)) @ random.normal(size=100)


def _active_sites(x: Floats, random: np.random.Generator) -> Floats:
    """The mean activity of three-atom sites on a random alloy's surface."""
    own = random.normal(size=x.shape[1])
    energies = own[:, None, None] + 0.35 * (own[:, None] + own) + random.normal(0, 0.2, (len(own),) * 3)
    return np.einsum("ijk,ni,nj,nk->n", np.exp(-2 * np.abs(energies - random.normal(0, 0.5))), x, x, x)


SHAPES: list[Callable[[Floats, np.random.Generator], Floats]] = [
    _regular_solution,
    _peaks,
    _volcano,
    _waves,
    _active_sites,
]
