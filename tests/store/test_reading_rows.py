"""Rows that give no sample, rows that a balance fills up, and lists of compositions."""

from collections import UserDict
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from lab_tables import cells, read, shares

from compsieve.store.errors import AmbiguityError, InputError
from compsieve.store.reading import read_compositions, read_library

pytestmark = pytest.mark.usefixtures("flags")


def test_an_unreadable_formula_costs_its_own_row():
    reading = read("formula,j\nAuCu,1\nAu-Cu,2\n,3\nNiO,4\nNi-Fe,5\nFe2O3,6\nMean,3.5")
    assert reading.library.rows.tolist() == [1, 4, 6]
    assert [(each.row, each.written) for each in reading.left_out] == [(2, "Au-Cu"), (3, ""), (5, "Ni-Fe"), (7, "Mean")]
    (warning,) = reading.warnings
    assert "left out 4 rows (--left-out lists them all)" in warning
    assert '2 rows (2, 5), "Au-Cu", "Ni-Fe": it lists elements' in warning


@pytest.mark.parametrize(("good", "cause"), [("", "none of the formulas"), ("AuCu\n" * 7, "only 7 of the 15 formulas")])
def test_a_file_that_is_mostly_unreadable_is_refused(good, cause):
    with pytest.raises(InputError, match=f"(?s){cause}.*without their shares"):
        read("formula\n" + good + "Au-Cu\n" * 8)


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("id,formula,j\nabc,AuCu,1\nxyz,NiO,2\nsum,CuO,3", [1, 2, 3]),
        ("id,formula,j\nmin,AuCu,1\nmax,NiO,2\nabc,CuO,3", [1, 2, 3]),
        ("id,Au,Cu,j\na,10,90,1\nmax,20,80,2\nc,70,30,3", [1, 2, 3]),
        ("id,Au,Cu,j\na,10,90,1\nb,20,80,2\nstd,70,30,3", [1, 2, 3]),
        ("id,Au,Cu,j\na,10,90,1\nb,30,70,2\nmax,30,90,2", [1, 2]),
        ("id,Au,Cu,j\na,10,90,1\nb,30,70,2\nMean,20,80,1.5\nc,90,10,7", [1, 2, 4]),
        ("id,Au,Cu,j\na,10,90,1\nb,30,70,2\nTotal,,,7", [1, 2]),
        ("id,formula,j\na,AuCu,1\nb,AuCu,2\nmean,AuCu,1.5", [1, 2]),
    ],
)
def test_a_sample_may_be_named_like_a_statistic(text, rows):
    assert read(text).library.rows.tolist() == rows


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("Cr,Ni,Fe\n18,8,bal.\n25,20,Balance", {}),
        ("Cr,Ni,Fe\n18,8,Rem.\n25,20,55", {}),
        ("Cr (at.%),Ni (at.%)\n18,8\n25,20", {"balance": "Fe"}),
        ("Cr,Ni,Fe\n18,8,\n25,20,55", {"balance": "iron"}),
        ("x_Cr,x_Ni\n0.18,0.08\n0.25,0.2", {"balance": "Fe"}),
        ("Cr,Ni,j\n18,8,1\n25,20,2", {"balance": "Fe", "elements": ("Cr", "Ni", "Fe")}),
        ("formula\nCr18Ni8\nFe55Cr25Ni20", {"balance": "Fe"}),
    ],
)
def test_the_balance_is_the_rest(text, options):
    expected = [{"Cr": 0.18, "Ni": 0.08, "Fe": 0.74}, {"Cr": 0.25, "Ni": 0.2, "Fe": 0.55}]
    assert shares(read(text, **options).library) == expected


def test_a_low_alloy_steel_is_in_percent():
    library = read("C wt%,Mn wt%,V wt%,HV\n0.1,0.4,0,120\n0.2,0.5,0.1,150", balance="Fe").library
    moles = np.array([0.1 / 12.011, 0.4 / 54.938, 99.5 / 55.845])
    assert (library.elements, library.metrics) == (("C", "Mn", "V", "Fe"), ("HV",))
    assert library.fractions[0, 0] == pytest.approx(moles[0] / moles.sum(), rel=1e-4)


def test_one_letter_additions_need_no_sums_beside_a_balance():
    text = "C,Mn,Cr,V,W,HV\n0.3,0.4,5,1,0,520\n0.9,0.3,4,2,6,800"
    assert read(text, balance="Fe").library.elements == ("C", "Mn", "Cr", "V", "W", "Fe")
    assert shares(read("Pd,j\n20,1", balance="Ag").library) == [{"Pd": 0.2, "Ag": 0.8}]


def test_rows_that_a_balance_cannot_fill_are_left_out():
    reading = read("Cr,Ni,Fe\n18,8,bal.\n70,50,bal.\n18,bal.,bal.\n20,bal.,10")
    assert shares(reading.library)[1] == {"Cr": 0.2, "Ni": 0.7, "Fe": 0.1}
    assert [each.row for each in reading.left_out] == [2, 3]


