import numpy as np
import periodictable
import pytest

from compsieve.indexer.encoders.element_tables.properties import element_properties
from compsieve.store.model.composition import SYMBOLS


def test_every_element_has_a_finite_vector_and_the_usual_ones_differ():
    vectors = element_properties().vectors(SYMBOLS)
    assert np.isfinite(vectors).all()
    assert len(np.unique(vectors[:103], axis=0)) == 103


@pytest.mark.parametrize("element", ["Li", "Al", "Fe", "Pd", "Ce", "Pt", "Bi"])
def test_numbers_and_densities_agree_with_another_table(element):
    table = element_properties()
    row = dict(zip(table.names, table.values[SYMBOLS.index(element)], strict=True))
    other = periodictable.elements.symbol(element)
    assert row["atomic_number"] == other.number
    assert row["density_g_cm3"] == pytest.approx(other.density, rel=0.02)
