"""Lists of formulas: a bad row costs only itself, and results show the user's own spelling."""

import numpy as np
import pandas as pd
import pytest

from compsieve.api import InputError
from compsieve.api.page.maps import _thinned

OXIDES = ["Li7La3Zr2O12", "BaTiO3", "NiFe2O4", "ZnO", "CuAlO2", "SrRuO3", "LiCoO2", "Y3Al5O12", "MgSiO3", "CeO2"]


@pytest.fixture
def oxides(tmp_path):
    """Row 11 holds an element that the bundled model lacks, and row 12 is no formula."""
    path = tmp_path / "oxides.csv"
    path.write_text("\n".join(["formula,v", *(f"{one},{n}" for n, one in enumerate([*OXIDES, "OgO2", "YBCO"]))]))
    return path


@pytest.mark.parametrize("options", [{}, {"budget": 3}, {"confidence": True}])
def test_an_unreadable_or_unknown_row_costs_only_itself(workspace, oxides, options):
    screen = workspace.screen(oxides, **options)
    assert [(one.row, one.written) for one in screen.left_out] == [(11, "OgO2"), (12, "YBCO")]
    assert screen.left_out[0].reason == "w2v has no vector for Og"
    assert screen.candidates == 10
    assert screen.rows == workspace.screen(OXIDES, **options).rows == workspace.recorded(screen.id).rows
    assert workspace.recorded(screen.id).to_frame(all=True)["formula"].tolist() == OXIDES


def test_a_measured_row_that_the_model_cannot_place_does_not_stop_a_suggestion(workspace):
    rows = [{"formula": one, "v": n if n % 2 else None} for n, one in enumerate([*OXIDES, "ZrO2", "OgO2"])]
    suggestion = workspace.suggest(rows, metric="v", goal="max", batch=6)
    assert sorted(suggestion.rows) == [1, 3, 5, 7, 9, 11]


def test_a_list_that_the_model_mostly_cannot_place_is_refused(workspace):
    with pytest.raises(InputError, match="element Og"):
        workspace.screen(["OgO2", "OgO3", "ZnO"])


def test_every_row_that_is_left_out_can_be_listed(run, oxides):
    assert "Left out row" not in run("screen", oxides).err
    listed = run("screen", oxides, "--left-out").err
    assert 'Left out row 11, "OgO2": w2v has no vector for Og' in listed
    assert 'Left out row 12, "YBCO"' in listed
    assert (listed.count("OgO2"), listed.count('"YBCO"')) == (1, 1)
    assert [one["row"] for one in run("screen", oxides, "--format", "json").json["left_out"]] == [11, 12]


