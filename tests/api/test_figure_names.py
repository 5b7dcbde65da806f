"""A library that is called like a kind of figure."""


def test_a_failure_says_how_to_name_the_library(run, workspace, wafer, tmp_path):
    workspace.add(wafer)
    workspace.screen("Ag-Pd-Pt", step=20)
    assert "`compsieve figure wafer wafer`" in run("figure", "wafer", "-o", tmp_path / "a.png").err
    assert "taken as the kind" not in run("figure", "chance", "-o", tmp_path / "a.png").err
