"""From papers to word vectors: fetching, reading exports, cleaning text and training."""
