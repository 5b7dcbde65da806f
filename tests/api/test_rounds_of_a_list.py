"""What is said of a list's batches once their values are back, whatever was tried or edited on the way."""

import re

import numpy as np
import pandas as pd
import pytest
from served import served

from compsieve.api import figures
from compsieve.api.commands.campaign import Campaign
from compsieve.api.page.outlook import outlooks_for
from compsieve.api.page.rendering import unbroken_parts

FORMULAS = ["PbTe", "PbSe", "Bi2Te3", "SnSe", "CoSb3", "Mg2Si", "CdTe", "Cu2Se", "ZnO", "NaCl", "GeTe", "Sb2Te3"]


@pytest.fixture
def listed(tmp_path):
    (tmp_path / "list.csv").write_text("\n".join(["formula", *FORMULAS]))
    return tmp_path / "list.csv"


def measure(workspace, rows, values):
    readings = [{"formula": FORMULAS[row - 1], "zT": value} for row, value in zip(rows, values, strict=True)]
    workspace.add("list", measurements=readings)


def test_a_batch_file_that_returns_counts_all_of_its_samples(workspace, listed, tmp_path):
    batch = workspace.screen(listed, budget=4).to_frame()
    batch.assign(zT=[1.0, 2.0, 3.0, None]).to_csv(tmp_path / "batch.csv", index=False)
    workspace.add("list", measurements=tmp_path / "batch.csv")
    batch.assign(zT=[1.0, 2.0, 3.0, 4.0]).to_csv(tmp_path / "batch.csv", index=False)
    assert "to 4 of 12 samples" in workspace.add("list", measurements=tmp_path / "batch.csv").summary


def test_a_new_list_of_elements_says_which_it_lets_back_in(workspace, listed):
    workspace.screen(listed, budget=2, without=["Pb", "Cd"])
    notes = " ".join(workspace.screen("list", budget=2, without=["Te", "Cd"]).notes)
    assert "Picks may hold Pb again" in notes and "Cd,Pb,Te" in notes.replace("', '", ",")
    assert "again" not in " ".join(workspace.screen("list", budget=2, without=["Te", "Cd", "Zn"]).notes)


def test_a_late_sample_of_no_batch_is_not_the_best_of_earlier_rounds(workspace, listed):
    first = workspace.screen(listed, budget=3).rows
    measure(workspace, first, [1, 2, 3])
    second = workspace.suggest("list", metric="zT", goal="max", batch=2).rows
    measure(workspace, second, [4, 2])
    measure(workspace, [min(set(range(1, 13)) - {*first, *second})], [9])
    (axes,) = figures.figure(workspace, "progress", "list").axes
    np.testing.assert_equal(axes.lines[0].get_ydata(), [3, 4, 9])
    campaign = Campaign(workspace, "list")
    outlook = outlooks_for(workspace, campaign, campaign.samples, ["zT"])[0]
    assert [(one["name"], one["best"]) for one in outlook.progress] == [("Round 1", 3), ("Round 2", 4), ("No batch", 9)]


def test_the_page_charts_bounds_and_a_round_that_has_only_those(workspace, listed):
    measure(workspace, workspace.screen(listed, budget=4).rows, [1, 2, 3, ">2.5"])
    measure(workspace, workspace.suggest("list", metric="zT", goal="max", batch=2).rows, ["<0.5", "<0.5"])
    campaign = Campaign(workspace, "list")
    rounds = outlooks_for(workspace, campaign, campaign.samples, ["zT"])[0].progress
    assert [(one["below"], one["above"], one["best"]) for one in rounds] == [([], [2.5], 3), ([0.5, 0.5], [], 3)]


def test_one_note_restores_all_that_was_ruled_out(workspace, listed):
    workspace.screen(listed, budget=2, for_metric="lead-free thermoelectric", without=["Cd"], bounds=["Zn=:0"])
    notes = workspace.screen("list", budget=2, for_metric="thermoelectric", without=["Na"]).notes
    [note] = [note for note in notes if "again" in note or "bound of 0" in note]
    assert note.startswith("Picks may hold Cd, Pb, Zn again") and "Cd,Na,Pb,Zn" in note.replace("', '", ",")


