import numpy as np
import pandas as pd
import pytest


@pytest.mark.parametrize(("model", "mode"), [("w2v", "elements"), ("toy", "prompt")])
def test_the_nearest_samples_are_those_of_brute_force_across_libraries(workspace, wafer, toy, model, mode):
    workspace.add(wafer)
    workspace.add(["Ag20Pd45Pt30Au5", "Fe50Ni50", "Pd50Pt30Ag20"], name="others")
    workspace.add("Ag-Pd-Pt")
    method = {"model": model, "mode": mode}
    target = workspace.embed(compositions=["Ag20Pd50Pt30"], **method)[0]
    scores = {
        (name, row): float(vector @ target)
        for name in ("wafer", "others")
        for row, vector in enumerate(workspace.embed(compositions=name, **method), 1)
    }
    found = workspace.similar("Ag0.2Pd0.5Pt0.3", top=8, words=0, **method).samples
    assert [(one.library, one.row) for one in found] == sorted(scores, key=scores.get, reverse=True)[:8]
    assert (found[0].library, found[0].row, found[0].difference_pct) == ("others", 3, pytest.approx(0))


def test_samples_come_with_their_measurements_and_words_nearest_first(run, workspace, wafer):
    workspace.add(wafer)
    sample = pd.read_csv(wafer).iloc[6]
    found = run("similar", f"Ag{sample.Ag}Pd{sample.Pd}Pt{sample.Pt}O50", "--exclude", "O", "--format", "json").json
    nearest, other = found["samples"][:2]
    assert (nearest["row"], nearest["measurements"]) == (7, {"Current_at_850mV": sample.Current_at_850mV})
    gaps = [abs(found["composition"][element] - share) for element, share in other["composition"].items()]
    assert other["difference_pct"] == pytest.approx(100 * max(gaps))  # of three gaps, one is the sum of the others
    assert len(found["words"]) == 10 and (np.diff([word["similarity"] for word in found["words"]]) <= 0).all()


def test_a_samples_similarity_to_itself_is_not_above_one(workspace):
    formulas = [f"Pt{share}Ir{100 - share}" for share in range(10, 100, 10)]
    workspace.add(formulas, name="alloys")
    for formula in formulas:
        assert 1 - 1e-9 < workspace.similar(formula, top=1, words=0).samples[0].similarity <= 1


def test_a_grid_is_searched_only_when_named(run, workspace):
    grid = workspace.add("Ag-Pd-Pt").library
    printed = run("similar", "AgPd").out
    assert "No stored library" in printed and "Nearest words" in printed
    assert workspace.similar("AgPd", libraries=grid, top=1).to_frame()["formula"].tolist() == ["Ag0.5Pd0.5"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["Xx2"], "Xx"),
        (["O2", "--exclude", "O"], "nothing is left"),
        (["Pt", "--top", 0], "at least 1"),
        (["Pt", "--top", 10**6], "at most 10,000"),
        (["Pt", "--library", "absent"], 'no library "absent"'),
    ],
)
def test_bad_input_is_named(run, arguments, message):
    ran = run("similar", *arguments)
    assert ran.status == 2 and message in ran.err


@pytest.fixture
def lists(workspace):
    gaps = {"CdTe": 1.5, "ZnTe": 2.3, "PbTe": 0.3, "CdZnTe2": None, "ZnSe": 2.7}
    workspace.add(pd.DataFrame(gaps.items(), columns=["formula", "gap (eV)"]), name="gaps")
    workspace.add(["CdS", "OgTe"], name="bare")


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        (["--require", "Zn"], {"ZnTe", "CdZnTe2", "ZnSe"}),
        (["--without", "Te,Se"], {"CdS"}),
        (["--bound", "Zn=:30", "--bound", "Te=1:"], {"CdTe", "PbTe", "CdZnTe2"}),
        (["--bound", "Cd=:10", "--bound", "S=:10", "--bound", "Og=:0"], {"ZnTe", "PbTe", "ZnSe"}),
        (["--require", "Cd", "--max-elements", 2], {"CdTe", "CdS"}),
        (["--within", "gap=1.5:2.3"], {"CdTe", "ZnTe"}),
        (["--measured", "gap", "--require", "Cd"], {"CdTe"}),
        (["--require", "Au"], set()),
    ],
)
def test_filters_apply_across_libraries(run, lists, filters, expected):
    found = run("similar", "CdTe", "--words", 0, "--format", "json", *filters).json
    assert {sample["written"] for sample in found["samples"]} == expected


def test_a_filter_applies_before_the_nearest_are_taken(workspace, lists):
    found = workspace.similar("CdTe", top=1, model="properties", within={"gap": (2, None)})
    assert ([sample.written for sample in found.samples], found.words) == (["ZnTe"], {})
    with pytest.raises(ValueError, match='no library has the metric "gaq"'):
        workspace.similar("CdTe", measured="gaq")


def test_the_shortlist_changes_nothing(workspace):
    grid = workspace.add("Ag-Au-Pd-Pt", step=10).library
    every, few = (workspace.similar("AgAu", libraries=grid, top=top, words=0).samples for top in (286, 7))
    assert few == every[:7]


def test_the_composition_may_be_a_dict(workspace):
    workspace.add(["AgPd", "AgPd4", "Pt"])
    assert workspace.similar({"Ag": 1, "Pd": 4}, words=0).samples == workspace.similar("AgPd4", words=0).samples


def test_an_element_excluded_from_the_formula_but_not_from_the_samples_is_pointed_out(workspace):
    workspace.add(["Li7La3Zr2O12", "Li5AlO4"], name="oxides")
    workspace.add(["Li7La3Zr2O12", "Li5AlO4"], name="cations", exclude="O")
    (note,) = workspace.similar("Li7La3Zr2O12", exclude="O", words=0).notes
    assert "takes O out of the formula only" in note and "oxides" in note
