"""The grammar of formulas: what is read, what is refused and why, and that every path agrees."""

import contextlib
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lab_tables import read, shares

from compsieve.store.errors import InputError, LimitError
from compsieve.store.model.composition import SYMBOLS
from compsieve.store.reading import parse_formula, read_compositions, read_library
from compsieve.store.reading.formulas import Note, read_formula, whole_column

pytestmark = pytest.mark.usefixtures("flags")


def amounts_of(spelled):
    """`Fe 2 O 3` as fractions, without the grammar under test."""
    words = spelled.split()
    amounts = dict(zip(words[::2], map(float, words[1::2]), strict=True))
    return {symbol: amount / sum(amounts.values()) for symbol, amount in amounts.items()}


READINGS = {
    "Au 1 Cu 4": [
        *("Au02Cu08", "Au: 0.2, Cu: 0.8", "Au20%-Cu80%", "Au$_{20}$Cu<sub>80</sub>", "20Au-80Cu", "Au(20)Cu(80)"),
        *("Au20/Cu80", "Au_20_Cu_80", "{'Au': 0.2, 'Cu': 0.8}", "“Au₂₀Cu₈₀”", "Au 20 at.% Cu 80 at.%", "Au2e-1Cu8e-1"),
    ],
    "Cu 1": ["Au0Cu1", "Cu100", "Cu1.00000", "Cu-1.0", "fcc-Cu", "Cu (s)", "Cu(fcc)", "Cu(foil)"],
    "Ca 3 P 2 O 8": ["Ca3(PO4)2", "Ca3 (PO4)2", "β-Ca3[PO4]2", r"\ce{Ca3(PO4)2}", "3CaO·P2O5"],
    # Raised dots
    "Pr 0.6 Ca 0.4 Mn 1 O 3": ["Pr0·6Ca0·4MnO3", "Pr0∙6Ca0.4MnO3"],
    "Bi 2 Te 2.7 Se 0.3": ["Bi2Te2·7Se0·3"],
    "Mg 3.2 Sb 2": ["Mg3·2Sb2"],
    "Fe 73.5 Si 26.5": ["Fe73·5Si26·5"],
    "Y 1 Ba 2 Cu 3 O 6.9": ["YBa2Cu3O6·9"],
    "Cu 1 S 1 O 9 H 10": ["CuSO4*5H2O", "CuSO4·5H2O", "CuSO4 • 5 H2O", "CuSO4·5(H2O)"],
    "Ca 1 S 1 O 4.5 H 1": ["CaSO4·0.5H2O", "CaSO4·0·5H2O", "CaSO4·½H2O"],
    "Al 6 Si 2 O 13": ["3Al2O3·2SiO2"],
    "Al 2 Si 2 O 9 H 4": ["Al2O3·2SiO2·2H2O"],
    # Mixtures
    "Ba 3 O 5 Ti 1": ["0.75BaO-0.25TiO2", "75BaO·25TiO2", "(BaO)0.75–(TiO2)0.25", "75% BaO + 25% TiO2"],
    "Ge 1 Sb 2 Te 4": ["(GeTe)0.5(Sb2Te3)0.5", "GeTe·Sb2Te3"],
    "Li 1 I 2 La 1 O 1": ["(LiI)50(LaOI)50"],
    # Oxidation states, labels and deficits
    "Co 3 O 4": ["Co(II)Co(III)2O4", "Co(2+)Co2(3+)O4", "Co3O4 (spinel)", "Co3O4-δ", "Co3O4±δ", "Co3O(4-δ)", "Co3-xO4"],
    "Nb 2 O 5": ["Nb(V)2O5", "Nb(v)2O5", "alpha-Nb2O5", "Nb2O5−y (900 °C)"],
    "Cu 1 Cl 1": ["Cu(I)Cl"],
    "Na 2 Mn 3 O 6": ["P2-Na2/3MnO2", "P'2-Na⅔MnO2", "O3-type Na(2/3)MnO2", "P2/O3-Na2Mn3O6", "Na2Mn3O6 (NMO)"],
    "Fe 1 Pt 1": ["L10-FePt", "L1_0-FePt", "A1-FePt", "FePt (FCC)"],
    "Mo 1 S 2": ["2H-MoS2", "1T′-MoS2", "MoS2(3R)", "MoS 2", "${\\rm{MoS}}_{2}$"],
    "Zr 1 H 2": ["ZrD2", "ZrHD1"],
    "C 1 H 6 N 1 Pb 1 I 3": ["MAPbI3", "CH3NH3PbI3", "(MA)PbI3"],
    # Brackets
    "Fe 2 Co 2 B 1": ["(FeCo)0.8B0.2", "(Fe50Co50)80B20"],
    "Fe 2 Co 2 B 1 Nb 5": ["[(FeCo)80B20]50Nb50"],
    "Al 10 Co 20 Cr 20 Ni 20 B 30": ["(Al0.5CoCrNi)70B30"],
    "Ti 1 Zr 1 Hf 1 N 3": ["(TiZrHf)N", "(TiZrHf)50N50", "(Ti1/3Zr1/3Hf1/3)N"],
    "Ti 1 Zr 1 Hf 1 Ta 1 B 8": ["(TiZrHfTa)B2", "(TiZrHfTa)0.25B2"],
    "La 1 Nd 1 Sm 1 Gd 1 Zr 4 O 14": ["(LaNdSmGd)2Zr2O7"],
    "Y 1 Gd 1 La 1 P 3 O 12": ["(YGdLa)PO4", "(YGdLa)(PO4)"],
    "Ba 3 Zr 1 Sn 1 Ti 1 O 9": ["Ba(ZrSnTi)O3"],
    "N 2 H 8 S 1 O 4": ["(NH4)2SO4"],
    "Ba 1 Al 2 Si 2": ["Ba(AlSi)2"],
    "Rb 2 Zn 1 Br 2 Cl 2": ["Rb2Zn(BrCl)2"],
    "Tl 1 V 5 Se 4 S 4": ["TlV5(SeS)4"],
    "Li 0.34 La 0.51 Ti 1 O 2.94": ["Li0.34(1)La0.51(12)TiO2.94(2)"],
    "Al 1 O 2 H 1": ["AlO(OH)", "AlOOH", "γ-AlO (OH)"],
    "Na 1 N 1": ["Na1N1"],
}


