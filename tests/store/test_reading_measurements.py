import pandas as pd
import pytest
from lab_tables import cells, join, read

from compsieve.store.errors import InputError
from compsieve.store.reading import Upload

pytestmark = pytest.mark.usefixtures("flags")


@pytest.fixture
def library():
    return read("id,x,y,Ag,Pd\n01,0,0,10,90\n02,4.5,0,20,80\n03,9,0,0,0\n04,0,4.5,40,60\n").library


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("ID,j\n4,7\n1,5", {}),
        ("spot no,j\n04,7\n01,5", {"join": "id"}),
        ("film,j\n04,7\n01,5", {"join": "film"}),
        ("X,Y,j\n0.1,4.4,7\n0,0.2,5", {}),
        ("x,y,j\n0,4.5,7\n0,0,5\n1e308,0,9", {}),
        ("x,y,j\n0,4500,7\n0,0,5", {}),
        ("x,y,j\n1.5,4.5,7\n1.5,0,5", {"tolerance": 2}),
        ("Pd,Ag,j\n0.6,0.4,7\n0.9,0.1,5", {}),
        ("formula,j\nAg2Pd3,7\nAgPd9,5", {}),
        ("rank,row,Ag,Pd,similarity_gold,predicted,reason,j\n1,4,0.4,0.6,0.3,1,far,7\n2,1,0.1,0.9,0.2,2,near,5", {}),
        ("j\n5\nn/a\n7", {"join": "order"}),
        ("j,k\n5,\n--,\n6,\n7,", {"join": "order"}),
        ("x,y,j\n9,9,4\n9,9,6\n1,1,\n5,5,7\n5,5,7", {"join": "order"}),
    ],
)
def test_each_key_finds_the_samples(library, text, options):
    joined = join(library, text, **options).library
    assert cells(joined, "j") == [5, None, 7]
    assert joined.metrics[0] == "j"
    assert not {"Ag", "rank", "row", "predicted", "similarity_gold"} & set(joined.columns)
    assert cells(joined, "x") == [0, 4.5, 0]


def test_replicates_are_averaged_and_strangers_reported(library):
    reading = join(library, "id,j (mA),note\n01,1,first\n01,2,second\n01,,\n99,5,\n02,,")
    assert cells(reading.library, "j (mA)") == [1.5, None, None]
    assert cells(reading.library, "note") == ["first", None, None]
    assert reading.library.units["j (mA)"] == "mA"
    assert "averaged" in reading.summary
    assert "row 4 matched no sample" in reading.warnings[0]


@pytest.mark.parametrize("header", ["metric", "variable", "Property"])
def test_different_metrics_in_long_form_are_not_averaged(library, header):
    with pytest.raises(InputError, match=f'"value" mixes the values of "eta", "slope", as "{header}" says. Pivot'):
        join(library, f"row,{header},value\n1,eta,400\n1,slope,60\n2,eta,420")
    repeats = join(library, f"row,{header},value\n1,eta,400\n1,eta,410\n2,eta,420").library
    assert cells(repeats, "value") == [405, 420, None]


def test_rows_that_count_from_zero_are_not_joined_one_off(library):
    with pytest.raises(InputError, match=r'row 1, column "row" is 0, but .* count from 1'):
        join(library, "row,j\n0,5\n1,6")
    confirmed = join(library, "row,id,j\n0,blank,4\n1,01,5\n2,02,6").library
    assert cells(confirmed, "j") == [5, 6, None]


def test_later_rounds_lose_nothing(library):
    first = join(library, "row,Current (mA)\n1,5\n2,6").library
    later = "row,current\n1,\n2,9\n4,7"
    with pytest.raises(InputError, match=r"library's row 2, such as 6 against 9 now.*--remeasured"):
        join(first, later)
    assert cells(join(first, later, remeasured="replace").library, "Current (mA)") == [5, 9, 7]
    second = join(first, later, remeasured="repeat")
    assert second.library.metrics == ("Current (mA)",)
    assert cells(second.library, "Current (mA)") == [5, 7.5, 7]
    assert sorted(second.library.readings("Current (mA)").values) == [5, 6, 7, 9]
    assert join(second.library, later, remeasured="repeat").library.digest == second.library.digest
    with pytest.raises(InputError, match='row 1, column "current": "broke"'):
        join(first, "row,current\n4,broke\n2,1")
    with pytest.raises(InputError, match="is in A, but"):
        join(first, "row,Current\n,A\n4,1")


