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
