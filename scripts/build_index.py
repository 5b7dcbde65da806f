"""Rebuild the bundled index of mentions from a folder of abstracts: python scripts/build_index.py CORPUS [-o FILE]"""

import argparse
import time
from pathlib import Path

from compsieve.indexer.encoders.word2vec import model as word_model
from compsieve.indexer.literature.exports.files import read_papers
from compsieve.indexer.literature.mentions.build import build_index
from compsieve.indexer.literature.mentions.index import BUNDLED, LiteratureIndex


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("-o", "--output", type=Path, default=BUNDLED)
    options = parser.parse_args()
    vectors = word_model.load(str(word_model.BUNDLED), {})
    build_index(read_papers([options.corpus]), vectors, options.output, keep_text=False)
    index = LiteratureIndex(options.output, vectors)
    print(f"{len(index):,} papers, {options.output.stat().st_size / 1e6:.1f} MB, {time.process_time():.0f} s of CPU")
    print(f"{len(index.words.names):,} words, {len(index.pairs.names):,} pairs, {len(index.formulas.names):,} formulas")


if __name__ == "__main__":
    main()