@pytest.mark.parametrize(("text", "amounts"), [(text, key) for key, texts in READINGS.items() for text in texts])
def test_spellings(text, amounts):
    assert parse_formula(text) == pytest.approx(amounts_of(amounts))


@pytest.mark.parametrize(
    "text",
    "BN KF WC CO KOH KCN YOF HCOOH YBO3 KHCO3 YB66 B105 C60 Si136 CsMg149 Ba8Ga16Ge30 LaFeAsO BiCuSeO NiFeOOH LuNiBC "  # noqa: SIM905
    "Ba2Cu3O7Y CsVI3 InI Au05Cu95 B0.50000N0.50000 Ti6Si2B Dy2O3-y "
    "Gd2CI H6PbCI3N CH3I Ti3CIn Li1C1 LiC12 Mg2B105 KHS".split(),
)
def test_formulas_that_look_like_names_are_read(text):
    assert set(parse_formula(text)) == set(re.findall(r"[A-Z][a-z]?", text))


REFUSALS = {
    "family": ["Tl-2212", "LiPON", "Y123", "Bi 2212", "CuTl1223", "NiCoMn622", "Al6061", "SS304", "Fe203"],
    "abbreviation": ["BSCCO", "GdBCO", "YBCO7", "BFO", "BSCF", "KNN", "FCC", "AuNP", "CVD", "B S C C O"],
    "an abbreviation": ["KBN", "KSN", "BCY"],
    "ligand": ["Fe(acac)", "NiCl2(dme)", "NaFSI", "LiDFOB", "Mg(FSI)2", "KOAc", "AcONa"],
    "l of Cl": ["NaCI", "Li3InCI6", "BiOCI", "Li6PS5C1", "KC1"],
    "no share": ["BaTiO3-0.2BiFeO3", "3LiBH4-LiI"],
    "trade name": ["Ti6Al4V", "AlSi10Mg"],
    "oxide without": ["YBaCuO"],
    "open amount": ["Au1-xCux", "NiOx", "LaFeAsO1-xFx", "CoCl2·xH2O", "Bi2Sr2CaCu2OY", "Fe100-xB20"],
    "letter O": ["Ti02", "BaTi03", "LiMn204", "Y3Al5012", "La0.7Sr0.3Mn03"],
    "missing value, or sodium": ["NaN"],
    "decimal point or mark a hydrate": ["CuSO4.5H2O", "Al2O3.2SiO2"],
    "raised dot": ["Na3PS4·2NaI"],
    "comma": ["Au0,2Cu0,8"],
    "dopant": ["TiO2:5%Nb", "Y2O3:Eu", "Al:ZnO", "ZnO-2%Al", "ZnO + 2 wt% Al2O3", "NaI(Tl)", "VO2(B)", "Pt@C"],
    "additive": ["ZnO (Al-doped)", "Li3PS4 (LiI)", "ZnO (3% Al)"],
    "without their shares": ["Au-Cu", "Al2O3-Y2O3", "Li2O B2O3", "Li2S+P2S5", "(Ni,Fe)3Al", "Pt/C", "N-TiO2", "H2/O2"],
    "by weight": ["Ti-6Al-4V", "WC-10Co", "18Cr-8Ni"],
    "label": ["NiTi B2", "CoCrNi FCC", "O3 NaFeO2", "O3NaFeO2", "(P2)NaCoO2"],
    "share one site": ["Pb(ZrTi)O3", "(BiSb)2Te3", "CsPb(BrI)3", "Al0.3(CoCrFeNi)", "(HfTaZr)(CN)", "(CoCrNi)C0.1"],
    "count once each": ["Cu2ZnSn(SeS)4", "Cs3Bi2(IBr)9", "Co9(SeS)8", "Pb(IBr)2"],
    "oxidation state": ["FeIII2O3", "Pb(I)2", "MnIVO2"],
    "ions": ["Fe(III)"],
    "ratio": ["NiCr80/20"],
    "charge": ["Fe3+", "LiCoO2-1"],
    "sum to 100": ["Cr18% Ni8%"],
    "Xy is not an element": ["XyO2"],
    "capitals matter": ["bi2te3", "Bi2te3", "BI2TE3", "pbte", "y2o3"],
    "starts with a number": ["20Au80Cu"],
    "brackets": ["Ni(OH", "NiOH)2", "(" * 7 + "H" + ")" * 7],
    "empty": ["Ni()2", ""],
    "all zero": ["Au0"],
}


