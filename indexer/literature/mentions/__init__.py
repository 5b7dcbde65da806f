"""The index of the literature: which papers mention which words, elements and formulas."""