@pytest.mark.parametrize(
    ("text", "balance"),
    [
        ("C (wt.%),Cr (wt.%),Ni (wt.%)\n0.05,18,8\n0.03,17,12", "Fe"),
        ("C,Si,Mn,Cr\n0.2,0.3,0.8,1.1\n0.4,0.3,0.7,1.5", "Fe"),
        ("Fe wt%,Si wt%,Mg wt%\n0.2,7,0.3\n0.5,10,0.4", "Al"),
    ],
)
def test_additions_alone_are_not_blown_up_to_a_whole(text, balance):
    with pytest.raises(AmbiguityError, match=f"--balance {balance}") as caught:
        read(text)
    assert caught.value.option == "balance"
    assert shares(read(text, balance=balance).library)[0][balance] > 0.7


def test_named_elements_may_be_ratios():
    assert shares(read("Ag at%,Pd at%\n5,15", elements=("Ag", "Pd")).library) == [{"Ag": 0.25, "Pd": 0.75}]


@pytest.mark.parametrize(
    "cell", ["<LOD", "<\u00a0LOQ", "< 0.01", "b.d.l.", "BDL", "<DL", "trace", "not detected", "n.d.", "ND"]
)
def test_an_element_that_was_not_detected_is_zero(cell):
    reading = read(f"Ag,Pd,Pt\n25,75,{cell}\n20,30,50")
    assert shares(reading.library)[0] == {"Ag": 0.25, "Pd": 0.75}
    assert "read as zero" in reading.warnings[0]


def test_an_element_that_may_not_have_been_determined_costs_its_row():
    assert [each.row for each in read("Ag,Pd,Pt\n25,35,n.d.\n20,30,50").left_out] == [1]


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("MA,FA,Pb,Br\n1,0,1,3\n0,1,1,3", '"MA", "FA"'),
        ("La,Sr,vacancy,Mn,j\n0.7,0.3,0,1,5\n0.6,0.3,0.1,1,6\n0.5,0.3,0.2,1,7", '"vacancy"'),
        ("Mm,Ni,Co\n20,70,10\n25,70,5\n15,60,25", '"Mm"'),
    ],
)
def test_parts_of_a_composition_that_are_no_elements_are_named(text, named):
    with pytest.raises(AmbiguityError, match=named):
        read(text)


@pytest.mark.parametrize("headers", ["Ag (vol%),W (vol%)", "Ag v/v,W v/v", "In vol.%\nAg,W", "Ag (nm),W (nm)"])
def test_volumes_and_sizes_are_not_atoms(headers):
    with pytest.raises(AmbiguityError, match="not atomic or weight percent"):
        read(f"{headers}\n50,50\n20,80")


def test_volumes_are_converted_on_request():
    library = read("Al (vol%),Pb (vol%)\n50,50", elements=("Al", "Pb")).library
    assert library.fractions[0, 0] == pytest.approx(18.26 / (18.26 + 10.0), abs=0.002)  # molar volumes, in cm³


@dataclass(frozen=True)
class Species:
    symbol: str
    charge: int = 0


@pytest.mark.parametrize(
    "items",
    [
        [{"Ni": 0.5, "Fe": 0.5, "P": 1}, {"V": 3}],
        [UserDict({Species("Ni"): 1, Species("Fe", 2): 0.5, Species("Fe", 3): 0.5, Species("P"): 2}), {"V5+": 1}],
        ("NiFeP2", {"V": 1}),
        np.array(["NiFeP2", "V"]),
        pd.Series([{"Ni": 1, "Fe": 1, "P": 2}, "V"], index=[7, 3]),
    ],
)
def test_the_keys_of_a_dict_are_elements(items):
    expected = [{"Ni": 0.25, "Fe": 0.25, "P": 0.5}, {"V": 1}]
    reading = read_library(items, "list")
    assert (shares(reading.library), reading.warnings) == (expected, ())
    assert shares(read_compositions(items)) == expected


def test_other_keys_are_columns():
    library = read_library([{"X": 1, "Y": 2, "Ag": 20, "Pd": 80, "R": 1.5}, {"X": 2, "Y": 2, "Ag": 1}], "list").library
    assert (library.elements, library.position, cells(library, "R")) == (("Ag", "Pd"), ("X", "Y"), [1.5, None])
    library = read_library([{"formula": "MgB2", "Tc": 39}], "list").library
    assert (library.elements, library.metrics) == (("Mg", "B"), ("Tc",))


def test_compositions_keep_their_positions():
    elements, fractions, reasons = read_compositions(["Ag", None, "Ag-Pd", {"Pd": -1}, {"R": 1}, 3, {}, {"Pd": 2}])
    assert (elements, sorted(reasons)) == (("Ag", "Pd"), [1, 2, 3, 4, 5, 6])
    assert fractions.tolist() == [[1, 0], *[[0, 0]] * 6, [0, 1]]
    assert read_compositions([]).fractions.shape == (0, 0)
