"""Text, page, report and figures agree on the best sample when elements are ruled out, and on what to recommend."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from served import served

from compsieve.api import figures
from compsieve.api.page.screens import outlook
from compsieve.api.results.reasons import percent
from compsieve.query.batches.chances import CALIBRATION
from compsieve.query.batches.pool import samples_like
from compsieve.store.errors import InputError

GAPS = {"CdTe": 1.49, "CdS": 2.42, "CuInSe2": 1.04, "ZnSe": 2.7, "GaAs": 1.3, "ZnTe": 2.26, "InP": 1.2, "GaP": 2.26}
UNMEASURED = ["CdSe", "PbS", "PbSe", "CuInS2", "AgGaSe2", "SnS"]


@pytest.fixture
def gaps(workspace, tmp_path):
    rows = [f"{name},PV-{row},{GAPS.get(name, '')}" for row, name in enumerate([*GAPS, *UNMEASURED], start=1)]
    (tmp_path / "gaps.csv").write_text("\n".join(["formula,id,gap (eV)", *rows]))
    workspace.add(tmp_path / "gaps.csv")
    return "gaps"


def suggest(workspace, **options):
    return workspace.suggest("gaps", **{"metric": "gap", "goal": 1.5, "batch": 2, **options})


def report(workspace, tmp_path):
    workspace.report(tmp_path / "report.html")
    return (tmp_path / "report.html").read_text(encoding="utf-8")


def legend(figure):
    return [text.get_text() for text in figure.legends[0].get_texts()]


def recommended(page):
    return set(re.findall(r'class="composition">(\w+)<', page))


def test_the_best_that_is_allowed_is_named_everywhere(workspace, gaps, tmp_path):
    batch = suggest(workspace, without=["Cd"])
    assert "is 1.49 eV (row 1, id PV-1). The best without Cd is 1.3 eV (row 5, id PV-5)." in batch.reading
    assert "The best without Cd is <b>1.3</b>" in outlook(workspace, gaps, None)
    assert "The best without Cd is 1.3 eV (row 5, id PV-5), from GaAs." in report(workspace, tmp_path)
    assert "best measured without Cd" in legend(figures.composition_plot(batch))
    assert "best measured without Cd" in legend(figures.figure(workspace, "composition", gaps))
    assert "best measured" in legend(figures.figure(workspace, "elements", gaps))


def test_a_target_is_reached_only_by_a_sample_that_can_be_used(workspace, gaps):
    reached = suggest(workspace, margin=0.05).summary
    assert "The target of 1.5 eV is reached: 1.49 eV (row 1, id PV-1) is within the margin of 0.05 eV." in reached
    assert "is reached" in suggest(workspace, margin=0.01).summary  # in floats, 1.5 - 1.49 is more
    assert "chance that any" in suggest(workspace, margin=0.00999).summary
    batch = suggest(workspace, margin=0.05, without=["Cd"])
    assert "beats the best without Cd by 0.05 eV" in batch.summary
    assert batch.fit.stopping.chance > 0.1


@pytest.mark.parametrize(("without", "best", "words"), [("Zn", 2.42, "without Zn"), ("Cd", 2.7, "so far")])
def test_a_picks_chance_is_of_beating_the_same_sample_as_the_advice(workspace, gaps, without, best, words):
    batch = suggest(workspace, goal="max", without=[without])
    surrogate = workspace.predict(gaps, without=[without]).maps[0].surrogate
    picked = samples_like(surrogate.library, [batch.selection.samples.take(batch.selection.positions)])
    chances = CALIBRATION.of_picks(surrogate.chance(picked, lambda values: values > best))
    assert f"beats the best {words} by" in batch.summary
    for reason, chance in zip(batch.to_frame().reason, chances, strict=True):
        assert f"; {percent(chance)} chance of beating the best {words}" in reason


def test_effects_are_the_slopes_of_the_candidates_map(workspace, gaps):
    suggest(workspace, without=["Te"])
    axes = figures.figure(workspace, "effects", gaps).axes[0]
    names = [label.get_text().split()[0] for label in axes.get_yticklabels()]
    assert set(names) == {"Ag", "As", "Cd", "Cu", "Ga", "In", "P", "Pb", "S", "Se", "Sn", "Zn"}

    shown = workspace.predict(gaps, without=["Te"]).maps[0]
    fractions, predicted = shown.samples.fractions_under(names), shown.prediction.predicted
    centred = fractions - fractions.mean(axis=0)
    closest = centred @ np.linalg.lstsq(centred, predicted - predicted.mean(), rcond=1e-9)[0]
    assert centred @ [bar.get_width() / 0.1 for bar in axes.patches] == pytest.approx(closest, abs=0.02)


@pytest.mark.parametrize("asked", [{}, {"within": {"gap": (1, 2)}}])
def test_go_on_keeps_the_batchs_model_after_another_prediction(workspace, gaps, asked):
    batch = suggest(workspace, without=["Te"], scale="log", **asked)
    before = outlook(workspace, gaps, batch.id)
    assert f"missed by {batch.fit.validation.error:.3g} eV" in before
    workspace.predict(gaps, scale="linear")
    assert outlook(workspace, gaps, batch.id) == before


def test_why_gives_the_formula_for_an_id(workspace, gaps):
    with pytest.raises(InputError, match=r'"PV-5" is the id of a sample.* GaAs \(in gaps\)'):
        workspace.why("PV-5", for_metric="photovoltaic")
    with pytest.raises(InputError, match="is not a formula"):
        workspace.why("PV-55", for_metric="photovoltaic")


def test_the_page_recommends_nothing_that_is_ruled_out(workspace, gaps):
    suggest(workspace, without=["Cd"], for_metric="lead-free photovoltaic")
    workspace.predict(gaps)
    assert recommended(outlook(workspace, gaps, None)) == {"CuInS2", "AgGaSe2", "SnS"}


def test_the_page_recommends_nothing_that_breaks_a_limit(workspace):
    workspace.add("Ag-Pd", step=10, measurements=pd.DataFrame({"row": [1, 6, 11], "j": [1, 2, 3]}))
    prices = {"Ag": 0, "Pd": 100}
    workspace.suggest("Ag-Pd", metric="j", goal="max", batch=1, prices=prices, within={"price": (15, 45)})
    rows = re.findall(r'<tr data-row="(\d+)"', outlook(workspace, "Ag-Pd_step10", None))
    library = workspace.project.open("Ag-Pd_step10").data
    shares = library.fractions[[int(row) - 1 for row in rows], library.elements.index("Pd")]
    assert sorted(shares) == pytest.approx([0.2, 0.3, 0.4])


def test_a_new_phrase_says_what_it_allows_again(workspace, gaps):
    suggest(workspace, without=["Cd"], for_metric="lead-free photovoltaic")
    (note,) = [note for note in suggest(workspace, for_metric="photovoltaic").notes if "again" in note]
    assert note.startswith("Picks may hold Pb again") and "Cd,Pb" in note
    assert not [note for note in suggest(workspace).notes if "Picks may hold" in note]


def test_the_page_points_to_no_list_that_it_lacks(workspace, tmp_path):
    (tmp_path / "odd.csv").write_text("\n".join(["formula", *GAPS, "OgTs"]))
    workspace.add(tmp_path / "odd.csv")
    with served(workspace) as client:
        reply = client.post("/screen", json={"library": "odd", "budget": 2}, headers={"compsieve-wording": "page"})
    assert "left out 1 row:" in json.dumps(reply.json()["notes"])


def test_a_measured_batch_is_no_failure(workspace, gaps, tmp_path):
    suggest(workspace, batch=1)
    batch = suggest(workspace)
    first, second = batch.to_frame()[["row", "predicted", "high"]].itertuples()
    workspace.add(gaps, measurements=pd.DataFrame({"row": [first.row], "gap (eV)": [first.predicted]}))
    assert "Partly measured: 1 of the 2 picks" in report(workspace, tmp_path)
    workspace.add(gaps, measurements=pd.DataFrame({"row": [second.row], "gap (eV)": [second.high + 0.1]}))
    text = report(workspace, tmp_path)
    assert "●</span> Measured</p>" in text and "Out of date" not in text
    miss = (second.high + 0.1 - second.predicted) / 2
    assert "For 1 of 2 picks" in text and f"missed by {miss:.3g} eV on average" in text
    assert not re.search(r"[Cc]oncepts [a-z]|>Concepts<|>Error \(%\)<|>Chance \(%\)<", text)
    best = text.partition("The best measured samples")[2].partition("</table>")[0]
    assert best.index("CdTe") < best.index("GaAs") < best.index("InP") < best.index("ZnSe")


def test_a_batch_is_out_of_date_once_other_samples_change(workspace, gaps, tmp_path):
    suggest(workspace)
    workspace.add(gaps, measurements=pd.DataFrame({"row": [2], "gap (eV)": [1.6]}), remeasured="replace")
    assert "Out of date" in report(workspace, tmp_path)


def test_with_limits_the_best_is_one_that_can_be_used(workspace, gaps):
    asked = {"within": {"gap": (1, 2)}, "margin": 0.05}
    assert "The target of 1.5 eV is reached" in suggest(workspace, **asked).summary
    batch = suggest(workspace, without=["Cd"], **asked)
    assert "within the limits without Cd is 1.3 (row 5" in batch.reading and "is reached" not in batch.summary
    assert [point["row"] for point in batch.to_json()["measured_front"]] == [5]


@pytest.mark.parametrize("order", [1, -1])
def test_a_compound_at_two_prices_has_that_of_the_row_that_was_measured(workspace, order):
    table = pd.DataFrame(
        {
            "id": list("abcdefgh"),
            "formula": ["PbTe", "Se2Te", "BiSb", "GeSb", "PbTe", "GeSe", "SnTe", "ZnO"],
            "cost": [12, 6, 7, 3, 4, 4, 6, 3],
            "PF": [107, 40, 30, 4, None, None, None, None],
        }
    )[::order]
    asked = {"metric": "PF", "goal": "max", "batch": 1}
    assert re.search(r"is 40 \(.*id b\)", workspace.suggest(table, within={"cost": (0, 10)}, **asked).reading)
    assert re.search(r"is 107 \(.*id a\)", workspace.suggest(table, within={"cost": (0, 20)}, **asked).reading)


def test_a_measured_batch_with_limits_shows_its_values(workspace, gaps, tmp_path):
    rows = suggest(workspace, within={"gap": (1, 2)}).rows
    workspace.add(gaps, measurements=pd.DataFrame({"row": rows, "gap (eV)": [1.611, 1.722]}))
    picks = report(workspace, tmp_path).partition("Row is the position")[0]
    assert "of 2 picks, the measured gap" in picks and ">1.611</td>" in picks


def test_a_limit_that_every_sample_meets_changes_no_chance(workspace, gaps):
    def chances(**options):
        table = suggest(workspace, goal="max", batch=len(UNMEASURED), **options).to_frame()
        return dict(zip(table.row, table.reason.str.extract(r"(\d+)% chance of beating")[0].astype(int), strict=True))

    workspace.add(gaps, measurements=pd.DataFrame({"row": range(1, 15), "cost": np.arange(14.0)}))
    assert chances(within={"cost": (0, 100)}) == pytest.approx(chances(), abs=2)