def test_a_list_shows_formulas_as_written_and_normalised_instead_of_element_columns(run, workspace, oxides, tmp_path):
    header, _, first = run("screen", oxides, "--all").out.splitlines()[:3]
    assert header.split()[:3] == ["row", "formula", "normalised"]
    assert first.split()[:3] == ["1", "Li7La3Zr2O12", "La0.125Li0.2917O0.5Zr0.08333"]
    assert "Li" not in workspace.screen(oxides).to_frame()
    assert workspace.similar("Li7La3Zr2O12", top=1).to_frame()["written"].tolist() == ["Li7La3Zr2O12"]
    assert workspace.sql("SELECT written FROM samples WHERE row = 1")["written"].tolist() == ["Li7La3Zr2O12"]
    workspace.screen(oxides, budget=10)
    assert "Li7La3Zr2O12" in workspace.report(tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_lists_batch_file_comes_back_with_measurements(run, workspace, oxides, tmp_path):
    batch = workspace.screen(oxides, budget=3).to_frame().assign(hardness=[1.0, 2.0, 3.0])
    batch.to_csv(tmp_path / "batch.csv", index=False)
    assert workspace.add("oxides", measurements=tmp_path / "batch.csv").metrics == ("v", "hardness")
    joined = workspace.sql("SELECT row FROM measurements WHERE metric = 'hardness' ORDER BY value")
    assert joined["row"].tolist() == batch["row"].tolist()


def test_every_key_of_a_dict_that_is_a_symbol_is_an_element(workspace):
    vectors = workspace.embed(compositions=[{"Ni": 0.5, "Fe": 0.5, "P": 1}])
    assert np.allclose(vectors, workspace.embed(compositions=["NiFeP2"]))
    assert not np.allclose(vectors, workspace.embed(compositions=["NiFe"]), atol=1e-3)


def test_vectors_are_refused_where_a_left_out_row_would_shift_them(workspace):
    with pytest.raises(InputError, match=r'(?s)line up.*row 2, "YBCO"'):
        workspace.embed(compositions=["ZnO", "YBCO"])


@pytest.mark.parametrize("written", ["Li7La3Zr2O11.9", "Zr2La3Li7O12", "LLZO"])
def test_a_file_of_measurements_does_not_rewrite_the_formulas(workspace, written):
    workspace.add([{"ID": f"S{n}", "formula": one} for n, one in enumerate(OXIDES)], name="list")
    workspace.add("list", measurements=[{"ID": "S0", "formula": written, "v": 1}])
    columns = workspace.project.open("list").data.columns
    assert columns["formula"].to_pylist() == OXIDES
    assert columns["v"][0].as_py() == 1


def test_a_formula_that_is_listed_again_keeps_its_measurement(workspace, tmp_path):
    path = tmp_path / "list.csv"
    path.write_text("\n".join(["formula", *OXIDES]))
    workspace.add(path, measurements=[{"formula": "ZnO", "v": 3.3}, {"formula": "CeO2", "v": 3.1}])
    path.write_text("\n".join(["formula", *sorted([*OXIDES, "ZnO", "TiO2"])]))
    workspace.add(path)
    values = workspace.project.open("list").data.columns["v"].to_pylist()
    assert values == [None, 3.1, *[None] * 8, 3.3, None]


@pytest.mark.parametrize(("header", "is_noted"), [("Band gap (eV)", True), ("Yield (%)", False)])
def test_values_beside_their_metrics_empty_column_are_noted(workspace, caplog, header, is_noted):
    workspace.add(OXIDES, name="list", measurements=[{"row": 1, "Eg (eV)": 5.0}])
    workspace.add("list", measurements=[{"row": 2, "Eg (eV)": None, header: 3.2}])
    assert (f'"{header}" starts a metric of its own beside "Eg (eV)"' in caplog.text) == is_noted


def test_written_tables_show_bounds_and_can_come_back(workspace, tmp_path):
    workspace.add(OXIDES, name="list")
    rows = workspace.screen("list", budget=5).rows
    cells = ["<1.8", ">123.456", "20", "30"]
    workspace.add("list", measurements=[{"row": row, "v": cell} for row, cell in zip(rows, cells, strict=False)])
    predicted = workspace.predict("list", metric="v").to_frame().set_index("row")
    assert predicted["v bound"].dropna().to_dict() == {rows[0]: "<1.8", rows[1]: ">123.456"}

    exported = pd.read_csv(workspace.export(tmp_path / "all.csv"))
    assert exported["v bound"].fillna("").tolist() == ["<1.8", ">123.456", "", "", ""]
    exported.loc[4, "v"] = 40
    workspace.add("list", measurements=exported)
    library = workspace.project.open("list").data
    assert (library.metrics, len(library.readings("v"))) == (("v",), 5)
    assert "v bound" not in library.columns


@pytest.mark.parametrize("place", ["first", "next", "last"])
def test_a_pick_stays_in_its_batch_when_its_value_and_a_repeat_are_typed_into_the_list(workspace, tmp_path, place):
    path = tmp_path / "list.csv"
    lines = [f"{formula}," for formula in OXIDES]
    path.write_text("\n".join(["formula,v", *lines]))
    row = max(workspace.screen(path, budget=3).rows)
    lines[row - 1] += "3.3"
    lines.insert({"first": 0, "next": row, "last": len(lines)}[place], f"{OXIDES[row - 1]},3.5")
    path.write_text("\n".join(["formula,v", *lines]))
    workspace.add(path)
    workspace.export(tmp_path / "batches.csv")
    assert pd.read_csv(tmp_path / "batches.csv").set_index("row")["v"][row] == 3.3


def test_the_report_lists_the_batches_from_before_the_list_was_edited(workspace, tmp_path):
    path = tmp_path / "list.csv"
    path.write_text("\n".join(["formula", *OXIDES]))
    earlier = workspace.screen(path, budget=3)
    path.write_text("\n".join(["formula", *OXIDES, "TiO2"]))
    later = workspace.screen(path, budget=3)
    workspace.report(tmp_path / "report.html")
    _, _, history = (tmp_path / "report.html").read_text(encoding="utf-8").partition('<h1 id="history">')
    assert earlier.id in history and later.id in history


def test_an_empty_column_is_not_offered_for_a_comparison_with_random_picks(run, tmp_path):
    path = tmp_path / "list.csv"
    path.write_text("\n".join(["formula,Notes", *(f"{formula}," for formula in OXIDES)]))
    result = run("screen", path, "--budget", "3")
    assert "with measurements, --metric and --goal compare them" in result.out + result.err


def test_a_long_list_that_crowds_on_the_map_is_not_thinned_to_a_few_points():
    crowd = np.random.default_rng(0).uniform(0, 0.2, (3000, 2))
    drawn = _thinned(np.vstack([crowd, [1, 1]]), np.arange(3001))
    assert 625 <= len(drawn) <= 2500 and 3000 in drawn


def test_a_row_that_no_batch_can_hold_changes_no_other_prediction(workspace):
    values = [1.0, 2.5, 0.7, 3.1, 1.9, 2.2, None, None, None, None, None]
    workspace.add(pd.DataFrame({"formula": [*OXIDES, "OgO2"], "v": values}), name="list")
    batch = workspace.suggest("list", metric="v", goal="max", batch=3).to_frame()
    predictions = workspace.predict("list")
    frame = predictions.to_frame().set_index("row")
    for column in ("predicted", "low", "high"):
        assert frame.loc[batch["row"], column].tolist() == pytest.approx(batch[column].tolist())
    assert np.isfinite(frame.loc[11, "predicted"]) and frame.loc[11, "extrapolates"]
    assert "Og" in " ".join(predictions.notes)


def test_an_edit_names_the_measured_formulas_that_it_changes_or_removes(workspace, tmp_path):
    path = tmp_path / "list.csv"
    table = pd.DataFrame({"id": [f"S{n}" for n in range(10)], "formula": OXIDES})
    table.to_csv(path, index=False)
    workspace.add(path, measurements=pd.DataFrame({"id": ["S1", "S3", "S4"], "v": [1, 2, 3]}))
    table.loc[[1, 3, 5], "formula"] = ["SrTiO3", "Zn1O1", "CaRuO3"]
    table.drop(4).to_csv(path, index=False)
    notes = " ".join(workspace.add(path).notes)
    assert "The formula changed in row 2 (BaTiO3 is now SrTiO3), and the" in notes
    assert "the earlier file's row 5, CuAlO2, whose" in notes