@pytest.mark.parametrize(("text", "cause"), [(text, key) for key, texts in REFUSALS.items() for text in texts])
def test_refusals(text, cause):
    with pytest.raises(InputError, match=f"can be read: .*{cause}"):
        parse_formula(text)
    assert 1 in read_compositions(["AuCu", text]).reasons


def test_assumptions_are_noted_once_for_each_kind():
    assert read_formula("Fe2O3").notes == set()
    assert read_formula("α-Fe2O3-δ").notes == {Note.LABEL, Note.NOMINAL}
    (warning,) = read("formula\nSrTiO3-δ\nNiO\nCeO2-x").warnings
    assert 'read as zero, in 2 rows (1, 3): "SrTiO3-δ"' in warning


def test_limits(monkeypatch):
    with pytest.raises(LimitError, match="300 characters"):
        parse_formula("H2" * 151)
    assert "300 characters" in read("formula\nAuCu\n" + "H2" * 151).left_out[0].reason
    monkeypatch.setattr(whole_column, "INTRICATE_FORMULAS", 1)
    with pytest.raises(LimitError):
        read("formula\nNi(OH)2\nCo(OH)2")


def test_a_formula_column_is_found_by_its_cells():
    library = read("well,film,electrolyte,j\nB1,Au3Cu,KOH,1\nB2,n/a,KOH,2\nC1,Na,KOH,3\nC2,Ni(OH)2,KOH,4").library
    assert shares(library) == [{"Au": 0.75, "Cu": 0.25}, {"Na": 1}, {"Ni": 0.2, "O": 0.4, "H": 0.4}]
    assert (library.rows.tolist(), library.formula_column) == ([1, 3, 4], "film")


