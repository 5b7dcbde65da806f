"""From an abstract to its sentences, words and elements."""