def test_wafers_that_share_positions_are_told_apart_by_id():
    wafers = read("wafer,x,y,Ag,Pd\n1,0,0,1,1\n1,1,0,1,2\n2,0,0,1,3\n2,1,0,1,4").library
    assert cells(join(wafers, "wafer,x,y,j\n2,0,0,5\n1,1,0,6").library, "j") == [None, 6, 5, None]
    with pytest.raises(InputError, match="more than one sample"):
        join(wafers, "x,y,j\n0,0,5")


@pytest.mark.parametrize(("header", "first", "second"), [("x,y", "0,0", "1,0"), ("well", "A1", "A2")])
def test_another_wafer_in_the_file_is_no_replicate(header, first, second):
    wafer = read(f"wafer,{header},Ag,Pd\nA,{first},1,1\nA,{second},1,2").library
    reading = join(wafer, f"wafer,{header},j\nA,{first},1\nA,{second},2\nB,{first},100")
    assert (cells(reading.library, "j"), "Left out 1" in reading.summary) == ([1, 2], True)
    twin = f"wafer,{header},j\ntwin,{second},2"
    with pytest.raises(InputError, match='about wafer "twin"'):
        join(wafer, twin)
    assert cells(join(wafer, twin, join="position" if header == "x,y" else "well").library, "j") == [None, 2]


@pytest.mark.parametrize("text", ["index,Sample ID,j\n0,c,3\n1,typo,9", "index,name,j\n0,c,3"])
def test_names_outrank_each_file_s_own_count(text):
    named = read("index,Sample ID,Ag,Pd\n0,a,1,1\n1,b,1,2\n2,c,1,3").library
    assert cells(join(named, text).library, "j") == [None, None, 3]


def test_ids_that_disagree_are_asked_about():
    named, text = read("id,Sample name,Ag,Pd\n1,a,1,1\n2,b,1,2").library, "id,Sample name,j\n1,b,5"
    with pytest.raises(InputError, match=r"--join id or --join .Sample name"):
        join(named, text)
    assert cells(join(named, text, join="id").library, "j") == [5, None]
    assert cells(join(named, text, join="Sample name").library, "j") == [None, 5]


@pytest.mark.parametrize(
    ("own", "text", "expected"),
    [
        ("R", "R,R (std)\n6,0.1", {"R": [6], "R (std)": [0.1]}),
        ("R", "R (std)\n0.1", {"R": [5], "R (std)": [0.1]}),
        ("R", "R (dark),R (lit)\n6,7", {"R": [5], "R (dark)": [6], "R (lit)": [7]}),
        ("R (Ohm)", "R [Ohm]\n6", {"R (Ohm)": [6]}),
    ],
)
def test_a_column_continues_only_its_own_quantity(own, text, expected):
    joined = join(read(f"Ag,Pd,{own}\n1,1,5").library, text, join="order", remeasured="replace").library
    assert {name: cells(joined, name) for name in joined.columns} == expected


def test_a_file_with_a_stray_cell_can_be_corrected_and_brought_again(library):
    first = join(library, "id,j,k\n01,1,1\n02,broke,2")
    assert "left out; correct or empty the cell" in first.warnings[0]
    assert cells(join(first.library, "id,j,k\n01,1,1\n02,2,2").library, "j") == [1, 2, None]


def test_a_file_may_cover_rows_set_aside_after_the_last_sample(library):
    text = "j\n5\n6\n0\n7\n0"
    with pytest.raises(InputError, match=r"past row 4 .* --join source-order"):
        join(library, text, join="order")
    assert cells(join(library, text, join="source-order").library, "j") == [5, 6, 7]
    with pytest.raises(InputError, match="one row for each"):
        join(library, "j" + "\n5" * 8, join="source-order")


def test_an_encoding_meant_for_the_library_has_a_way_out(workspace):
    lab, currents = Upload("lab.csv", b"id,Ag,Pd\n01,1,2\n"), Upload("j.csv", "id,j\n01,1".encode("utf-16"))
    with pytest.raises(InputError, match='store the library first, then add --measurements to "lab"'):
        workspace.add(lab, measurements=[currents], encoding="gbk")
    workspace.add(lab)
    with pytest.raises(InputError) as refusal:
        workspace.add("lab", measurements=[currents], encoding="gbk")
    assert "store the library first" not in str(refusal.value)


