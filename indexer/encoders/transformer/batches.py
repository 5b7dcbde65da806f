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
    for same_length in by_length(texts):
        rows = max(1, size // len(same_length[0]))
        for start in range(0, len(same_length), rows):
            batch_texts = same_length[start : start + rows]
            ids = np.array(batch_texts)
            paths = np.arange(ids.size).reshape(ids.shape)
            yield Batch(dict(zip(batch_texts, paths, strict=True)), ids)


def tree_batches(texts: Iterable[Tokens], size: int) -> Iterator[Batch]:
    """One prefix tree a row, beside trees of about its width, up to `size` nodes a batch."""
    trees = sorted(_trees(texts, min(size, TREE_NODES)), key=_width)
    rows = max(1, size // TREE_NODES)
    for start in range(0, len(trees), rows):
        yield _lay_out(trees[start : start + rows])


def by_length(texts: Iterable[Tokens]) -> list[list[Tokens]]:
    """Group texts of equal length, shortest first."""
    return [list(same) for _, same in groupby(sorted(texts, key=len), key=len)]


def _trees(texts: Iterable[Tokens], most_nodes: int) -> Iterator[Tree]:
    """Pack texts into prefix trees. They are taken in sorted order, where each shares most with the one before it."""
    tree: Tree = {}
    previous: Tokens = ()
    nodes = 0
    for text in sorted(texts):
        shared = _shared_length(previous, text)
        if tree and nodes + len(text) - shared > most_nodes:
            yield tree
            tree = {}
            nodes = shared = 0
        shared_nodes = tree.get(previous, [])[:shared]
        new_nodes = list(range(nodes, nodes + len(text) - shared))
        tree[text] = shared_nodes + new_nodes
        nodes += len(new_nodes)
        previous = text
    if tree:
        yield tree


def _shared_length(earlier: Tokens, later: Tokens) -> int:
    """The number of tokens with which two texts begin alike, given in sorted order."""
    for position, (one, other) in enumerate(zip(earlier, later, strict=False)):
        if one != other:
            return position
    return len(earlier)


def _width(tree: Tree) -> int:
    return 1 + max(path[-1] for path in tree.values())


def _lay_out(trees: list[Tree]) -> Batch:
    """Put each tree in a row, padded to the widest."""
    width = max(map(_width, trees))
    ids, positions = np.zeros((2, len(trees), width), np.int64)
    # Padding attends to itself, since a token that attends to nothing gives NaN.
    visible = np.tile(np.eye(width, dtype=bool), (len(trees), 1, 1))
    paths = {}
    for row, tree in enumerate(trees):
        for text, nodes in tree.items():
            path = np.array(nodes)
            ids[row, path] = text
            positions[row, path] = np.arange(len(text))
            visible[row, path[:, None], path] = np.tri(len(text), dtype=bool)
            paths[text] = row * width + path
    return Batch(paths, ids, positions, visible)
