import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from compsieve.store.joining.ids import match_ids, off_by_one
from compsieve.store.joining.matches import NONE, SEVERAL

IDS = st.lists(st.none() | st.sampled_from(["a", "b", "c", "d", "1", "20"]), max_size=8)


def column(values, kind=None):
    return pa.chunked_array([pa.array(values, kind)])


@settings(derandomize=True)
@given(IDS, IDS)
def test_an_id_finds_its_one_sample(ours, theirs):
    def place(wanted):
        if wanted is None or wanted not in ours:
            return NONE
        return ours.index(wanted) if ours.count(wanted) == 1 else SEVERAL

    found = match_ids(column(ours, pa.string()), column(theirs, pa.string()))
    assert found.tolist() == [place(wanted) for wanted in theirs]


@pytest.mark.parametrize(
    ("ours", "theirs", "expected"),
    [
        (range(12), range(12, 0, -1), True),
        ([1, 2, 2], ["1", "0"], True),
        (range(12), range(12), False),
        (range(12), range(1, 12), False),
        ([0, 1, 3], [1, 2, 3], False),
        ([0, None], [1, 2], False),
    ],
)
def test_counts_from_zero_and_from_one_are_told_apart(ours, theirs, expected):
    assert off_by_one(column(list(ours)), column(list(theirs))) is expected
