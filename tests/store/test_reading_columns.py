"""Which columns are elements, what an empty cell means, and what becomes of the other columns."""

import pytest
from lab_tables import cells, read, shares

from compsieve.store.errors import InputError

pytestmark = pytest.mark.usefixtures("flags")


@pytest.mark.parametrize(
    "style",
    [
        "{}",
        "{} (at.%)",
        "{} at%",
        "{} [at %]",
        "x_{}",
        "x({})",
        "x{}",
        "{} K",
        "{} Kα1",
        "{}L",
        "{} L series",
        "{} 3d",
        "Layer 1 {} Atomic %",
        "at%_{}",
        "%{}",
        "{}_frac",
        "{} content / at.%",
        "{} in at%",
        "EDX {}",
        "[{}]",
        "{}_sputtered",
    ],
)
def test_headers_as_people_write_them(style):
    library = read(f"{style.format('Ag')},{style.format('Pd')},j\n25,75,1\n40,60,2\n").library
    assert (shares(library)[0], library.metrics) == ({"Ag": 0.25, "Pd": 0.75}, ("j",))


@pytest.mark.parametrize(
    ("text", "elements"),
    [
        ("ag,pd,w\n20,30,50\n10,30,60", "Ag Pd W"),
        ("NO,AG,IN,CO\n1,20,30,50\n2,10,30,60", "Ag In Co"),
        ("Silver,Tin\n20,80\n10,90", "Ag Sn"),
        ("X,Y,Ag,Pd\n1,2,20,80\n1,3,30,70", "Ag Pd"),
        ("X,Y,Ag,Pd\n1,2,2,5\n1,3,3,9", "Ag Pd"),
        ("X,Y,Ba,Cu\n1,20,30,50\n2,10,30,60", "Y Ba Cu"),
        ("x,y,Y,Zr\n1,2,8,92\n1,3,10,90", "Y Zr"),
        ("Y (mm),Y (at.%),Zr\n2,8,92\n3,10,90", "Y Zr"),
        ("Ag,Pd,I,V\n20.01,80,0.005,0.017\n30,69.99,0.005,0.018", "Ag Pd"),
        ("Ag,Pd,I,V\n2,8,0.05,0.017\n3,9,0.05,0.018", "Ag Pd"),
        ("Ti,Al,V,I\n90,6,4,0.5\n88,6,6,0.7", "Ti Al V"),
        ("Cs,Pb,I,V\n0.2,0.2,0.6,1.1\n0.25,0.15,0.6,1.2", "Cs Pb I"),
        ("V,W\n0.2,0.8\n0.5,0.5", "V W"),
        ("Fe,Ni,B\n80,20,0\n70,30,0\n60,40,0\n50,49.9,0.1", "Fe Ni B"),
        ("No,pH,p,T,Ni,Fe\n1,7,2,300,2,3\n2,7,2,300,1,3", "Ni Fe"),
        ("Ni,Fe,P (W),V (V),Ni_err,Fe (nm)\n2,3,40,1,0.1,3\n1,3,50,1,0.1,3", "Ni Fe"),
        ("Nb,Ti,Tc,Ra,Pr\n50,50,9.5,2,20\n40,60,9.1,3,21", "Nb Ti"),
        ("Ag,Cu,FE (%),CO (%)\n50,50,90,40\n40,60,80,30", "Ag Cu"),
        ("Ag,Pd,Pt\n50,50,5\n40,60,7", "Ag Pd Pt"),
        ("Ag,Pd,Pt\n50,50,0\n40,60,0", "Ag Pd"),
        ("Ag wt%,Pd wt%,Ag at%,Pd at%\n1,99,50,50", "Ag Pd"),
        ("formula,Tc,V\nMgB2,39,1\nNb3Sn,18,2", "Mg B Nb Sn"),
        ("formula,H2,CO\nCu3Ag,40,60\nCuAg,30,69", "Cu Ag"),
    ],
)
def test_the_evidence_picks_the_elements(text, elements):
    assert read(text).library.elements == tuple(elements.split())


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("Ba,Cu,Y\n2,3,1\n2,4,1", {}, "--elements Ba,Cu,Y or --elements Ba,Cu"),
        ("Ni,Fe,V\n2,3,1.5\n2,4,1.6", {}, '"V" holds an element or something else'),
        ("Ag,Cu,FE\n2,3,45\n2,4,61", {}, '"FE" holds an element'),
        ("I,V,R\n0.05,0.93,2\n0.05,0.98,3", {}, "no element columns"),
        ("Element,Wt%\nO K,10\nFe K,90", {}, "one row for each sample"),
        ("Ag,Pd\nfailed,\n50,50\n40,60", {}, 'row 1, column "Ag": "failed"'),
        ("Fe2O3,Co3O4\n50,50\n40,60", {}, "no element columns"),
        ("film,Ar (%),He (%)\nCu3Ag,40,60\nCuAg,30,70", {}, "--formula-column film or --elements Ar,He"),
        ("Ag,j\n20,1\n30,2", {}, "only one element column"),
        ("Ag,Pd,Ag\n1,2,3", {}, "several columns for one element"),
        ("Ag nominal,Pd nominal,Ag EDX,Pd EDX\n1,1,2,3", {}, "several columns for one element"),
        ("Layer 1 Ag at%,Layer 1 Pd at%,Layer 2 Ti at%\n50,50,100", {}, "several layers"),
        ("Ag at%,Pd wt%\n50,50", {}, "others by weight"),
        ("Ag at%,Pd at%\n50,50", {"weight_percent": True}, "contradicts"),
        ("Ag,Pd\n50,50\n99,some", {}, 'lab.csv, row 2, column "Pd": "some" is not a number'),
        ("Ag,Pd\n50,50\n99,inf", {}, 'row 2, column "Pd": inf'),
        ("Ag,Pd\n0,0", {}, "no row with a composition"),
        ("Ag,Pd\n1,1", {"elements": ("Ag", "Pt")}, 'no column for "Pt"'),
        ("Ag,Pd\n1,1", {"exclude": ("Ox",)}, "--exclude takes element symbols"),
        ("Ag,Pd\n1,1", {"exclude": ("Ag", "Pd")}, "once --exclude is applied"),
    ],
)
def test_what_the_file_does_not_settle_is_refused(text, options, cause):
    with pytest.raises(InputError, match=cause):
        read(text, **options)


