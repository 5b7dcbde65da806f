"""Rebuild the bundled model from a folder of abstracts: python scripts/build_w2v.py CORPUS [-o FILE]"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from compsieve.indexer.encoders.word2vec.model import BUNDLED
from compsieve.indexer.literature.exports.files import read_documents
from compsieve.indexer.literature.training.train import train


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("-o", "--output", type=Path, default=BUNDLED)
    options = parser.parse_args()
    model = train(read_documents([options.corpus]))
    replace(model, vectors=model.vectors.astype(np.float16).astype(np.float32)).save(options.output)
    print(
        f"{len(model.words):,} words, {options.output.stat().st_size / 1e6:.1f} MB, {time.process_time():.0f} s of CPU"
    )
    print(model.card)
    print("rare elements:", model.rare_elements())


if __name__ == "__main__":
    main()
