"""Time the exact fronts of grids and palettes beside dense NumPy mixing with moocore, and print a Markdown table.

    python scripts/benchmark_grids.py [--model w2v --model sentence-transformers/all-MiniLM-L6-v2]

The peer mixes the full vectors in float32 and is timed on a slice of each job. Each timing has a fresh process and
leaves out imports and reading the model; peak memory is that process's. Needs moocore.
"""

import argparse
import math
import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any

import numpy as np

from compsieve.query.fronts.dual import dual_front
from compsieve.query.fronts.grids import grid_front_rows
from compsieve.query.fronts.palette import palette_fronts
from compsieve.store.model.composition import Vectors
from compsieve.store.model.grid import Grid

PALETTE = ("Co", "Fe", "Ir", "Ni", "Mn", "Ru", "Ag", "Pd", "Pt", "Cu", "Au", "Rh", "Cr", "Ti", "Mo")
CONCEPTS = ("conductivity", "dielectric")
# Elements taken from the palette, elements in a system, step in at.%.
JOBS = [(4, 4, 1), (6, 6, 1), (8, 8, 1), (12, 12, 5), (12, 12, 1), (15, 5, 5)]
PEER_ROWS = 1_000_000
PEER_BLOCK = 2048  # mixed vectors at a time, which keeps them in the processor's cache


def read_vectors(name: str) -> tuple[Vectors, Vectors]:
    from compsieve.indexer.registry import Models
    from compsieve.store.cache.vectors import VectorCache

    model = Models(VectorCache()).resolve(name)
    return model.element_vectors(PALETTE), model.concept_vectors(CONCEPTS)


def time_compsieve(grid: Grid, size: int, basis: Vectors, concepts: Vectors) -> tuple[float, int, float]:
    """Seconds, selected rows and peak MB."""
    dual_front(np.eye(2))  # imports DuckDB
    start = time.perf_counter()
    if size == len(grid.elements):
        rows = grid_front_rows(grid, basis, concepts)
    else:
        rows = palette_fronts(grid, basis, concepts, size).rows
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return seconds, len(rows), peak / 1e6


def peer_rate(grid: Grid, basis: Vectors, concepts: Vectors) -> float:
    """Compositions a second, with the fractions already in memory."""
    import moocore

    rows = np.linspace(1, grid.size, min(grid.size, PEER_ROWS)).astype(np.int64)
    fractions = np.ascontiguousarray(grid.fractions_at(rows), dtype=np.float32)
    directions = concepts.T / np.linalg.norm(concepts, axis=1)
    repeats = PEER_ROWS // len(rows)
    start = time.perf_counter()
    for _ in range(repeats):
        scores = np.empty((len(rows), 2))
        for first in range(0, len(rows), PEER_BLOCK):
            mixed = fractions[first : first + PEER_BLOCK] @ basis
            lengths = np.sqrt(np.einsum("ij,ij->i", mixed, mixed))
            scores[first : first + PEER_BLOCK] = mixed @ directions / lengths[:, None]
        for maximise in ([True, False], [False, True]):
            moocore.is_nondominated(scores, maximise=maximise, keep_weakly=True)
    return repeats * len(rows) / (time.perf_counter() - start)


def in_fresh_process(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", action="append", help="may be repeated; default: w2v")
    models = parser.parse_args().model or ["w2v"]
    print("| model | job | compositions | selected | seconds | peak MB | peer, million a second | times the peer |")
    print("|---|---|--:|--:|--:|--:|--:|--:|")
    for model in models:
        basis, concepts = in_fresh_process(read_vectors, model)
        for elements, size, step in JOBS:
            grid, system = (Grid.parse("-".join(PALETTE[:count]), step) for count in (elements, size))
            seconds, selected, peak = in_fresh_process(time_compsieve, grid, size, basis[:elements], concepts)
            rate = in_fresh_process(peer_rate, system, basis[:size], concepts)
            systems = math.comb(elements, size)
            job = f"{size} elements" if systems == 1 else f"{systems:,} systems of {size} from {elements} elements"
            compositions = systems * system.size
            print(
                f"| {model} | {job} at {step} at.% | {compositions:,} | {selected:,} | {seconds:.2f} | {peak:.0f} "
                f"| {rate / 1e6:.2f} | {compositions / seconds / rate:,.1f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
