"""Wafers share one grid of positions, and often a file of results or a workbook. None may get another's values."""

import pandas as pd
import pytest

from compsieve.store.errors import InputError

B = pd.DataFrame({"x": [0, 5, 10], "y": 0, "Ni": [10, 30, 50], "Ru": [90, 70, 50]})
C = B.rename(columns={"Ni": "Pd", "Ru": "Pt"})
ANNEAL = {"metric": "J", "goal": "max", "batch": 1, "process": "anneal_C=400", "measured_at": "anneal_C=25"}


def results(*labels, header="Wafer"):
    """Two rows for each label, with the values 10 and 11, 20 and 21, and so on."""
    rows = [(label, 5 * spot, 0, 10 * number + spot) for number, label in enumerate(labels, 1) for spot in (0, 1)]
    return pd.DataFrame(rows, columns=[header, "x", "y", "J"])


def values(workspace, name):
    return workspace.project.open(name).data.columns["J"].drop_null().to_pylist()


def names(workspace):
    return sorted(stored.name for stored in workspace.project.current())


@pytest.fixture
def wafers(workspace):
    workspace.add(B, name="waferB")
    workspace.add(C, name="waferC")
    return workspace


@pytest.fixture
def book(tmp_path):
    def save(**sheets):
        with pd.ExcelWriter(tmp_path / "lab.xlsx") as writer:
            for name, table in sheets.items():
                table.to_excel(writer, sheet_name=name, index=False)
        return tmp_path / "lab.xlsx"

    return save


@pytest.mark.parametrize("label", ["waferC", "C", "Wafer C", "wafer_c"])
def test_results_of_another_stored_wafer_are_refused(wafers, label):
    with pytest.raises(InputError, match='names the stored library "waferC", and not "waferB"'):
        wafers.add("waferB", measurements=results(label))
    assert "names the stored library" in wafers.add("waferB", measurements=results(label), join="position").notes[0]


@pytest.mark.parametrize(("header", "label"), [("Wafer", "K-0417"), ("Wafer", 7), ("Wafer", "B"), ("Plate", "C")])
def test_a_labs_own_code_joins(wafers, header, label):
    assert not wafers.add("waferB", measurements=results(label, header=header)).notes
    assert values(wafers, "waferB") == [10, 11]


@pytest.mark.parametrize(
    ("stored", "labels"),
    [
        (("waferB", "waferC"), ("B", "C")),
        (("B", "C"), ("Wafer B", "Wafer C")),
        (("NiRu_wafer_01", "PdPt_wafer_11"), (1, 11)),
        (("A", "A_2"), ("A", "A_2")),
        (("B", "waferB"), ("B", "waferB")),
    ],
)
def test_each_wafer_takes_its_rows_of_a_shared_file(workspace, stored, labels):
    for name, table in zip(stored, (B, C), strict=True):
        workspace.add(table, name=name)
    for name in stored:
        workspace.add(name, measurements=results(*labels))
    assert [values(workspace, name) for name in stored] == [[10, 11], [20, 21]]


def test_a_shared_file_with_unknown_codes_is_told_what_to_write(wafers):
    with pytest.raises(InputError, match='write "waferB" in column "Wafer"'):
        wafers.add("waferB", measurements=results("K1", "K2"))


def test_what_is_made_from_a_wafer_takes_its_results(wafers, tmp_path):
    B.to_csv(tmp_path / "waferB.csv", index=False)
    wafers.add(tmp_path / "waferB.csv", name="film", measurements=results("waferB"))
    wafers.add("waferB", measurements=results("B"))
    wafers.suggest("waferB", **ANNEAL)
    wafers.add("waferB_anneal_C", measurements=results("C", "B").assign(anneal_C=400))
    assert values(wafers, "waferB_anneal_C") == [10, 11, 20, 21]


@pytest.mark.parametrize("other", [C, B.assign(Ni=[20, 40, 50], Ru=[80, 60, 50]), B.assign(J=[4, 5, 6])])
def test_each_sheet_is_a_library_however_it_is_edited(workspace, book, other):
    first = B.assign(J=[1, 2, 3])
    path = book(B=first, C=other)
    assert workspace.add(path, sheet="B").library == "lab"
    book(B=first.assign(J=[1, 2, 9]), C=other)
    added = workspace.add(path, sheet="c")
    assert added.library == "lab_C"
    assert len(added.notes) == 1
    assert added.notes[0].startswith('"lab" holds sheet "B"')

    assert [workspace.add(path, sheet=sheet).library for sheet in (2, "B", None)] == ["lab_C", "lab", "lab"]
    assert names(workspace) == ["lab", "lab_C"]
    assert values(workspace, "lab") == [1, 2, 9]


def test_a_sheet_read_otherwise_or_named_keeps_the_files_name(workspace, book):
    path = book(B=B.assign(O=20), C=C, Notes=pd.DataFrame({"about": ["two wafers"]}))
    assert workspace.add(path, sheet="B").library == "lab"
    assert workspace.add(path, sheet="B", exclude="O").library == "lab"
    assert workspace.add(path, sheet="C", name="lab").library == "lab"
    assert workspace.add(path).library == "lab_B"


def test_a_copy_of_the_first_sheet_does_not_take_its_name(workspace, book):
    workspace.add(book(EDX=B.assign(J=[1, 2, 3])))
    assert workspace.add(book(EDX=B.assign(J=[1, 2, 9]), Old=B.assign(J=[1, 2, 3]))).library == "lab"


def test_results_name_a_sheet(workspace, book):
    path = book(B=B, C=C)
    workspace.add(path, sheet="B")
    workspace.add(path, sheet="C")
    for library, label in [("lab", "C"), ("lab_C", "lab")]:
        with pytest.raises(InputError, match="names the stored library"):
            workspace.add(library, measurements=results(label))
    workspace.add("lab_C", measurements=results("B", "C"))
    workspace.suggest("lab_C", **ANNEAL)
    workspace.add("lab_C_anneal_C", measurements=results("C").assign(anneal_C=400))
    assert values(workspace, "lab_C_anneal_C") == [20, 21, 10, 11]


@pytest.mark.parametrize("elements", ["Ag,Pd,Pt", "Ag,Pd,Pt,Ru", "Ag,Pd,Ru", "Ni,Fe"])
def test_a_batch_is_refused_by_a_wafer_of_any_other_elements(workspace, elements):
    def wafer(symbols, first):
        shares = dict.fromkeys(symbols.split(","), 10.0)
        lead, *others = shares
        rows = [shares | {lead: first + n, others[0]: 110 - first - n - 10 * len(others)} for n in range(9)]
        return pd.DataFrame(rows).assign(x=[0, 4, 8] * 3, y=sorted([0, 4, 8] * 3))

    workspace.add(wafer("Ag,Pd,Ru", 10), name="one")
    workspace.add(wafer(elements, 50), name="other")
    filled = workspace.screen("one", budget=3).to_frame().assign(J=[1.0, 2, 3])
    with pytest.raises(InputError, match="batch of another library"):
        workspace.add("other", measurements=filled)
    assert workspace.add("one", measurements=filled).metrics == ("J",)
