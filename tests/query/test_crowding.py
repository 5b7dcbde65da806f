import numpy as np
import pytest
from made_up_libraries import grid, wafer

from compsieve.query.batches.candidates import Candidates
from compsieve.query.batches.crowding import Crowding
from compsieve.query.batches.first_batch import choose


@pytest.mark.parametrize("fractions", [grid(2, 1), grid(3, 5), grid(3, 2), grid(4, 5), grid(5, 10), wafer()])
def test_grids_and_wafers_do_not_crowd(fractions):
    assert Crowding.of(np.random.default_rng(0).permutation(fractions)).strength == 0


def test_many_variants_of_one_composition_are_a_crowd():
    random, favourite = np.random.default_rng(0), np.array([0.5, 0.3, 0.1, 0.1])
    crowding = Crowding.of(np.vstack([random.dirichlet(np.ones(4), 150), random.dirichlet(300 * favourite, 100)]))
    near, far = crowding.scores(np.array([favourite, favourite[::-1]]))
    assert crowding.strength == 1
    assert near > far + 2


def test_a_lone_element_does_not_lead_a_long_list():
    common = ("Bi", "Te", "Se", "Sb", "Sn", "Pb", "Cu", "Ag", "Ge", "S", "Mg", "Si", "Co", "Fe", "Ni", "Ti")
    lone = ("He", "Ne", "Ar", "Kr", "Xe", "Pu", "Np", "Ac")
    random = np.random.default_rng(0)
    fractions = np.zeros((1008, 24))
    fractions[:700, :16] = random.dirichlet(np.full(16, 0.1), 700)
    fractions[700:1000, :3] = random.dirichlet([120, 170, 10], 300)
    fractions[1000:, 16:] = np.eye(8)
    picks = choose(Candidates(common + lone, fractions), 4)
    assert picks.positions.max() < 1000