def test_predict_says_that_it_covers_what_batches_rule_out(workspace, listed):
    def told(**options):
        return [note for note in workspace.predict("list", **options).notes if "predicted too" in note]

    batch = workspace.screen(listed, budget=4, for_metric="lead-free thermoelectric", without=["Cd"])
    measure(workspace, batch.rows, [1, 2, 3, 4])
    assert told()[0].startswith("Batches do without Cd, Pb,")
    assert told(no_phrase=True)[0].startswith("Batches do without Cd,")
    assert not told(without=["Cd", "Pb"])


def test_why_lists_formulas_by_overlap(workspace):
    overlaps = [one.overlap for one in workspace.why("LaH2.45", for_metric="superconductor").formulas]
    assert len(overlaps) > 1 and overlaps == sorted(overlaps, reverse=True)


@pytest.mark.parametrize(
    "parts",
    [["Tl1Sr2Ca0.5Y0.5Cu2O6.89"], ["(Bi1.65", "Pb0.35)", "Sr1.95", "Ca2.05", "Cu3", "O10.25"]],
)
def test_a_line_never_breaks_within_an_amount(parts):
    assert unbroken_parts("".join(parts)) == parts


def test_a_measured_batch_is_no_longer_drawn_as_the_next(workspace, listed):
    def words(kind):
        figure = figures.figure(workspace, kind, "list")
        return " ".join(text.get_text() for text in figure.findobj(lambda artist: hasattr(artist, "get_text")))

    measure(workspace, workspace.screen(listed, budget=3).rows, [1, 2, 3])
    first, second = workspace.suggest("list", metric="zT", goal="max", batch=2).rows
    measure(workspace, [first], [4])
    assert "to measure next (2)" in words("elements") and "next batch" in words("predictions")
    measure(workspace, [second], ["failed"])
    assert "chosen (2)" in words("elements") and "was expected" in words("predictions")


def test_an_export_has_the_values_that_came_after_an_edit(workspace, listed, tmp_path):
    rows = workspace.screen(listed, budget=3).rows
    measure(workspace, rows[:1], [1])
    listed.write_text("\n".join(["formula", "AgSbTe2", *reversed(FORMULAS)]))
    workspace.add(listed)
    measure(workspace, rows[1:], [2, 3])
    exported = pd.read_csv(workspace.export(tmp_path / "all.csv"))
    assert exported["formula"].tolist() == [FORMULAS[row - 1] for row in rows]
    assert exported["zT"].tolist() == [1, 2, 3]


def test_a_discarded_try_is_no_round_for_what_it_shares_with_the_batch_in_the_lab(workspace, listed):
    def suggest(batch, **limits):
        return workspace.suggest("list", metric="zT", goal="max", batch=batch, **limits).rows

    measure(workspace, workspace.screen(listed, budget=3).rows, [1, 2, 3])
    in_lab = suggest(4)
    tried = set(suggest(5, without=[FORMULAS[in_lab[0] - 1][:2]]))
    assert tried & set(in_lab) and tried - set(in_lab) and in_lab[0] not in tried
    measure(workspace, in_lab, [4, 2, 1, 3])
    latest = suggest(1, without=["none"])
    assert [one.rows.tolist() for one in Campaign(workspace, "list").rounds[1:]] == [list(in_lab), list(latest)]


def test_a_report_names_the_best_outside_the_limits_and_shows_failures(workspace, listed, tmp_path):
    workspace.add(listed)
    measure(workspace, [1, 4, 5], [9, 2, 1])
    rows = workspace.suggest("list", metric="zT", goal="max", batch=3, without=["Pb"]).rows
    measure(workspace, rows, ["failed", "<0.1", 1.5])
    workspace.report(tmp_path / "report.html")
    text = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "The best is now 9 (row 1, PbTe)." in text
    assert ">failed</td>" in text and ">&lt;0.1</td>" in text


def edit(workspace, listed, formulas):
    listed.write_text("\n".join(["formula", *formulas]))
    workspace.add(listed)


