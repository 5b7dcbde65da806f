import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from compsieve.query.similarity import cosines, mixed_cosines
from compsieve.store.model.composition import SYMBOLS, normalise


def case(seed, size, samples):
    rng = np.random.default_rng(seed)
    elements = tuple(rng.choice(SYMBOLS, size, replace=False))
    vectors = (1 + rng.normal(size=(size + 2, 50))).astype(np.float32)
    return rng, elements, rng.random((samples, size)), vectors[:size], vectors[size:]


cases = st.builds(case, st.integers(0, 1000), st.integers(1, 9), st.integers(1, 70))


@given(cases)
def test_the_gram_form_is_the_cosine_of_the_mix(case):
    _, elements, amounts, basis, concepts = case
    fractions = normalise(elements, amounts)
    direct = cosines(fractions @ basis.astype(np.float64), concepts)
    np.testing.assert_allclose(mixed_cosines(elements, fractions, basis, concepts), direct, rtol=0, atol=1e-14)


@given(cases)
def test_no_bit_depends_on_the_order_of_rows_or_columns_or_on_the_other_concept(case):
    rng, elements, amounts, basis, concepts = case
    scores = mixed_cosines(elements, normalise(elements, amounts), basis, concepts)
    rows, columns = rng.permutation(len(amounts)), rng.permutation(len(elements))
    moved = [elements[column] for column in columns]
    again = mixed_cosines(moved, normalise(moved, amounts[rows][:, columns]), basis[columns], concepts[1:])
    assert np.array_equal(again[:, 0], scores[rows, 1])
