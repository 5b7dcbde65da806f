"""How far do independent builds of the word model select the same samples?

    python scripts/w2v_stability.py DATA BUILDS

DATA holds corpus/, libraries/ and libraries.csv. Models are kept in the folder BUILDS, and those found there are
reused. Measured values play no part.
"""

import argparse
import random
import time
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import periodictable

from compsieve.indexer.encoders.word2vec import model as word2vec
from compsieve.indexer.encoders.word2vec.model import WordVectors
from compsieve.indexer.literature.exports.files import read_documents
from compsieve.indexer.literature.text.tokens import tokenise
from compsieve.indexer.literature.training.train import VOCABULARY, train
from compsieve.query.fronts.dual import dual_front
from compsieve.query.similarity import cosines, mixed_cosines
from compsieve.store.model.composition import SYMBOLS
from compsieve.store.model.library import Library
from compsieve.store.reading.samples import read_library

CONCEPTS = ["conductivity", "dielectric"]
OTHER_CONCEPTS = [["hardness", "ductility"], ["corrosion", "adsorption"], ["overpotential", "durability"]]
# name: (seed, runs, share of the abstracts after shuffling; None keeps them all in the files' order)
BUILDS = {"most-1": (1, None, 0.99), "most-2": (2, None, 0.99), "run-0": (0, 1, None), "run-1": (1, 1, None)}
PAIRS = {
    "two builds, each from its own 99% of the abstracts": ("most-1", "most-2"),
    "bundled, and the first of those": ("bundled", "most-1"),
    "bundled, and the second": ("bundled", "most-2"),
    "two single runs": ("run-0", "run-1"),
    "bundled, and a single run": ("bundled", "run-0"),
}


def load(path: Path) -> WordVectors:
    return word2vec.load(str(path), word2vec.identify(str(path)))


def build(path: Path, corpus: Path, seed: int, runs: int | None, share: float | None) -> WordVectors:
    if not path.exists():
        started = time.process_time()
        documents = list(read_documents([corpus]))
        if share is not None:
            documents = random.Random(seed).sample(documents, round(share * len(documents)))
        train(documents, runs=runs, seed=seed).save(path)
        print(f"built {path.stem} in {time.process_time() - started:.0f} s of CPU", flush=True)
    return load(path)


def selected(library: Library, model: WordVectors, concepts: list[str]) -> np.ndarray:
    elements = library.elements
    return dual_front(mixed_cosines(elements, library.fractions, model.encode(elements), model.encode(concepts))) > 0


def overlap(library: Library, first: WordVectors, second: WordVectors, concepts: list[str]) -> float:
    """The Jaccard overlap of the two models' selections."""
    one, other = selected(library, first, concepts), selected(library, second, concepts)
    return float((one & other).sum() / (one | other).sum())


def agreement_by_count(first: WordVectors, second: WordVectors) -> None:
    """For words mentioned about equally often: how well the models agree on their cosines to 1,000 common words."""
    assert first.counts is not None
    shared = set(second.words)
    for low, high in pairwise([10, 20, 50, 100, 200, 1000, 10_000]):
        words = [word for word, count in zip(first.words, first.counts, strict=True) if low <= count < high]
        words = [word for word in words if word in shared][:500]
        profiles = [cosines(model.encode(words), model.encode(first.words[:1000])) for model in (first, second)]
        correlation = np.median([np.corrcoef(one, other)[0, 1] for one, other in zip(*profiles, strict=True)])
        print(f"  {low:>5} to {high - 1:>5} mentions: median correlation {correlation:.2f}")


def names_find_symbols(model: WordVectors) -> str:
    """A check of meaning: how often Pt is the symbol nearest to `platinum`, and among its ten nearest words."""
    symbols = [symbol for symbol in SYMBOLS if model.knows(symbol)]
    common = set(model.words[:10_000])
    named = {element.name: element.symbol for element in periodictable.elements if element.name in common}
    nearest = cosines(model.encode(list(named)), model.encode(symbols)).argmax(axis=1)
    first = sum(symbols[at] == symbol for at, symbol in zip(nearest, named.values(), strict=True))
    ranked = np.argsort(-cosines(model.encode(list(named)), model.vectors[:VOCABULARY]))[:, 1:11]
    close = sum(symbol in {model.words[at] for at in row} for row, symbol in zip(ranked, named.values(), strict=True))
    return f"{first} and {close} of {len(named)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("builds", type=Path)
    options = parser.parse_args()
    options.builds.mkdir(parents=True, exist_ok=True)
    listed = pd.read_csv(options.data / "libraries.csv")
    libraries = [read_library(options.data / "libraries" / file, file).library for file in listed["file"]]
    started = time.process_time()
    count = sum(len(words) for text in read_documents([options.data / "corpus"]) for words in tokenise(text))
    print(f"read, cleaned and tokenised {count:,} tokens in {time.process_time() - started:.0f} s of CPU")

    models = {"bundled": load(word2vec.BUNDLED)}
    for name, recipe in BUILDS.items():
        models[name] = build(options.builds / f"{name}.npz", options.data / "corpus", *recipe)

    print(f"Jaccard overlap on {len(libraries)} libraries: mean, mean of groups, lowest, mean for other concepts")
    for label, (first, second) in PAIRS.items():
        overlaps, *others = (
            pd.Series([overlap(library, models[first], models[second], concepts) for library in libraries])
            for concepts in [CONCEPTS, *OTHER_CONCEPTS]
        )
        by_group = overlaps.groupby(listed["group"]).mean()
        print(f"  {overlaps.mean():.2f}  {by_group.mean():.2f}  {overlaps.min():.2f}  {np.mean(others):.2f}  {label}")
    for label, (first, second) in PAIRS.items():
        print(f"Agreement of {label}")
        agreement_by_count(models[first], models[second])
    print("Median share of a library that is selected")
    for name, model in models.items():
        print(f"  {name}: {np.median([selected(library, model, CONCEPTS).mean() for library in libraries]):.1%}")
    print("Element names whose own symbol is the nearest symbol, and is among the ten nearest words")
    for name, model in models.items():
        print(f"  {name}: {names_find_symbols(model)}")


if __name__ == "__main__":
    main()