@pytest.mark.parametrize(("lab_file", "needs_advice"), [("lab.xlsx", True), ("lab.csv", False)])
def test_a_sheet_needs_a_way_out_only_beside_the_librarys_own_workbook(workspace, tmp_path, lab_file, needs_advice):
    lab = pd.DataFrame({"id": ["a", "b"], "Ag": [1, 2], "Pd": [2, 1]})
    lab.to_excel(tmp_path / "lab.xlsx", index=False)
    lab.to_csv(tmp_path / "lab.csv", index=False)
    with pd.ExcelWriter(tmp_path / "j.xlsx") as book:
        pd.DataFrame({"id": ["x", "y"], "j": [1, 2]}).to_excel(book, sheet_name="other", index=False)
        pd.DataFrame({"id": ["a", "b"], "j": [1, 2]}).to_excel(book, sheet_name="ours", index=False)
    with pytest.raises(InputError, match="only this sheet was read") as refusal:
        workspace.add(tmp_path / lab_file, measurements=tmp_path / "j.xlsx")
    assert ("store the library first" in str(refusal.value)) == needs_advice


def test_counting_from_zero_is_not_joined_to_counting_from_one():
    with pytest.raises(InputError, match="--join order"):
        join(read("Index,Ag,Pd\n1,1,1\n2,1,2\n3,1,3").library, "index,j\n0,5\n1,6\n2,7")


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("j\n1\n2\n3", {}, "--join order"),
        (",j\n0,1\n1,2\n2,3", {}, "--join order"),
        ("j\n1\n2", {"join": "order"}, "one row for each of the 3 samples"),
        ("id,j\n01,1", {"join": "well"}, 'no column "well"'),
        ("id,j\n77,1", {}, "matched no sample"),
        ("id,note\n01,fine", {}, "no column of measurements"),
        ("id,x,y,j\n01,4.5,0,1", {}, "point to different samples"),
        ("row,Ag,Pd,j\n1,0.7,0.3,1", {}, "another composition"),
        ("Ag,Pd,Pt,j\n0.05,0.45,0.5,1", {}, "matched no sample"),
        ("x,y,j\n50,50,1\n54.5,50,2\n50,54.5,3", {}, "origin"),
    ],
)
def test_unsafe_joins_are_refused(library, text, options, cause):
    with pytest.raises(InputError, match=cause):
        join(library, text, **options)


def test_a_correction_leaves_the_samples_with_empty_cells_alone(library):
    both = join(join(library, "row,R\n1,1\n2,2\n4,").library, "row,R\n1,\n2,\n4,30").library
    reading = join(both, "row,R\n1,\n2,\n4,3", remeasured="replace")
    assert cells(reading.library, "R") == [1, 2, 3]
    assert "to 1 of 3 samples" in reading.summary and "Replaced the value in the library's row 4." in reading.summary


def test_a_wrong_repeat_is_withdrawn_and_the_first_value_stays(library):
    first = join(library, "row,R\n1,1\n2,2").library
    twice = join(first, "row,R\n1,0.011\n2,4", remeasured="repeat").library
    assert join(twice, "row,R\n2,4", remeasured="replace").library.digest == twice.digest
    with pytest.raises(InputError, match="row 1, so it is unclear which"):
        join(twice, "row,R\n1,1.1\n2,4", remeasured="replace")
    mended = join(join(twice, "row,R\n1,0.011", remeasured="withdraw").library, "row,R\n1,2", remeasured="repeat")
    assert mended.library.values("R")[:2].tolist() == [1.5, 3]
    assert cells(join(twice, "row,R\n2,2", remeasured="withdraw").library, "R") == [0.5055, 4, None]
    with pytest.raises(InputError, match="none was withdrawn"):
        join(twice, "row,R\n1,5", remeasured="withdraw")


def test_a_withdrawal_covers_every_metric_of_its_file(library):
    measured = join(library, "row,R,d\n1,1,10\n2,2,20\n4,3,30").library
    both = join(measured, "row,R,d\n1,1,10\n2,2,", remeasured="withdraw")
    assert (cells(both.library, "R"), cells(both.library, "d")) == ([None, None, 3], [None, 20, 30])
    assert ("R: Withdrew" in both.summary, "d: Withdrew" in both.summary, both.warnings) == (True, True, ())
    one = join(measured, "row,R,d\n1,1,11", remeasured="withdraw")
    assert cells(one.library, "d") == [10, 20, 30]
    assert 'none of its values of "d"' in one.warnings[0]


