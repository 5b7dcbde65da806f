"""What a user can see of the store in the current folder."""

import hashlib
import json
from enum import StrEnum
from typing import NamedTuple

from compsieve.api import Workspace
from compsieve.api.commands import cache as upkeep
from compsieve.indexer.literature.mentions.portable import content_key


class Part(StrEnum):
    LIBRARY = "library"
    READINGS = "readings"
    SCORES = "scores"
    PROMPTS = "prompts"
    SCREEN = "screen"
    VECTOR = "vector"
    MODEL = "model"
    PAPERS = "papers"


class Thing(NamedTuple):
    """Something that must be there whole or not at all."""

    part: Part
    name: str


IN_CACHE = (Part.VECTOR, Part.MODEL, Part.PAPERS)

# The first column names the thing to which a row belongs.
_QUERIES = {
    Part.LIBRARY: "SELECT library, * FROM samples LEFT JOIN measurements USING (library, row)",
    Part.READINGS: "SELECT library, * EXCLUDE (time) FROM readings",
    Part.SCORES: "SELECT library || model || mode, * FROM similarities",
    Part.PROMPTS: "SELECT library || model, * FROM prompts",
    Part.SCREEN: "SELECT screen, * FROM selections LEFT JOIN evaluations USING (screen)",
    Part.VECTOR: "SELECT fingerprint || ' ' || text, model, kind, hash(vector) FROM vectors",
}


def opened(cache="cache"):
    return Workspace("workspace", cache)


def contents():
    """A digest of each thing."""
    workspace = opened()
    digests = {}
    with workspace.connect() as connection:
        for part, query in _QUERIES.items():
            for name, *row in connection.sql(f"{query} ORDER BY ALL").fetchall():
                digest = digests.setdefault(Thing(part, name), hashlib.sha256())
                digest.update(json.dumps(row).encode())
    found = {thing: digest.hexdigest() for thing, digest in digests.items()}
    indexes = workspace.cache.indexes
    for record in workspace.cache.models():
        found[Thing(Part.MODEL, record.name)] = record.fingerprint
        if indexes.checksum(record):
            found[Thing(Part.PAPERS, record.name)] = content_key(indexes.local_path(record))
    return found


def assert_sound(workspace):
    damage = upkeep.verify(workspace)
    assert not damage, damage


def verified_contents():
    assert_sound(opened())
    return contents()
