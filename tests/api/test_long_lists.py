"""What is said and drawn of a list of formulas with dozens of elements."""

from itertools import product

import pandas as pd
import pytest

from compsieve.api import figures

METALS = ["Li", "Na", "K", "Mg", "Ca", "Sr", "Ba", "Ti", "Zr", "V", "Nb", "Cr", "Mo", "W", "Mn", "Fe", "Co", "Ni", "Cu"]
ANIONS = ["O", "S", "Se", "Te", "F", "Cl", "N"]


@pytest.fixture
def listed(tmp_path):
    table = pd.DataFrame({"formula": [f"{metal}2{anion}3" for metal, anion in product(METALS, ANIONS)], "Year": 2007})
    table.loc[[0, 1, 7, 8, 14, 15], "gap"] = [5.0, 3.5, 4.0, 3.0, 3.2, 2.1]  # of Li, Na and K with O and S
    table.to_csv(tmp_path / "list.csv", index=False)
    return tmp_path / "list.csv"


def test_elements_are_counted_and_years_have_no_decimals(workspace, listed, run):
    assert "133 samples of 26 elements" in workspace.screen(listed, budget=2).reading
    assert run("sql", "SELECT 2007::DOUBLE AS year").out.split()[-1] == "2007"


def test_figures_show_the_elements_that_were_measured(workspace, listed):
    measured = {"Li", "Na", "K", "O", "S"}
    predictions = workspace.predict(listed, metric="gap")
    bars = figures.element_effects(predictions).axes[0].get_yticklabels()
    assert {bar.get_text() for bar in bars} == measured

    batch = workspace.suggest("list", metric="gap", goal="max", batch=1)
    picked = {element for element, share in batch.to_json()["rows"][0]["composition"].items() if share}
    assert {axes.get_xlabel().split()[0] for axes in figures.element_trends(batch).axes} == measured | picked
    assert figures.composition_plot(batch).axes[0].get_xlabel().startswith("Principal component 1")


def test_a_sentence_is_looked_up_as_its_subject(workspace):
    sentence = workspace.why("SnSe", for_metric="I am looking for a suitable thermoelectric material")
    assert sentence.literature_score == workspace.why("SnSe", for_metric="thermoelectric").literature_score
