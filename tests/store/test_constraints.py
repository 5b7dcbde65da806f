import json

import numpy as np
import pytest

from compsieve.store.errors import InputError
from compsieve.store.model.constraints import Constraints


def test_options_and_mappings_say_the_same():
    typed = Constraints.parse(["ru=:5", "Pt = 10:40, Ag=20:"], ["pd,Ag", "Pd"], 3)
    mapped = Constraints.parse({"Ag": (20, None), "Pt": "10:40", "Ru": [0, 5]}, ["Ag", "Pd"], 3)
    assert typed == mapped == Constraints({"Ag": (20, 100), "Pt": (10, 40), "Ru": (0, 5)}, ("Ag", "Pd"), 3)
    assert json.dumps(typed.to_json()) == json.dumps(mapped.to_json())
    assert Constraints.parse(**typed.to_json()) == typed


def test_no_constraint_is_falsy():
    assert not Constraints.parse([], [], None)
    assert Constraints.parse(max_elements=2)


def test_bounds_include_their_ends_despite_rounding():
    platinum = np.array([0.069, 0.07, 0.1 + 0.2, np.float32(0.3), 0.301])
    allowed = Constraints.parse(["Pt=7:30"]).allows(["Pt", "Ag"], np.column_stack([platinum, 1 - platinum]))
    assert allowed.tolist() == [False, True, True, True, False]


def test_a_bound_may_sum_elements():
    constraints = Constraints.parse(["ru + pd=20:70"])
    fractions = np.array([[0.9, 0.1, 0], [0.8, 0, 0.2], [0.3, 0.3, 0.4], [0.2, 0.4, 0.4]])
    assert constraints.allows(["Ag", "Pd", "Ru"], fractions).tolist() == [False, True, True, False]
    assert constraints == Constraints.parse({"Pd+Ru": (20, 70)}) == Constraints.parse(**constraints.to_json())
    assert constraints.present == []


def test_required_elements_and_their_maximum_number():
    fractions = np.array([[1, 0, 0], [0, 0.5, 0.5], [0.5, 0.5, 0], [0.5, 0.25, 0.25]])
    allowed = Constraints.parse(require="Ag", max_elements=2).allows(["Ag", "Pd", "Pt"], fractions)
    assert allowed.tolist() == [True, False, True, False]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bounds": ["Pt+pt=:5"]}, "names an element twice"),
        ({"bounds": ["Pt+=:5"]}, "not an element symbol"),
        ({"bounds": ["Pt"]}, 'cannot read the bound "Pt"'),
        ({"bounds": ["Pt=10"]}, 'cannot read the bound "Pt=10"'),
        ({"bounds": ["Pt=a:b"]}, "write Pt=10:40"),
        ({"bounds": {"Pt": 10}}, "cannot read the bound"),
        ({"bounds": ["Pt=40:10"]}, "from low to high"),
        ({"bounds": ["Pt=nan:"]}, "from low to high"),
        ({"bounds": ["Pt=:140"]}, "0 to 100"),
        ({"bounds": ["Pt=10:", "pt=:40"]}, "Pt has two bounds"),
        ({"bounds": ["Pt=60:", "Ag=50:"]}, "add up to 110"),
        ({"bounds": ["Pt=:0.4", "Ag=:0.8"]}, "only 1.2 at.%"),
        ({"bounds": ["Xx=1:2"]}, '"Xx" is not an element'),
        ({"bounds": ["Ru=1:2"]}, "names Ru, but the elements are Ag, Pt"),
        ({"require": ["Ru"]}, "names Ru"),
        ({"bounds": ["Pt=:0"], "require": ["Pt"]}, "Pt is required"),
        ({"bounds": ["Pt=5:"], "require": ["Ag"], "max_elements": 1}, "Ag, Pt must all be present"),
        ({"max_elements": 0}, "whole number"),
        ({"max_elements": 2.5}, "whole number"),
    ],
)
def test_bad_constraints_are_refused_with_the_cause(options, message):
    with pytest.raises(InputError, match=message):
        Constraints.parse(**options).allows(["Ag", "Pt"], np.array([[0.5, 0.5]]))
