"""Text in, vectors out: encoders, prompts, the literature and Word2Vec training."""
