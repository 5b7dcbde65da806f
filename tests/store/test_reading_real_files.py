"""Files as instruments and people saved them."""

import csv

import numpy as np
import pytest

from compsieve.store.errors import InputError
from compsieve.store.joining.join import join_measurements
from compsieve.store.reading import ReadOptions, parse_formula, read_library

pytestmark = pytest.mark.usefixtures("flags")


@pytest.fixture
def lab(shared_data):
    return lambda name, **options: read_library(shared_data / "lab-files" / name, "lab", ReadOptions(**options))


def listed(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


def test_every_measured_library(shared_data):
    for entry in listed(shared_data / "libraries.csv"):
        library = read_library(shared_data / "libraries" / entry["file"], "lab").library
        best = {"min": np.nanmin, "max": np.nanmax}[entry["goal"]](library.values(entry["metric"]))
        assert (len(library), best) == (int(entry["rows"]), pytest.approx(float(entry["best"]), rel=1e-5))
        assert entry["metric"] in library.metrics
        assert not {"P", "Y"} & set(library.elements)


def test_every_formula(shared_data):
    for entry in listed(shared_data / "formulas.csv"):
        if entry["expected"] == "error":
            with pytest.raises(InputError):
                parse_formula(entry["input"])
        else:
            expected = {symbol: float(share) for symbol, share in (p.split("=") for p in entry["expected"].split())}
            assert parse_formula(entry["input"]) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("name", "samples", "elements", "metrics"),
    [
        ("aa.CSV", 342, "Ti Nb Mo Ta W", 0),
        ("0006758 EDX.csv", 342, "Ru Pd Ag", 0),
        ("01_HTsummary_MOBO_initial.txt", 15, "Co Mn Sb Sn Ti", 4),
        ("anait_0029_Ba-Zr_BL.xlsx", 30, "O S Zr Ba", 1),
        ("edx_cleaned_Similarity.csv", 342, "Ru Rh Pd Ir Pt", 1),
        ("10374_Ir_Pd_Pt-Rh_Ru.csv", 342, "Ru Rh Pd Ir Pt", 1),
    ],
)
def test_lab_files(lab, name, samples, elements, metrics):
    library = lab(name).library
    assert (len(library), " ".join(library.elements), len(library.metrics)) == (samples, elements, metrics)


def test_substrate_is_left_out_on_request(lab):
    reading = lab("191017-K2-1_EDX.txt", elements=("Ru", "Pd", "Ag", "Ir", "Pt"))
    assert (reading.library.metrics, reading.library.position) == ((), ("X (mm)", "Y (mm)"))
    assert "6 rows (4, 19," in "".join(reading.warnings)
    assert len(reading.left_out) == 420 - len(reading.library)


def test_files_that_need_a_word_from_the_user(lab):
    with pytest.raises(InputError, match="--measurements"):
        lab("210913_K4_1_Wid.csv")
    with pytest.raises(InputError, match='"composition", "xrf comp", "computational_comp_nearest_xrf"'):
        lab("HER_40_70_all.csv")
    assert len(lab("HER_40_70_all.csv", formula_column="xrf comp").library) == 179


@pytest.mark.parametrize("name", ["0010272_Ag-Au-Pd_resistance_mean.csv", "0010272_Ag-Au-Pd_resistance.csv"])
def test_resistance_joins_by_order_and_by_position_in_other_units(shared_data, lab, name):
    known = read_library(shared_data / "libraries" / "Ag-Au-Pd_resistance_10272.csv", "known").library
    for library, how in ((lab("0010272_Ag-Au-Pd_EDX.csv").library, "order"), (known, None)):
        joined = join_measurements(library, shared_data / "lab-files" / name, ReadOptions(join=how)).library
        assert joined.metrics[-3:] == ("R", "I", "V")
        np.testing.assert_allclose(joined.values("R"), known.values("Resistance"), rtol=1e-12)


def test_a_stage_with_another_origin_joins_only_by_order(shared_data, lab):
    library, path = lab("0006758 EDX.csv").library, shared_data / "lab-files" / "210913_K4_1_Wid.csv"
    with pytest.raises(InputError, match="origin"):
        join_measurements(library, path)
    assert join_measurements(library, path, ReadOptions(join="order")).library.metrics == ("R1", "R2", "R3")
