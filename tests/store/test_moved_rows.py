"""A log comes again with a corrected id or setting, or its name is used for another round."""

import pytest
from lab_tables import join, read

from compsieve.store.errors import AmbiguityError


def added(*logs, header="id,R", **options):
    """A wafer after editions of one file, whose rows are set apart by spaces. The options are for the last."""
    library = read("\n".join(["id,Ag,Pd", *(f"{name},{n + 1},{99 - n}" for n, name in enumerate("abcdefgh"))])).library
    for number, log in enumerate(logs, 1):
        reading = join(
            library, "\n".join([header, *log.split()]), "log.csv", **(options if number == len(logs) else {})
        )
        library = reading.library
    return reading


def measured(reading):
    return "".join(sorted("abcdefgh"[sample] for sample in reading.library.readings("R").samples))


@pytest.mark.parametrize(
    ("logs", "replaced", "both"),
    [
        (["a,2.11 b,2.42 c,2.93", "a,2.11 d,2.42 c,2.93"], "acd", "abcd"),
        (["a,2.11 b,2.4 c,2.93", "d,2.11 e,2.4 f,2.93"], "def", "abcdef"),
        (["a,2.11", "b,2.11"], "b", "ab"),
        (["a,1 b,2 c,failed", "a,1 b,2 d,failed"], "abd", "abcd"),
        (["a,1 b,2", "a,1 b,2 c,3", "a,1 b,2 d,3 e,4"], "abde", "abcde"),
        (["a,7 b,8", "c,2.11 d,2.42 f,3", "c,2.11 e,2.42 f,3"], "abcef", "abcdef"),
    ],
)
def test_a_moved_row_is_asked_about(logs, replaced, both):
    with pytest.raises(AmbiguityError, match="no longer lists"):
        added(*logs)
    corrected = added(*logs, remeasured="replace")
    assert measured(corrected) == replaced
    assert "Withdrew what this file gave before" in corrected.summary
    assert measured(added(*logs, remeasured="repeat")) == both


@pytest.mark.parametrize(
    ("logs", "samples"),
    [
        (["a,0 b,1", "c,1 d,0"], "abcd"),
        (["a,0 b,1", "b,1 c,0"], "abc"),
        (["a,failed b,<0.00125 c,100", "d,failed e,<0.00125 f,100"], "abcdef"),
        (["a,9.999 b,9.999", "c,9.999 d,9.999"], "abcd"),
        (["a,2.11 b,2.42 c,2.93", "d,2.42 e,1.57 f,3.01"], "abcdef"),
        (["a,2.11", "b,1.57 c,2.11 d,3.01"], "abcd"),
        (["a,2.11 b,2.42", "c,1.57 d,3.01 e,1.88", "c,1.57 d,3.01 e,1.88 f,2.11"], "abcdef"),
        (["a,2.11 b,2.42", "a,2.11 b,2.42 c,2.42"], "abc"),
    ],
)
@pytest.mark.parametrize("mode", [None, "replace"])
def test_values_that_coincide_have_not_moved(logs, samples, mode):
    assert measured(added(*logs, remeasured=mode)) == samples


def test_a_row_moves_with_all_of_its_metrics():
    assert measured(added("a,2.11,5", "b,2.11,6", header="id,R,H")) == "ab"
    moved = added("a,2.11,5", "b,2.11,5", header="id,R,H", remeasured="replace")
    assert moved.library.readings("H").samples.tolist() == [1]


def test_a_row_moves_to_other_conditions():
    logs = ["a,300,2.11 b,300,2.42", "a,400,2.11 b,400,2.42"]
    moved = added(*logs, header="id,anneal_C,R", remeasured="replace")
    assert moved.library.readings("R").conditions.tolist() == ["anneal_c=400"] * 2


def test_ids_that_were_off_by_one_leave_no_reading_behind():
    assert measured(added("a,2.11 b,2.42 c,2.93", "b,2.11 c,2.42 d,2.93", remeasured="replace")) == "bcd"