def test_elements_override_by_symbol_or_header():
    assert read("Ba,Cu,Y\n2,3,1\n2,4,1", elements=("y", "Ba")).library.elements == ("Ba", "Y")
    library = read("Ag nominal,Pd nominal,Ag EDX,Pd EDX\n1,1,1,3", elements=("Ag EDX", "Pd EDX")).library
    assert (shares(library), library.metrics) == ([{"Ag": 0.25, "Pd": 0.75}], ())


def test_excluding_oxygen_makes_an_oxide_agree_with_its_metals():
    assert "Oxygen is part of the mix" in read("formula\nNiFe2O4").summary
    reading = read("Ni,Fe,O\n14,28,58\n", exclude=("O",))
    assert shares(reading.library) == shares(read("formula\nNiFe2O4", exclude=("O",)).library)
    assert (reading.warnings, reading.library.metrics, cells(reading.library, "O")) == ((), (), [58])


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("Al wt%,Au wt%\n50,50", {}),
        ("Al,Au\nwt.%,wt.%\n50,50", {}),
        ("w_Al,w_Au\n0.5,0.5", {}),
        ("Al (mass %),Au (mass %)\n50,50", {}),
        ("Al,Au\n50,50\nAll results in weight%", {}),
        ("Al (% w/w),Au (% w/w)\n50,50", {}),
        ("Al w%,Au w%\n50,50", {}),
        ("Al (Masse-%),Au (Masse-%)\n50,50", {}),
        ("Al mass (g),Au mass (g)\n50,50", {}),
        ("Al (mg/L),Au (mg/L)\n3,3", {"elements": ("Al", "Au")}),
        ("Composition in % by weight\nAl,Au\n50,50", {}),
        ("Angaben in Gew.-%\nAl,Au\n50,50", {}),
        ("Al,Au\n50,50", {"weight_percent": True}),
        ("formula\nAl50Au50", {"weight_percent": True}),
    ],
)
def test_weight_percent_is_converted(text, options):
    reading = read(text, **options)
    assert reading.library.fractions[0, 0] == pytest.approx(196.967 / (196.967 + 26.9815), abs=1e-5)
    assert "weight" in reading.summary