@pytest.mark.parametrize(
    "text",
    [
        "alloy,lattice type\nAu3Cu,FCC\nNbTi,BCC",
        "Formula,second\nAu3Cu,MgO\nNbTi,SrTiO3",
        "film,substrate\nAu3Cu,MgO\nNbTi,SrTiO3",
        "film,normalised\nAu3Cu,Au0.75Cu0.25\nNbTi,Nb0.5Ti0.5",
        "formula,S.E. a,B.E. b\nAu3Cu,0.5,0.5\nNbTi,0.4,0.6",
        "formula,s,p,f\nAu3Cu,0.5,0.25,0.25\nNbTi,0.4,0.3,0.3",
        "formula,CO_pct,CO2_pct,V\nAu3Cu,4,2,1\nNbTi,3,9,2",
        "formula,Co,HV\nAu3Cu,0,200\nNbTi,1,300",
    ],
)
def test_other_columns_do_not_displace_the_formulas(text):
    assert shares(read(text).library) == [{"Au": 0.75, "Cu": 0.25}, {"Nb": 0.5, "Ti": 0.5}]


def test_several_formula_columns_are_asked_about():
    text = "nominal,measured\nAuCu,Au3Cu\nAuCu3,AuCu4"
    with pytest.raises(InputError, match=r'"nominal", "measured".*--formula-column') as caught:
        read(text)
    assert (caught.value.option, caught.value.choices) == ("formula_column", ("nominal", "measured"))
    assert shares(read(text, formula_column="Measured").library)[0] == {"Au": 0.75, "Cu": 0.25}


def test_commas_in_formulas_follow_the_file():
    assert shares(read("formula;j\nAu0,2Cu0,8;1,5").library) == [{"Au": 0.2, "Cu": 0.8}]
    for text in ("formula;j\nAu0,2Cu0,8;1.5", "formula\nAu0,2Cu0,8"):
        with pytest.raises(InputError, match=r'row 1, "Au0,2Cu0,8".*comma'):
            read(text)


amounts = st.sampled_from(["", "", "0", "1", "2", "05", "0.25", ".5", "33.333", "123", "2212"])
symbols = st.sampled_from(SYMBOLS) | st.sampled_from([*"BCFHINOSVY", "Na"])
gaps = st.sampled_from(["", "", " ", "-"])
terms = st.lists(st.tuples(symbols, gaps, amounts, gaps), min_size=1, max_size=4)
scraps = st.lists(st.sampled_from([*"()[]·.-+,/: 0125e%_δ", "H2O", "Na", "N", "Co", "O", "I", "x", "₂"]), max_size=9)


@given(st.lists(terms.map(lambda each: "".join(map("".join, each))) | scraps.map("".join), max_size=20))
def test_a_column_reads_as_its_cells_do_one_by_one(texts):
    elements, fractions, reasons = read_compositions(texts)
    for position, text in enumerate(texts):
        alone = {}
        with contextlib.suppress(InputError):
            alone = parse_formula(text)
        assert {e: share for e, share in zip(elements, fractions[position], strict=True) if share} == pytest.approx(
            alone
        )
        assert (position in reasons) == (not alone)


@given(st.dictionaries(st.sampled_from(SYMBOLS[:98]), st.floats(1e-6, 1e4), min_size=2, max_size=6))
def test_a_composition_is_the_same_as_a_formula_a_dict_and_a_row_of_columns(amounts):
    expected = np.array(list(amounts.values())) / sum(amounts.values())
    formula = "".join(f"{symbol}{amount!r}" for symbol, amount in amounts.items())
    row = ",".join(amounts) + "\n" + ",".join(map(repr, expected.tolist()))
    libraries = [read_library(source, "lab").library for source in ([formula], [amounts], [amounts, formula])]
    libraries.append(read(row, elements=tuple(amounts)).library)
    for found in (*libraries, read_compositions([amounts]), read_compositions([formula])):
        assert found.elements == tuple(amounts)
        np.testing.assert_allclose(found.fractions[0], expected, rtol=1e-12)
