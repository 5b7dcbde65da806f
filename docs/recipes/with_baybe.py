"""Give BayBE the compositions' vectors as a parameter's descriptors."""

from baybe import Campaign
from baybe.parameters import CustomDiscreteParameter
from baybe.searchspace import SearchSpace
from baybe.targets import NumericalTarget

from compsieve.api.sklearn import CompositionEmbedder

oxides = ["NiO", "Co3O4", "Fe2O3", "MnO2", "RuO2", "IrO2"]
descriptors = CompositionEmbedder("properties").set_output(transform="pandas").fit_transform(oxides)
descriptors = descriptors.set_axis(oxides).astype(float).loc[:, lambda frame: frame.nunique() > 1]
space = SearchSpace.from_product([CustomDiscreteParameter("oxide", descriptors)])
campaign = Campaign(space, NumericalTarget("current").to_objective())
campaign.add_measurements(campaign.recommend(3).assign(current=[1.2, 0.4, 2.0]))
assert campaign.recommend(1)["oxide"].item() in oxides
