import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lab_tables import read, shares

from compsieve.store.errors import InputError, LimitError
from compsieve.store.model.composition import SYMBOLS
from compsieve.store.reading import parse_formula
from compsieve.store.reading.columns import formulas as formula_columns


@pytest.mark.parametrize(
    ("text", "amounts"),
    [
        ("Au05Cu95", {"Au": 5, "Cu": 95}),
        ("Au: 0.2, Cu: 0.8", {"Au": 1, "Cu": 4}),
        ("Au20%-Cu80%", {"Au": 1, "Cu": 4}),
        ("Au$_{20}$Cu<sub>80</sub>", {"Au": 1, "Cu": 4}),
        ("Au-1e-2-Cu-1", {"Au": 1, "Cu": 100}),
        ("20Au-80Cu", {"Au": 1, "Cu": 4}),
        ("Au0Cu1", {"Cu": 1}),
        ("Ca3(PO4)2", {"Ca": 3, "P": 2, "O": 8}),
        ("CuSO4*5H2O", {"Cu": 1, "S": 1, "O": 9, "H": 10}),
        ("0.75BaO-0.25TiO2", {"Ba": 3, "O": 5, "Ti": 1}),
        ("(FeCo)0.8B0.2", {"Fe": 2, "Co": 2, "B": 1}),
        ("(Fe25Co75)80B20", {"Fe": 1, "Co": 3, "B": 1}),
        ("[(FeCo)80B20]50Nb50", {"Fe": 2, "Co": 2, "B": 1, "Nb": 5}),
        ("(GeTe)0.5(Sb2Te3)0.5", {"Ge": 1, "Sb": 2, "Te": 4}),
        ("Na1N1", {"Na": 1, "N": 1}),
    ],
)
def test_spellings(text, amounts):
    assert parse_formula(text) == pytest.approx({symbol: n / sum(amounts.values()) for symbol, n in amounts.items()})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("NaN", "missing value, or sodium"),
        ("CuSO4.5H2O", "decimal point or mark a hydrate"),
        ("Au0,2Cu0,8", "comma"),
        ("XyO2", "Xy is not an element"),
        ("D2O", "D is not an element"),
        ("Ti-6Al-4V", "by weight"),
        ("Au-Cu", "without their shares"),
        ("(Ni,Fe)3Al", "without their shares"),
        ("20Au80Cu", "starts with a number"),
        ("Pt/C", '"/C"'),
        ("LaMnO3-δ", "deficit"),
        ("Au1-xCux", "not an element"),
        ("Fe3+", '"\\+"'),
        ("Ni(OH", "brackets"),
        ("(NiO·H2O)2", "brackets"),
        ("Ni()2", "empty"),
        ("", "empty"),
        ("Au0", "all zero"),
    ],
)
def test_refusals(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_formula(text)


def test_limits(monkeypatch):
    for text in ("H" * 301, "(" * 7 + "H" + ")" * 7):
        with pytest.raises(LimitError, match='row 2, column "formula"'):
            read(f"formula\nAuCu\n{text}")
    monkeypatch.setattr(formula_columns, "INTRICATE_FORMULAS", 1)
    with pytest.raises(LimitError):
        read("formula\nNi(OH)2\nCo(OH)2")


def test_a_formula_column_is_found_by_its_cells():
    library = read("well,film,electrolyte,j\nB1,Au3Cu,KOH,1\nB2,n/a,KOH,2\nC1,Na,KOH,3\nC2,Ni(OH)2,KOH,4").library
    assert shares(library) == [{"Au": 0.75, "Cu": 0.25}, {"Na": 1}, {"Ni": 0.2, "O": 0.4, "H": 0.4}]
    assert library.rows.tolist() == [1, 3, 4]


def test_several_formula_columns_are_asked_about():
    text = "nominal,measured\nAuCu,Au3Cu\nAuCu3,AuCu4"
    with pytest.raises(InputError, match=r'"nominal", "measured".*--formula-column'):
        read(text)
    assert shares(read(text, formula_column="Measured").library)[0] == {"Au": 0.75, "Cu": 0.25}


def test_commas_in_formulas_follow_the_file():
    assert shares(read("formula;j\nAu0,2Cu0,8;1,5").library) == [{"Au": 0.2, "Cu": 0.8}]
    for text in ("formula;j\nAu0,2Cu0,8;1.5", "formula\nAu0,2Cu0,8"):
        with pytest.raises(InputError, match=r'row 1, column "formula".*comma'):
            read(text)


amounts = st.sampled_from(["", "1", "2", "05", "0.25", ".5", "33.333"])
terms = st.lists(st.tuples(st.sampled_from(SYMBOLS), st.sampled_from(["", " "]), amounts), min_size=1, max_size=5)
scraps = st.lists(st.sampled_from([*"()[]·.-+, 0125e%_", "H2O", "Na", "N", "Co", "O", "x", "₂"]), max_size=9)


@given(st.one_of(terms.map(lambda each: "".join(map("".join, each))), scraps.map("".join)))
def test_a_column_reads_as_its_cells_do_one_by_one(text):
    alone = in_column = None
    with contextlib.suppress(InputError):
        alone = parse_formula(text)
    with contextlib.suppress(InputError):
        library = read(f"formula\tj\nAuCu\t1.5\n{text}\t2\n").library
        if len(library) == 2:
            in_column = {e: share for e, share in zip(library.elements, library.fractions[1], strict=True) if share}
    assert in_column == (alone and pytest.approx(alone))
