"""Candidates with random element vectors, and properties over them that the model was not built for."""

from itertools import cycle, islice

import numpy as np

from compsieve.query.batches.candidates import Candidates
from compsieve.store.model.grid import Grid

ELEMENTS = ("Pd", "Ag", "Ru", "Pt", "Ni")


def _vectors():
    random = np.random.default_rng(0)
    return (random.normal(size=(7, 32)) + random.normal(size=32)).astype(np.float32)


CONCEPTS = _vectors()[5:]


def candidates_at(fractions, prompt=False):
    vectors, count = _vectors(), fractions.shape[1]
    # Like a real model's, these prompt vectors follow the composition but also react to its digits.
    prompts = (fractions @ vectors[:count] + 0.1 * np.sin(1000 * fractions @ vectors[-count:])).astype(np.float32)
    return Candidates(ELEMENTS[:count], fractions, prompts.__getitem__ if prompt else vectors[:count])


def grid(elements, step):
    return Grid.parse("-".join(ELEMENTS[:elements]), step).library().fractions


def wafer():
    """Four sputter sources around a disc, each giving less with distance."""
    spots = np.array([(x, y) for x in range(-10, 11) for y in range(-10, 11) if x * x + y * y <= 105]) / 10
    amounts = np.exp(spots @ np.array([[1.2, 0, -1, 0], [0, 0.9, 0, -1.3]]))
    return amounts / amounts.sum(axis=1, keepdims=True)


def reordered(candidates, rows, columns):
    return Candidates(
        tuple(candidates.elements[column] for column in columns),
        candidates.fractions[rows][:, columns],
        candidates.vectors(rows).__getitem__ if callable(candidates.vectors) else candidates.vectors[columns],
    )


def ridge(u, v, w):
    """A sharp crest across the library, which rises along its length."""
    return 0.5 * v - np.abs(u)


def step(u, v, w):
    """A phase boundary, with opposite slopes on its two sides."""
    return np.where(u > 0, 2 + 0.4 * v, -0.4 * v)


def spike(u, v, w):
    """A narrow peak on a slope that leads elsewhere."""
    return 2 * np.exp(-(u**2 + v**2) / 0.3) + 0.3 * w


def valley(u, v, w):
    """Rosenbrock's narrow, curved valley, upside down."""
    return -np.log1p(20 * (v - u**2) ** 2 + (1 - u) ** 2)


def rough_properties(fractions, count):
    """Those four shapes in turn, from 0 to 1, each along random directions and around a random sample."""
    random = np.random.default_rng(1)
    for shape in islice(cycle([ridge, step, spike, valley]), count):
        axes = (fractions - random.choice(fractions)) @ random.normal(size=(fractions.shape[1], 3))
        values = shape(*(axes / axes.std(axis=0)).T)
        yield (values - values.min()) / np.ptp(values)
