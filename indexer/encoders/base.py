"""What a kind of model provides.

A backend is a module with two functions:

    identify(source, **settings) -> Identity     cheap: loads no weights
    load(source, identity) -> Encoder

Caching, chunking, progress and the check for NaN and zero vectors are written once, in `indexer.embedder`.
"""

from collections.abc import Sequence
from typing import Any, Protocol

from compsieve.store.model.composition import Vectors

Identity = dict[str, Any]
"""Everything that decides a model's vectors, as JSON, and nothing else: no path, no secret.

Its hash is the model's fingerprint, and equal fingerprints share cached vectors across machines.
"""


class Encoder(Protocol):
    """A loaded model.

    It may also have `texts_at_once`, to be given more than the usual chunk, and `encode_batches(texts)`, which yields
    (texts, vectors) as parts of a chunk finish, so that those are kept if a later part fails.
    """

    def encode(self, texts: Sequence[str]) -> Vectors:
        """One float32 row for each text, in order. Scaling to unit length is left to the caller."""
        ...
