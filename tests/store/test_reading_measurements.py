import pytest
from lab_tables import cells, join, read

from compsieve.store.errors import InputError
from compsieve.store.reading import repeats_of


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


def test_later_rounds_lose_nothing(library):
    first = join(library, "row,Current (mA)\n1,5\n2,6").library
    later = "row,current\n1,\n2,9\n4,7"
    with pytest.raises(InputError, match=r"library row 2, such as 6 against 9 now.*--remeasured"):
        join(first, later)
    assert cells(join(first, later, remeasured="replace").library, "Current (mA)") == [None, 9, 7]
    second = join(first, later, remeasured="repeat")
    assert second.library.metrics == ("Current (mA)",)
    assert cells(second.library, "Current (mA)") == [5, 6, 7]
    assert cells(second.library, "Current (mA) repeat 1") == [None, 9, None]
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
    assert cells(join(wafer, f"wafer,{header},j\ntwin,{second},2").library, "j") == [None, 2]


@pytest.mark.parametrize("text", ["index,Sample ID,j\n0,c,3\n1,typo,9", "index,name,j\n0,c,3"])
def test_names_outrank_each_file_s_own_count(text):
    named = read("index,Sample ID,Ag,Pd\n0,a,1,1\n1,b,1,2\n2,c,1,3").library
    assert cells(join(named, text).library, "j") == [None, None, 3]


def test_ids_that_disagree_are_asked_about():
    named, text = read("id,Sample name,Ag,Pd\n1,a,1,1\n2,b,1,2").library, "id,Sample name,j\n1,b,5"
    with pytest.raises(InputError, match="--join id or --join 'Sample name'"):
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


def test_an_encoding_meant_for_the_library_has_a_way_out(library):
    with pytest.raises(InputError, match='compsieve add "lab" --measurements FILE'):
        join(library, "id,j\n01,1".encode("utf-16"), encoding="gbk")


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


def test_a_metric_is_found_with_its_repeats_and_nothing_else():
    names = ["j (mA)", "j (mA) repeat 1", "j (mA) repeat 12", "j (mA) repeatability", "j mA", "T repeat 1"]
    assert repeats_of("j (mA)", names) == names[:3]
