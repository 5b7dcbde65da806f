"""What a joined file's cells become: bounds, errors, conditions, units, and values that are only carried along."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lab_tables import cells, join, read

from compsieve.store.errors import InputError
from compsieve.store.joining.rounding import is_displayed_as, is_same
from compsieve.store.model.readings import Cell, Kind
from compsieve.store.reading.units import decades_between, is_unit


@pytest.fixture
def film():
    return read("id,Ag,Pd\na,10,90\nb,50,50\nc,90,10").library


def joined(library, *files):
    """Each file is its text, or its text and what it does to earlier values."""
    for number, file in enumerate(files):
        text, how = (file, None) if isinstance(file, str) else file
        library = join(library, text, f"{number}.csv", remeasured=how).library
    return library


def listed(library, metric):
    readings = library.readings(metric)
    return sorted(zip(readings.samples.tolist(), readings.values.tolist(), strict=True))


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from([0.1, 0.2, 0.7])), min_size=2, max_size=7), st.data())
def test_a_value_does_not_depend_on_how_its_readings_are_split_over_files(rows, data):
    film, lines = read("id,Ag,Pd\na,1,9\nb,5,5\nc,9,1").library, [f"{name},{value}" for name, value in rows]
    shuffled = data.draw(st.permutations(lines))
    cut = data.draw(st.integers(1, min(2, len(lines) - 1)))
    parts = [("\n".join(["id,R", *part]), "repeat") for part in (shuffled[:cut], shuffled[cut:])]
    whole = joined(film, "\n".join(["id,R", *lines]))
    assert listed(whole, "R") == sorted(("abc".index(name), value) for name, value in rows)
    assert joined(film, *parts).digest == whole.digest


def test_a_file_that_comes_again_as_repeats_adds_only_its_new_rows(film):
    log = "id,R\na,1\nb,2\nc,3"
    first = joined(film, "id,R\na,1", (log, "repeat"))
    assert listed(first, "R") == [(0, 1), (0, 1), (1, 2), (2, 3)]
    assert join(first, log, "a copy.csv", remeasured="repeat").library is first
    assert listed(join(first, f"{log}\nb,2", "1.csv", remeasured="repeat").library, "R")[2:4] == [(1, 2), (1, 2)]


def test_a_log_that_has_grown_does_not_bring_back_its_withdrawn_values(film):
    library = joined(film, "id,R\na,1\nb,99", ("id,R\nb,99", "withdraw"))
    grown = join(library, "id,R\na,1\nb,99\nc,3", "0.csv")
    assert (cells(grown.library, "R"), "since corrected or withdrawn" in grown.summary) == ([1, None, 3], True)


def test_a_dropout_among_replicates_is_withdrawn_alone(film):
    library = joined(film, "id,R\na,2.5\na,3.5\na,0")
    assert listed(library, "R") == [(0, 0), (0, 2.5), (0, 3.5)]
    assert cells(joined(library, ("id,R\na,0", "withdraw")), "R")[0] == 3
    assert cells(join(library, "id,R\na,2.5\na,3.5", "0.csv", remeasured="replace").library, "R")[0] == 3


def test_bounds_and_errors_are_kept_whether_typed_or_joined(film):
    typed = read("id,Ag,Pd,s\na,10,90,<1E-9\nb,50,50,410 ± 12\nc,90,10,>500").library
    for library in (typed, joined(film, "id,s\na,<1E-9\nb,410 ± 12\nc,>500")):
        readings = library.readings("s")
        assert cells(library, "s") == [None, 410, None]
        assert readings.kinds.tolist() == [Kind.BELOW, Kind.VALUE, Kind.ABOVE]
        np.testing.assert_equal([readings.values, readings.errors], [[1e-9, 410, 500], [np.nan, 12, np.nan]])


@pytest.mark.parametrize(
    "files",
    [
        ["id,T (K),R\na,4.2,1\na,295,3\nb,295,5"],
        ["id,T (K),R\na,4.2,1", "id,Temperature [K],R\na,295,3\nb,295,5"],
    ],
)
def test_readings_under_different_conditions_are_never_averaged(film, files):
    library = joined(film, *files)
    assert library.metrics == ("R at T=4.2 K", "R at T=295 K")
    assert [cells(library, metric) for metric in library.metrics] == [[1, None, None], [3, 5, None]]
    back = joined(library, "rank,row,R at T=4.2 K,R at T=295 K\n1,1,1,3\n2,3,7,")
    assert (back.metrics, cells(back, "R at T=4.2 K")) == (library.metrics, [1, None, 7])
    assert cells(joined(library, ("id,R\nb,6", "replace")), "R at T=295 K") == [3, 6, None]
    with pytest.raises(InputError, match="under several conditions"):
        joined(library, ("id,R\na,2", "replace"))


def test_a_later_anneal_is_not_shown_beside_the_value_from_before_it(film):
    library = joined(film, "id,R\na,1", "id,anneal_C,R\na,500,3\nb,500,5")
    assert [cells(library, name) for name in ("R", "R at anneal_c=500")] == [[1, None, None], [3, 5, None]]
    assert cells(library, "anneal_C") == [None, 500, None]


@pytest.mark.parametrize(
    ("text", "metrics"),
    [
        ("id,E (V),j\na,1.5,1\na,1.6,4\nb,1.5,2\nb,1.6,8", ("j at E=1.5 V", "j at E=1.6 V")),
        ("id,trial,j\na,1,1.5\na,2,4\nb,1,2\nb,2,8", ("trial", "j")),
        ("id,T (C),j\na,23.41,1\na,23.57,4", ("T (C)", "j")),
        ("id,T (K)\na,900\nb,1100", ("T (K)",)),
    ],
)
def test_only_settings_are_conditions(film, text, metrics):
    assert joined(film, text).metrics == metrics


def test_a_column_of_units_converts_or_stops(film):
    library = joined(film, "id,I,unit\na,2,mA\nb,400,µA\nc,3,mA")
    assert (cells(library, "I"), library.units["I"]) == ([2, 0.4, 3], "mA")
    assert cells(joined(library, ("id,I,unit\nc,0.005,A", "replace")), "I")[2] == 5
    assert cells(read("Ag,Pd,j,unit\n1,1,2,mA\n1,2,400,uA\n1,3,3,mA").library, "j") == [2, 0.4, 3]
    with pytest.raises(InputError, match="V cannot be converted to mA"):
        joined(film, "id,I,unit\na,2,mA\nb,4,V\nc,3,mA")


@pytest.mark.parametrize(
    ("unit", "wanted", "decades"),
    [("kΩ", "ohm", 3), ("uA/cm²", "mA/cm2", -3), ("mm2", "m2", -6), ("MPa", "GPa", -3), ("min", "s", None)],
)
def test_prefixes(unit, wanted, decades):
    assert decades_between(unit, wanted) == decades


def test_a_bracket_continues_a_metric_only_if_it_is_a_unit(film):
    assert all(map(is_unit, ["GPa", "mA cm-2", "µΩ cm", "W/mK", "V vs. RHE", "%", "HV", "Ohm/sq", "10^-3 S/cm"]))
    assert not any(map(is_unit, ["aged", "dark", "std", "as-dep", "max", "2nd run", "300 K", "after HT"]))
    assert joined(film, "id,Modulus\na,1", "id,Modulus (aged)\nb,2").metrics == ("Modulus", "Modulus (aged)")
    assert joined(film, "id,Modulus\na,1", "id,Modulus (GPa)\nb,2").metrics == ("Modulus",)


@given(st.floats(1e-12, 1e12), st.integers(3, 15))
def test_a_rounded_value_is_recognised(value, digits):
    rounded, precise = Cell(Kind.VALUE, float(f"{value:.{digits}g}")), Cell(Kind.VALUE, value)
    assert is_displayed_as(rounded, precise)
    assert digits < 6 or (is_same(rounded, precise) and is_same(precise, rounded))


def test_values_that_differ_in_their_last_digits_are_different(film):
    with pytest.raises(InputError, match="4999910 against 4999930"):
        joined(film, "id,f\na,4999910", "id,f\na,4999930")


def test_a_batch_file_changes_nothing_that_it_only_carries_along(film):
    before = "id,d,Notes\na,210.4567,thick\nb,300,\nc,5,"
    library = joined(film, before, ("id,d,Notes\na,21,checked", "replace"), ("id,d\nb,300", "withdraw"))
    batch = "rank,row,id,d,Notes,H\n1,1,a,2.10E+02,thick,{}\n2,2,b,300,,2"
    library = joined(library, batch.format(1), (batch.format(1.5), "replace"))
    assert [cells(library, name) for name in ("d", "H")] == [[21, None, 5], [1.5, 2, None]]
    assert cells(library, "Notes")[0] == "checked"
    assert cells(joined(library, (batch.format(1), "replace")), "H")[0] == 1


def test_rows_of_another_library_in_an_export_are_left_out(film):
    text = "screen,library,model,mode,rank,row,R\n1f,lab,w2v,elements,1,1,4\n2e,aged,w2v,elements,1,1,8"
    library = joined(film, text)
    assert (list(library.columns), cells(library, "R")) == (["id", "R"], [4, None, None])


def test_wafers_of_one_library_may_share_their_ids():
    both = read("wafer,id,Ag,Pd\nW1,a,1,9\nW1,b,2,8\nW2,a,3,7\nW2,b,4,6").library
    assert cells(joined(both, "wafer,id,R\nW2,a,5\nW1,b,6"), "R") == [None, 6, 5, None]


@pytest.mark.parametrize("key", ["row", "id", "order"])
def test_no_key_overrides_a_composition_that_disagrees(film, key):
    with pytest.raises(InputError, match="another composition"):
        join(film, "row,id,Ag,Pd,R\n1,a,90,10,1\n2,b,50,50,2\n3,c,10,90,3", join=key)


def test_a_wafer_that_only_the_measurements_name_matters_where_rows_would_be_averaged(film):
    assert cells(joined(film, "plate,id,R\nP1,a,1", "plate,id,R\nP1,b,2\nP2,c,3"), "R") == [1, 2, 3]
    with pytest.raises(InputError, match="row 2: an earlier row of another wafer"):
        joined(film, "Wafer ID,id,R\nW1,a,1\nW2,a,2")


def test_fractions_do_not_join_percentages(film):
    percent, fractions = "id,FE\na,85%", "id,FE\nb,0.4"
    for files in ((percent, fractions), (fractions, percent)):
        with pytest.raises(InputError, match="looks like fractions"):
            joined(film, *files)
    assert cells(joined(film, percent, "id,FE\nb,0.4%", "id,FE\nc,12"), "FE") == [85, 0.4, 12]
