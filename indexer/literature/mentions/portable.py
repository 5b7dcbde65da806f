"""An index that goes to someone else, or comes from them."""

import json
import shutil
import zipfile
from pathlib import Path

import numpy as np

from compsieve.store.keys import short_key
from compsieve.store.model.composition import SYMBOLS

from .index import TEXTS_PER_PART, LiteratureIndex, Mentions

_TEXTS = "texts/"
_MOST_PACKED = 50  # times its file that an index may unpack to; real ones do to about four
_SMALL = 64 << 20  # bytes, that any index may unpack to


def content_key(path: Path) -> str:
    """A key that is equal for two indexes that give the same scores, with or without their abstracts."""
    with zipfile.ZipFile(path) as archive:
        return short_key([part.CRC for part in archive.infolist() if not part.filename.startswith(_TEXTS)])


def copy_without_abstracts(source: Path, target: Path) -> None:
    """Copy an index with its titles, but without the abstracts, which may be licensed to their reader alone."""
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for part in old.infolist():
            entry = zipfile.ZipInfo(part.filename)
            entry.compress_type = zipfile.ZIP_DEFLATED
            if part.filename.startswith(_TEXTS):
                new.writestr(entry, json.dumps([(title, "") for title, _ in json.loads(old.read(part))]))
                continue
            with old.open(part) as reader, new.open(entry, "w", force_zip64=True) as writer:
                shutil.copyfileobj(reader, writer)


def check_size(path: Path) -> None:
    """Raise ValueError for a file that would unpack to far more than an index of its size does."""
    with zipfile.ZipFile(path) as archive:
        unpacked = sum(part.file_size for part in archive.infolist())
    if unpacked > max(_SMALL, _MOST_PACKED * path.stat().st_size):
        raise ValueError("its index of papers is packed too tightly to be one")


def check_parts(index: LiteratureIndex) -> None:
    """Read every part. Raises ValueError, or whatever reading does, unless they fit each other."""
    papers, fractions = len(index), index.formula_fractions
    is_sound = (
        all(_fits(mentions, papers) for mentions in (index.words, index.pairs, index.elements, index.formulas))
        and set(index.elements.names) <= set(SYMBOLS)
        and all(name.isprintable() for name in index.formulas.names)
        and fractions.shape == (len(index.formulas.names), len(index.elements.names))
        and np.all((fractions >= 0) & (fractions <= 1))
        and index.years.shape == index.vector_lengths.shape == (papers,)
        and np.isfinite(index.vector_lengths).all()
        and len(index.ids) == papers > 0
        and _are_texts(*index.lemmas.values(), *(term for terms in index.abbreviations.values() for term in terms))
    )
    if not is_sound:
        raise ValueError("the parts of its index of papers do not fit each other")
    for first in range(0, papers, 16 * TEXTS_PER_PART):
        records = index.records(range(first, min(first + 16 * TEXTS_PER_PART, papers)))
        if not all(_are_texts(record.title, record.abstract, record.id) for record in records):
            raise ValueError("its index holds a paper that is not text")


def _fits(mentions: Mentions, papers: int) -> bool:
    return bool(
        _are_texts(*mentions.names)
        and mentions.starts.shape == (len(mentions.names) + 1,)
        and mentions.papers.shape == mentions.counts.shape == (mentions.starts[-1],)
        and mentions.papers.dtype.kind == mentions.counts.dtype.kind == "u"
        and np.all(mentions.paper_counts > 0)
        and np.all(mentions.counts > 0)
        and np.all(mentions.papers < papers)
    )


def _are_texts(*values: object) -> bool:
    return all(isinstance(value, str) for value in values)