@pytest.mark.parametrize("title", ["20 wt% on carbon", "20% w/w on carbon", "20 % by weight on carbon"])
def test_a_loading_in_the_title_is_not_a_unit(title):
    assert shares(read(f"{title}\nAl,Au\n50,50").library) == [{"Al": 0.5, "Au": 0.5}]


def test_an_empty_cell_is_zero_only_if_the_others_make_a_whole():
    reading = read("Ag,Pd,Pt\n20,30,50\n50,,50\n49,n/a,50\n--,--,--\n0,0,0\n\n0,30,70\n")
    assert reading.library.rows.tolist() == [1, 2, 6]
    assert [each.row for each in reading.left_out] == [3, 4, 5]
    assert "do not sum to a whole" in reading.left_out[0].reason


def test_absent_elements_may_be_left_empty_throughout():
    assert len(read("Ag,Pd,Pt\n0.33,0.33,0.33\n0.5,,0.5\n,1,\n,0.4,\n").library) == 3
    assert shares(read("Fe,Ni,O\n2,,3\n,1,1\n").library) == [{"Fe": 0.4, "O": 0.6}, {"Ni": 0.5, "O": 0.5}]


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("Ag,Pd\n0.3,0.3\n1,1.5", "between 0.6 and 2.5"),
        ("Ag,Pd\n30,70\n40,60\n0.3,0.7", "in row 3"),
        ("Ag,Pd\n-0.1,100\n50,50", "negative amounts"),
        ("Ag,Pd,Pt (ppm)\n50,50,20", "is in ppm"),
        ("Ag,Pd,Pt\n50,50,0", "left out Pt"),
        ("Ag,Pd,V\n50,50,1.2\n40,60,1.4", '"V" is not needed'),
        ("Ag,Pd,formula\n50,50,AgPd\n40,60,Ag3Pd", '"formula" disagrees with them, first in row 2'),
        ("Ag,Pd,formula\n50,50,CuAu", '"formula" disagrees with them, first in row 1'),
        ("Ag,Pd,j\n50,50,1\n40,60,broke", 'row 2, column "j": "broke" is not a number'),
        ("Ag,Pd,j\n50,50,1\n40,60,inf", "(inf) in row 2"),
    ],
)
def test_warnings(text, warning):
    (only,) = read(text).warnings
    assert warning in only


def test_other_columns_keep_their_role_and_their_values():
    library = read(
        "Unnamed: 0,Sample ID,X (mm),Y (mm),Ag,Pd,Total,Z (Ohm),Id (mA),j,j,todo,note,state,rank\n"
        "0,007,1,2,50,50,100,5,1,1 mV,2,,NA,1,1\n"
        "1,1e5,1,3,50,50,100,6,2,2 mV,n/a,,=1+1,broke,2\n"
    ).library
    assert (library.id_column, library.position) == ("Sample ID", ("X (mm)", "Y (mm)"))
    assert library.metrics == ("Z (Ohm)", "Id (mA)", "j", "j #2", "todo")
    assert library.units["j"] == "mV"
    kept = {"Sample ID": ["007", "1e5"], "j #2": [2, None], "note": ["NA", "=1+1"], "state": ["1", "broke"]}
    assert {header: cells(library, header) for header in kept} == kept
    assert len(library) == 2  # equal compositions are never merged


@pytest.mark.parametrize("header", ["Notes", "comment", "Lab notes", "Remark(s)", "Operator", "start_date"])
def test_an_empty_column_for_words_is_no_metric(header):
    reading = read(f"Ag,Pd,j,{header}\n10,90,1,\n20,80,2,\n")
    assert (reading.library.metrics, cells(reading.library, header)) == (("j",), [None, None])
    assert reading.summary.endswith("Metrics: j.")


def test_a_metric_without_readings_is_called_empty():
    reading = read("Ag,Pd,R (ohm),j,d\n10,90,,failed,<5\n20,80,,,\n")
    assert reading.library.metrics == ("R (ohm)", "j", "d")
    assert reading.summary.endswith("Metrics: j, d. Empty so far: R (ohm).")
