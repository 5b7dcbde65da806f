"""Candidates with random element vectors, and smooth properties over them."""

import numpy as np

from compsieve.query.batches.candidates import Candidates
from compsieve.store.model.grid import Grid

ELEMENTS = ("Pd", "Ag", "Ru", "Pt", "Ni")


def candidates_at(fractions, prompt=False):
    random, count = np.random.default_rng(0), fractions.shape[1]
    vectors = (random.normal(size=(7, 32)) + random.normal(size=32)).astype(np.float32)
    # Like a real model's, these prompt vectors follow the composition but also react to its digits.
    prompts = (fractions @ vectors[:count] + 0.1 * np.sin(1000 * fractions @ vectors[-count:])).astype(np.float32)
    return Candidates(ELEMENTS[:count], fractions, prompts.__getitem__ if prompt else vectors[:count], vectors[5:])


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
        candidates.concepts,
    )


def smooth_properties(fractions, count):
    """Tilted bowls and domes, whose optima fall at corners, on edges and inside."""
    random, size = np.random.default_rng(1), fractions.shape[1]
    for _ in range(count):
        squared = np.sum((fractions - random.dirichlet(np.ones(size))) ** 2, axis=1)
        values = fractions @ random.normal(size=size) - random.uniform(-1, 3) * squared
        yield (values - values.min()) / np.ptp(values)
