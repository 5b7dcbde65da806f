import numpy as np
import pyarrow as pa
import pytest

from compsieve.indexer.prompts import PromptOptions, composition_prompts
from compsieve.store.errors import InputError
from compsieve.store.model.library import Library

LIBRARY = Library(
    "a",
    ("Pt", "Ag", "Pd"),
    np.array([[0, 0.5, 0.5], [0.25, 0.75, 0]]),
    np.array([1, 2]),
    {"anneal": pa.chunked_array([[500.0, None]])},
)


def test_elements_are_alphabetical_and_zeros_are_left_out():
    assert composition_prompts(LIBRARY, PromptOptions()) == [
        "material composition: Ag=0.500, Pd=0.500",
        "material composition: Ag=0.750, Pt=0.250",
    ]


def test_template_digits_and_tags():
    options = PromptOptions.parse("{x} 5% {composition}", 2, ["made=sputtered"], ["anneal"])
    assert composition_prompts(LIBRARY, options) == [
        "{x} 5% Ag=0.50, Pd=0.50 [tags: anneal=500; made=sputtered]",
        "{x} 5% Ag=0.75, Pt=0.25 [tags: made=sputtered]",
    ]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"template": "alloy"}, "{composition}"),
        ({"digits": 0}, "digits"),
        ({"tags": ["hot"]}, "anneal=500C"),
        ({"tags": ["a=1", "a=2"]}, "name of its own"),
        ({"tag_columns": ["oven"]}, 'no column "oven"'),
    ],
)
def test_bad_options_name_their_cause(options, cause):
    with pytest.raises(InputError, match=cause):
        composition_prompts(LIBRARY, PromptOptions.parse(**options))