def table_on(page):
    """The rank, row and value of each line of the Measure tab."""
    lines = re.findall(r'(?s)<tr data-row="(\d+)".*?class="badge">(\d+).*?class="value" value="(.*?)"', page)
    return [(int(rank), int(row), value) for row, rank, value in lines]


def test_the_page_keeps_the_rounds_from_before_an_edit(workspace, listed):
    first = workspace.screen(listed, budget=3)
    measure(workspace, first.rows, [1, 2, 3])
    second = workspace.suggest("list", metric="zT", goal="max", batch=2)
    edited = [one for one in ["AgSbTe2", *reversed(FORMULAS)] if one != FORMULAS[first.rows[1] - 1]]
    edit(workspace, listed, edited)

    def now(row):
        return edited.index(FORMULAS[row - 1]) + 1

    with served(workspace) as client:
        page = client.get(f"/page/measure?library=list&batch={first.id}").text
        assert table_on(page) == [(1, now(first.rows[0]), "1"), (3, now(first.rows[2]), "3")]
        assert "no longer has 1 of its 3 samples" in page
        page = client.get("/page/measure?library=list").text
        assert table_on(page) == [(1, now(second.rows[0]), ""), (2, now(second.rows[1]), "")]
        waiting = sorted(map(now, second.rows))
        assert f'name="pending" value="{waiting[0]} {waiting[1]}"' in client.get("/page/go-on?library=list").text

        third = workspace.suggest("list", batch=2, pending=waiting)
        for step in ("measure", "history"):
            links = re.findall(r"batch=(\w+)[^>]*>Round (\d)", client.get(f"/page/{step}?library=list").text)
            assert dict(links) == {first.id: "1", second.id: "2", third.id: "3"}
        summaries = [one["summary"] for one in client.get("/history?library=list").json()]
    assert summaries[1] == "Stored a new version with 12 samples from list.csv."
    assert summaries[-2:] == ["Chose a first batch of 3 samples.", "Stored 12 samples from list.csv."]


def test_a_first_batch_outlives_an_edit_before_any_measurement(workspace, listed):
    rows = workspace.screen(listed, budget=3).rows
    edit(workspace, listed, ["AgSbTe2", *FORMULAS])
    assert [one.rows.tolist() for one in Campaign(workspace, "list").rounds] == [[row + 1 for row in rows]]
    measure(workspace, rows, [1, 2, 3])
    workspace.suggest("list", metric="zT", goal="max", batch=2)
    assert [len(one.rows) for one in Campaign(workspace, "list").rounds] == [3, 2]


def test_other_data_under_the_same_name_has_no_earlier_rounds(workspace, listed):
    workspace.screen(listed, budget=3)
    edit(workspace, listed, ["TiC", "ZrN", "HfB2", "WC"])
    assert Campaign(workspace, "list").rounds == []


def test_a_report_has_the_values_that_came_after_an_edit(workspace, listed, tmp_path):
    def report(**options):
        workspace.report(tmp_path / "report.html", **options)
        return (tmp_path / "report.html").read_text(encoding="utf-8")

    measure(workspace, workspace.screen(listed, budget=3).rows, [1, 2, 3])
    rows = workspace.suggest("list", metric="zT", goal="max", batch=2).rows
    edit(workspace, listed, ["AgSbTe2", *reversed(FORMULAS)])
    assert "Out of date" not in report()
    measure(workspace, rows, [4.25, "failed"])
    text = report()
    assert "</span> Measured</p>" in text and ">4.25</td>" in text and ">failed</td>" in text
    assert "measurements predict" not in text
    assert ">4.25</td>" in report(screens="list")


def test_the_best_so_far_says_that_a_number_is_a_target(run, workspace, listed):
    workspace.add(listed)
    measure(workspace, [1, 4, 5], [9, 2, 1])
    told = run("suggest", "list", "--metric", "zT", "--goal", "1.8", "--batch", "2").err
    assert "The best so far, nearest to 1.8, is 2 (row 4, SnSe)." in told
