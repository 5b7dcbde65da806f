"""Make features from pymatgen's Compositions. Oxidation states are ignored."""

from pymatgen.core import Composition

from compsieve.api.sklearn import CompositionEmbedder

embedder = CompositionEmbedder("properties", pool="mean,range").set_output(transform="pandas")
features = embedder.fit_transform([Composition("LiFePO4"), Composition({"Fe3+": 2, "O2-": 3})])
assert features["properties_range_atomic_number"].tolist() == [23, 18]