def test_withdrawing_a_whole_file_undoes_it(library):
    first, text = join(library, "row,R (ohm)\n1,1").library, "row,R (dark)\n1,5\n2,failed"
    second = join(first, text)
    assert 'of its own beside "R (ohm)"' in second.warnings[0]
    assert join(second.library, text, remeasured="withdraw").library.digest == first.digest


@pytest.mark.parametrize("later", ["row,R\n2,Failed\n4,7", "row,R\n2,failed"])
def test_a_failure_is_noted_and_a_later_value_clears_it(library, later):
    joined = join(join(library, "row,R\n1,5").library, later).library
    assert (cells(joined, "R")[:2], cells(joined, "R failed")) == ([5, None], [None, "failed", None])
    assert "R failed" not in join(joined, "row,R\n2,6").library.columns
    with pytest.raises(InputError, match="5 against a failure"):
        join(joined, "row,R\n1,failed")


def test_a_column_that_nobody_filled_in_is_passed_over(library):
    first = join(library, "row,R (ohm),Notes\n1,5,ok").library
    second = join(first, "row,R (ohm),Notes,R [Ω]\n2,,,6").library
    assert (second.metrics, cells(second, "R (ohm)")) == (("R (ohm)",), [5, 6, None])
    for header in ("Notes", "Appearance"):
        noted = join(read(f"Ag,Pd,R,{header}\n1,1,,\n1,2,,").library, f"row,R,{header}\n1,5,peeled").library
        assert (noted.metrics, cells(noted, header)) == (("R",), ["peeled", None])


def test_a_unit_may_be_spelled_otherwise_but_not_scaled(library):
    first = join(library, "row,R (ohm),j (µA/cm²)\n1,5,1").library
    assert join(first, "row,R(Ohm),j [uA/cm^2]\n2,6,2").library.metrics == first.metrics
    for header in ("R (mohm)", "R (kΩ)", "j (mA/cm2)"):
        with pytest.raises(InputError, match="Convert the values"):
            join(first, f"row,{header}\n2,6")


def test_an_instruments_mark_is_no_value_and_a_slip_among_replicates_is_named(library):
    marked = join(library, "row,R,E\n1,0.4,-999\n2,-999,-850\n4,9.9e37,-900").library
    assert (cells(marked, "R"), cells(marked, "E")) == ([0.4, None, None], [-999, -850, -900])
    assert "check them for a slip" in join(library, "row,R\n1,1\n1,1\n1,100\n2,1").warnings[0]


def test_a_files_own_columns_of_repeats_and_failures_belong_to_the_metric(library):
    text = "row,J,J repeat 1,J failed\n1,1,3,\n2,,,failed"
    first = join(join(library, "row,J (mA)\n4,9").library, text).library
    assert (first.values("J (mA)")[0], cells(first, "J (mA) failed")) == (2, [None, "failed", None])
    assert join(first, text.replace("3", "5"), remeasured="replace").library.values("J (mA)")[0] == 3
    assert "J (mA) failed" not in join(first, "row,J,J failed\n2,4,failed").library.columns
    assert cells(join(first, text, remeasured="withdraw").library, "J (mA)") == [None, None, 9]


def test_a_tiny_correction_counts_and_a_guarded_header_continues_its_metric(library):
    first = join(library, "row,-log j\n1,1000000").library
    assert cells(join(first, "row,'-log j\n1,1000009", remeasured="replace").library, "-log j")[0] == 1000009


@pytest.mark.parametrize("form", ["({})", "{}-", "－{}"])
def test_a_column_of_numbers_in_an_unread_form_is_not_dropped_silently(form):
    library = read("id,Ag,Pd\na,1,1\nb,1,2\nc,1,3\nd,1,4\n").library
    rows = "".join(f"{name},{form.format(value)},1\n" for name, value in zip("abcd", (0.1, 0.2, 0.3, 0.4), strict=True))
    (warning,) = join(library, f"id,j,R\n{rows}").warnings
    assert f'row 1, column "j": "{form.format(0.1)}" is not a number' in warning
