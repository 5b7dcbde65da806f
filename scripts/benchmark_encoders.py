"""Time cold prompts against sentence-transformers, side by side in float32, and print a Markdown table.

    pip install sentence-transformers
    python scripts/benchmark_encoders.py DATA/libraries/Ag_Au_Pd_Pt_Rh_material_system.csv

Both get the same sorted run of prompts: the middle of a grid's or a wafer's, as in one chunk of `compsieve index`.
The two take turns, and each keeps its best round. Loading is not timed. The limit is the rate at which torch's plain
matrix products alone could do every token. Packed weights and shared beginnings can pass it.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import torch
import transformers
from sentence_transformers import SentenceTransformer

from compsieve.indexer.encoders.transformer import model as transformer
from compsieve.indexer.prompts import PromptOptions, composition_prompts
from compsieve.store.model.grid import Grid
from compsieve.store.reading import read_library

# Prompts in each run: a few seconds' work for the slower side.
MODELS = {
    "sentence-transformers/all-MiniLM-L6-v2": 320,
    "google-bert/bert-base-uncased": 64,
    "HuggingFaceTB/SmolLM2-135M-Instruct": 64,
}

clock = time.perf_counter if torch.accelerator.is_available() else time.process_time


def middle(library, count):
    """The `count` prompts in the middle of the library's, in sorted order."""
    prompts = sorted(set(composition_prompts(library, PromptOptions())))
    start = max(0, (len(prompts) - count) // 2)
    return prompts[start : start + count]


def race(encoders, texts, rounds):
    """Each encoder's least seconds, and its unit vectors."""
    seconds, vectors = np.full(len(encoders), np.inf), [None] * len(encoders)
    for _ in range(rounds):
        for side, encoder in enumerate(encoders):
            start = clock()
            found = encoder.encode(texts)
            seconds[side] = min(seconds[side], clock() - start)
            vectors[side] = found / np.linalg.norm(found, axis=1, keepdims=True)
    return seconds, vectors


def limit(network, texts):
    """Prompts a second, if only the linear layers cost anything, and they ran as fast as one large product does."""
    square = torch.randn(2048, 2048, device=network.device)
    rates = []
    for _ in range(5):
        start = clock()
        float((square @ square)[0, 0])
        rates.append(len(square) ** 3 / (clock() - start))
    layers = [layer for layer in network.model.modules() if isinstance(layer, torch.nn.Linear)]
    products_per_token = sum(layer.weight.numel() for layer in layers)
    tokens = np.mean([len(ids) for ids in network.tokenizer(texts)["input_ids"]])
    return max(rates) / (products_per_token * tokens)


def load_peer(model, identity):
    """sentence-transformers at its default batch size. It would pool a bare causal model by its last token."""
    peer = SentenceTransformer(model, revision=identity.get("revision"), model_kwargs={"dtype": torch.float32})
    peer[1].pooling_mode = tuple(identity["pooling"].split("+"))
    # A chat model's template would make its texts longer than ours.
    peer[0].modality_config.pop("message", None)
    return peer


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("wafer", type=Path, help="a measured library")
    parser.add_argument("--model", action="append", help="a hub id or folder, in place of the three usual models")
    parser.add_argument("--prompts", type=int, help="in each run")
    parser.add_argument("--rounds", type=int, default=2)
    options = parser.parse_args()
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    wafer = read_library(options.wafer, options.wafer.stem).library
    libraries = {"5 at.% grid": Grid.parse("-".join(wafer.elements), 5).library(), "wafer": wafer}

    print("| model | prompts | compsieve | sentence-transformers | ratio | limit | largest difference |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for model in options.model or MODELS:
        identity = transformer.identify(model)
        encoders = [transformer.load(model, identity), load_peer(model, identity)]
        race(encoders, middle(wafer, 2), rounds=1)
        for name, library in libraries.items():
            texts = middle(library, options.prompts or MODELS.get(model, 64))
            (ours, theirs), vectors = race(encoders, texts, options.rounds)
            print(
                f"| {model} | {len(texts)} of a {name} | {len(texts) / ours:.1f} | {len(texts) / theirs:.1f} "
                f"| {theirs / ours:.2f} | {limit(encoders[0], texts):.1f} "
                f"| {np.abs(vectors[0] - vectors[1]).max():.0e} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
