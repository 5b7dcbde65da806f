"""A small corpus with known answers, and its index."""

import numpy as np

from compsieve.indexer.encoders.word2vec.model import WordVectors
from compsieve.indexer.literature.mentions.build import build_index
from compsieve.indexer.literature.mentions.index import LiteratureIndex
from compsieve.indexer.literature.records import Record

SUBJECTS = {
    "NiFe2O4 and Ni-Fe films catalyse the oxygen evolution reaction (OER).": 20,
    "Ruthenium is active for the OER.": 10,
    "Pt and Pd catalyse the reduction of oxygen in KOH.": 30,
    "BN crystals have high thermal conductivity.": 20,
    "SnSe crystals have low lattice thermal conductivity.": 20,
    "La$_{1-x}$Sr$_x$MnO$_3$ is a magnet at 300 K.": 40,
    "Ag and Au particles scatter light.": 60,
    "A theory of oxygen evolution with no material.": 5,
}


def papers(subjects=SUBJECTS):
    abstracts = [abstract for abstract, count in subjects.items() for _ in range(count)]
    return [Record(f"Study {n}", abstract, f"10.1000/{n}", 2000 + n % 20) for n, abstract in enumerate(abstracts)]


def index_of(records, path, keep_text=True):
    """Its word vectors are orthogonal, so that no word resembles another."""
    words = ["oxygen", "evolution", "reduction", "thermal", "conductivity", "magnet", "light"]
    vectors = WordVectors(words, np.eye(len(words), dtype=np.float32))
    build_index(records, vectors, path, keep_text=keep_text)
    return LiteratureIndex(path, vectors)
