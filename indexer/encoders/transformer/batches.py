"""How tokenised texts are laid out for one pass through a network. No text ever attends to padding.

In a causal model a token's vector depends only on the tokens before it, so texts that begin alike can share those
tokens. A row then holds a prefix tree: each node has its depth as its position, and attends only to its ancestors.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np

from compsieve.store.model.composition import Ints, Mask

Tokens = tuple[int, ...]
Tree = dict[Tokens, list[int]]  # each text's node numbers

# Attention's cost grows with the square of a row, while each new row repeats one prefix.
TREE_NODES = 256

# Architectures that see order only through position ids and the mask. Each is tested against the plain layout.
TREE_ARCHITECTURES = ("llama", "mistral", "qwen2", "qwen3")


@dataclass(frozen=True)
class Batch:
    paths: dict[Tokens, Ints]
    """For each text, where its tokens lie in the flattened rows."""
    ids: Ints
    """(rows, width)"""
    positions: Ints | None = None
    visible: Mask | None = None
    """(rows, width, width): whether the first token attends to the second. Only trees have this and positions."""


def longest_for_tree(config: Any) -> int:
    """The longest text, in tokens, for which a tree gives what a plain pass gives; 0 if there is none."""
    rope = (getattr(config, "rope_parameters", None) or {}).get("rope_type", "default")
    # The other kinds of rotary embedding change with the longest text in the batch.
    steady = rope in ("default", "linear", "llama3", "yarn")
    if config.model_type not in TREE_ARCHITECTURES or not getattr(config, "is_causal", True) or not steady:
        return 0
    return min(TREE_NODES, getattr(config, "sliding_window", None) or TREE_NODES)


def plain_batches(texts: Iterable[Tokens], size: int) -> Iterator[Batch]:
    """One text a row, beside texts of the same length, up to `size` tokens a batch."""
    for same in by_length(texts):
        rows = max(1, size // len(same[0]))
        for start in range(0, len(same), rows):
            ids = np.array(same[start : start + rows])
            yield Batch(dict(zip(same[start : start + rows], np.arange(ids.size).reshape(ids.shape), strict=True)), ids)


def tree_batches(texts: Iterable[Tokens], size: int) -> Iterator[Batch]:
    """One prefix tree a row, beside trees of about its width, up to `size` nodes a batch."""
    trees = sorted(_trees(texts, min(size, TREE_NODES)), key=_width)
    rows = max(1, size // TREE_NODES)
    for start in range(0, len(trees), rows):
        yield _lay_out(trees[start : start + rows])


def by_length(texts: Iterable[Tokens]) -> list[list[Tokens]]:
    return [list(same) for _, same in groupby(sorted(texts, key=len), key=len)]


def _trees(texts: Iterable[Tokens], nodes: int) -> Iterator[Tree]:
    """In sorted order, a text shares most with the one before it."""
    tree: Tree = {}
    previous: Tokens = ()
    used = 0
    for text in sorted(texts):
        shared = next((n for n, (a, b) in enumerate(zip(previous, text, strict=False)) if a != b), len(previous))
        if tree and used + len(text) - shared > nodes:
            yield tree
            tree, used, shared = {}, 0, 0
        tree[text] = tree.get(previous, [])[:shared] + list(range(used, used + len(text) - shared))
        previous, used = text, used + len(text) - shared
    if tree:
        yield tree


def _width(tree: Tree) -> int:
    return 1 + max(path[-1] for path in tree.values())


def _lay_out(trees: list[Tree]) -> Batch:
    width = max(map(_width, trees))
    ids, positions = np.zeros((2, len(trees), width), np.int64)
    # Padding attends to itself, since a token that attends to nothing gives NaN.
    visible = np.tile(np.eye(width, dtype=bool), (len(trees), 1, 1))
    paths = {}
    for row, tree in enumerate(trees):
        for text, nodes in tree.items():
            path = np.array(nodes)
            ids[row, path], positions[row, path] = text, np.arange(len(text))
            visible[row, path[:, None], path] = np.tri(len(text), dtype=bool)
            paths[text] = row * width + path
    return Batch(paths, ids, positions, visible)
