"""Cache hits beside LangChain's CacheBackedEmbeddings, space on disk, and nearest-neighbour search.

    pip install --target ../peer langchain-classic
    PYTHONPATH=../peer python scripts/benchmark_cache.py

The default million vectors need 4 GB of disk. LangChain's store always holds 20,000, which favours it.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
from langchain_classic.embeddings import CacheBackedEmbeddings
from langchain_classic.storage import LocalFileStore

from compsieve.api import Workspace
from compsieve.store.cache.model_record import ModelRecord
from compsieve.store.model.composition import SYMBOLS

DIMENSIONS = 768
USUAL = 20_000
WAFER = 342
MODEL = ModelRecord("bench", "transformer", "", {"benchmark": 1})
ELEMENTS = np.random.default_rng(0).normal(size=(31, DIMENSIONS)).astype(np.float32)


def prompts(count, rng):
    """Quinaries of 30 elements. Like a transformer's, their vectors share a direction and vary smoothly around it."""
    which = np.sort(rng.random((count, 30)).argpartition(5)[:, :5])
    amounts = rng.dirichlet(np.ones(5), count)
    texts = [
        "material composition: " + ", ".join(f"{SYMBOLS[20 + e]}={x:.3f}" for e, x in zip(row, xs, strict=True))
        for row, xs in zip(which.tolist(), amounts.tolist(), strict=True)
    ]
    fractions = np.zeros((count, 30), np.float32)
    np.put_along_axis(fractions, which, amounts, axis=1)
    vectors = 2 * ELEMENTS[30] + np.tanh(3 * fractions @ ELEMENTS[:30])
    return texts, vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def fill(workspace, count, batch, rng):
    """Write `count` new vectors, `batch` at a time, and return their texts."""
    workspace.cache.pin(MODEL)
    written = []
    for start in range(0, count, batch):
        texts, vectors = prompts(min(batch, count - start), rng)
        workspace.cache.put(MODEL, "prompt", texts, vectors)
        written += texts
    return written


def least_seconds(action, clock, repeats=3):
    times = []
    for _ in range(repeats):
        start = clock()
        action()
        times.append(clock() - start)
    return min(times)


def langchain_seconds(folder, clock, rng):
    """The time that LangChain takes to fetch cached vectors, by their number."""
    texts, vectors = prompts(USUAL, rng)

    class Known:
        def embed_documents(self, _):
            return vectors.tolist()

    cached = CacheBackedEmbeddings.from_bytes_store(Known(), LocalFileStore(folder), key_encoder="sha256")
    cached.embed_documents(texts)
    print(f"LangChain: {bytes_in(folder) / vectors.nbytes:.2f} times the raw bytes")
    return {count: least_seconds(lambda n=count: cached.embed_documents(texts[:n]), clock) for count in (WAFER, USUAL)}


def bytes_in(folder):
    return sum(path.stat().st_size for path in Path(folder).rglob("*") if path.is_file())


def overhead(workspace, texts):
    """The cache's size on disk, over that of its float32 vectors."""
    return bytes_in(workspace.cache.folder.path) / (len(texts) * DIMENSIONS * 4)


def report(title, workspace, texts, peer, clock, rng):
    print(f"\n{title}: {overhead(workspace, texts):.3f} times the raw bytes")
    for count in peer:
        if count > len(texts):
            continue
        scattered = [texts[index] for index in rng.choice(len(texts), count, replace=False)]
        for how, asked in (("written together", texts[-count:]), ("scattered", scattered)):
            ours = least_seconds(lambda asked=asked: workspace.embed(asked, model="bench"), clock)
            print(f"  {count:>6,} hits, {how:<16} {ours * 1000:7.1f} ms  {peer[count] / ours:5.1f} times LangChain")


def search(workspace, clock, rng, top=10):
    """Time the nearest-neighbour search, and check it against an exhaustive one."""
    cache = workspace.cache
    _, queries = prompts(50, rng)
    table = cache.table(MODEL.fingerprint)
    cosines, texts = [], []
    for rows in table.rows(table.keys()):
        cosines.append(rows["vector"].combine_chunks().flatten().to_numpy().reshape(-1, DIMENSIONS) @ queries.T)
        texts += rows["text"].to_pylist()
    exact = [{texts[row] for row in column.argpartition(-top)[-top:]} for column in np.concatenate(cosines).T]
    first = least_seconds(lambda: cache.nearest(MODEL.fingerprint, queries[0], top), clock, repeats=1)
    start = clock()
    found = [set(cache.nearest(MODEL.fingerprint, query, top)["text"].to_pylist()) for query in queries]
    each = (clock() - start) / len(queries)
    recall = np.mean([len(ours & truth) / top for ours, truth in zip(found, exact, strict=True)])
    print(f"\nnearest {top}: {first:.1f} s at first, then {each * 1000:.0f} ms; recall {recall:.3f}")
    print(f"  {overhead(workspace, texts):.3f} times the raw bytes with the index")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--vectors", type=int, default=1_000_000)
    parser.add_argument("--cpu", action="store_true", help="count CPU time, for a machine that is busy")
    arguments = parser.parse_args()
    clock = time.process_time if arguments.cpu else time.perf_counter
    rng = np.random.default_rng(1)
    with tempfile.TemporaryDirectory() as folder:
        peer = langchain_seconds(f"{folder}/peer", clock, rng)
        small = Workspace(f"{folder}/workspace", f"{folder}/small")
        report("1,000 writes of one vector", small, fill(small, 1000, 1, rng), peer, clock, rng)
        large = Workspace(f"{folder}/workspace", f"{folder}/large")
        texts = fill(large, USUAL, 512, rng)
        report(f"{USUAL:,} vectors", large, texts, peer, clock, rng)
        texts += fill(large, 1000, 1, rng)
        report("and 1,000 writes of one vector", large, texts, peer, clock, rng)
        texts += fill(large, arguments.vectors - len(texts), 4096, rng)
        report(f"{len(texts):,} vectors", large, texts, peer, clock, rng)
        search(large, clock, rng)


if __name__ == "__main__":
    main()
