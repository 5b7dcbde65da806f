"""Repeats, failures, rounds and batch files mean the same wherever a campaign shows them."""

import re

import pandas as pd
import pytest

from compsieve.api.commands.campaign import Campaign
from compsieve.store.errors import InputError


def wafer():
    shares = [(1 - x / 10 - y / 10, x / 10, y / 10) for x in range(4) for y in range(3)]
    return pd.DataFrame(shares, columns=["Ag", "Pd", "Pt"]).assign(id=[f"A{n}" for n in range(1, 13)])


def measure(workspace, batch):
    table = batch.to_frame()
    workspace.add(batch.library, measurements=table.assign(j=1 + table["row"] / 10))
    return table["row"].tolist()


def test_the_front_has_the_mean_of_repeats(workspace):
    readings = pd.DataFrame(
        {
            "id": ["A1", "A1", "A1", "A1", "A5", "A9", "A12"],
            "j": ["1.0", "1.6", "1.6", ">0.5", "1.5", "1.1", "0.8"],
            "loss": [5, None, None, None, 4, 3, 2],
        }
    )
    workspace.add(wafer(), name="w", measurements=readings)
    batch = workspace.suggest("w", metric=["j", "loss"], goal=["max", "min"], batch=1)
    assert sorted(point["row"] for point in batch.to_json()["measured_front"]) == [5, 9, 12]
    shown = workspace.sql("SELECT value FROM trade_offs WHERE row = 1 AND metric = 'j'")
    assert shown["value"].tolist() == [pytest.approx(1.4)]


def test_a_page_of_two_maps_may_have_a_failure_in_only_one(workspace):
    readings = pd.DataFrame({"row": [1, 4, 6, 9], "j": [1, 2, 3, 4], "k": [1, "failed", 3, 4]})
    workspace.add(wafer(), name="w", measurements=readings)
    page = workspace.predict("w", metric=["j", "k"]).to_arrow(0, 14)
    assert page["k failed"].to_pylist() == [None] * 3 + ["failed"] + [None] * 10


def test_another_wafers_batch_is_called_that(workspace):
    workspace.add(wafer().assign(x=range(12), y=[0, 1] * 6), name="a")
    workspace.add(wafer().assign(Ag=0.1, Pd=lambda table: 0.9 - table.Pt, x=range(11, -1, -1), y=[1, 0] * 6), name="b")
    batch = workspace.screen("a", budget=4).to_frame().assign(j=[1, 2, 3, 4])
    with pytest.raises(InputError, match="a batch of another library") as refusal:
        workspace.add("b", measurements=batch)
    assert "join" not in str(refusal.value)


def rounds(workspace, name):
    campaign = Campaign(workspace, name)
    numbers = campaign.round_numbers(campaign.samples)
    by_row = {int(row): int(number) for row, number in zip(campaign.samples.rows, numbers, strict=True) if number}
    return [one.number for one in campaign.rounds], by_row


def test_rounds_go_on_at_a_further_temperature(workspace):
    workspace.add(wafer(), name="w")
    first = measure(workspace, workspace.screen("w", budget=3, process="anneal_C=25,300"))
    workspace.suggest("w_anneal_C", metric="j", goal="max", batch=1)  # a try, which is never measured
    second = measure(workspace, workspace.suggest("w_anneal_C", batch=2, process="anneal_C=500"))
    assert rounds(workspace, "w_anneal_C") == ([1, 2], dict.fromkeys(first, 1) | dict.fromkeys(second, 2))


def test_rounds_follow_their_samples_when_the_file_is_sorted(workspace):
    workspace.add(wafer(), name="w")
    first = measure(workspace, workspace.screen("w", budget=3))
    workspace.add(wafer()[::-1].reset_index(drop=True), name="w")
    assert rounds(workspace, "w") == ([1], {13 - row: 1 for row in first})


@pytest.mark.parametrize("keys", [["formula"], ["id", "formula"]])
def test_a_batch_comes_back_after_one_of_its_picks_was_struck_from_the_list(workspace, caplog, keys):
    formulas = ["PbTe", "SnSe", "Bi2Te3", "Mg2Si", "CoSb3", "ZnO", "Cu2Se", "GeTe", "FeSi2", "TiNiSn"]
    listed = pd.DataFrame({"id": [f"A{n}" for n in range(10)], "formula": formulas})[keys]
    workspace.add(listed, name="w")
    batch = workspace.screen("w", budget=5).to_frame().assign(zT=[0.1, 0.2, 0.3, 0.4, 0.5])
    edited = listed[listed.formula != batch.formula[0]][::-1].reset_index(drop=True)
    workspace.add(edited, name="w")
    workspace.add("w", measurements=batch)
    assert "row 1 matched no sample" in caplog.text
    stored = workspace.sql("SELECT row, value FROM readings WHERE library = 'w' ORDER BY value")
    assert edited.formula[stored["row"] - 1].tolist() == batch.formula[1:].tolist()
    assert stored["value"].tolist() == [0.2, 0.3, 0.4, 0.5]


def test_a_skipped_pick_belongs_to_the_round_that_picked_it_again(workspace):
    workspace.add(wafer(), name="w")
    first = workspace.screen("w", budget=5).to_frame()
    workspace.add("w", measurements=first[:4].assign(j=[1, 2, 3, 4]))
    second = measure(workspace, workspace.suggest("w", metric="j", goal="max", batch=8))
    assert first["row"][4] in second
    assert rounds(workspace, "w") == ([1, 2], dict.fromkeys(first["row"][:4], 1) | dict.fromkeys(second, 2))


def test_a_measured_sample_stays_in_its_round_when_a_later_batch_has_it(workspace):
    workspace.add(wafer(), name="w")
    first = measure(workspace, workspace.screen("w", budget=3))
    second = workspace.screen("w", budget=2).rows
    assert set(second) & set(first)
    assert {rounds(workspace, "w")[1][row] for row in first} == {1}


def test_failures_are_counted_among_the_measured_rows(workspace):
    readings = pd.DataFrame({"row": [1, 2, 2, 3], "j": [1, "failed", 2, "failed"]})
    workspace.add(wafer(), name="w", measurements=readings)
    campaign = Campaign(workspace, "w")
    assert (len(campaign.measured_rows), campaign.failures) == (3, 1)


def test_the_report_stops_warning_of_a_slip_once_it_is_corrected(workspace, tmp_path):
    readings = pd.DataFrame({"row": range(1, 10), "j": [1.1, 1.2, 1300, 1.4, 1.5, 1.6, 1.7, 1.8, 1.9]})
    workspace.add(wafer(), name="w", measurements=readings)
    workspace.suggest("w", metric="j", goal="max", batch=1)
    assert "looks wild: 1300" in workspace.report(tmp_path / "report.html").read_text()
    workspace.add("w", measurements=pd.DataFrame({"row": [3], "j": [1.3]}), remeasured="replace")
    assert "looks wild" not in workspace.report(tmp_path / "report.html").read_text()


def test_the_whole_measured_front_is_named(workspace, tmp_path, caplog):
    caplog.set_level("INFO")
    readings = pd.DataFrame({"row": range(1, 9), "j": [7, 6, 5, 4, 3, 2, 1, 1], "loss": [7, 6, 5, 4, 3, 2, 1, 4]})
    workspace.add(wafer(), name="w", measurements=readings)
    workspace.suggest("w", metric=["j", "loss"], goal=["max", "min"], batch=1)
    assert "is 7 samples (id A1; id A2; id A3; id A4; id A5; id A6; id A7)." in caplog.text
    page = workspace.report(tmp_path / "report.html").read_text()
    listed = page.split("<h3>The measured front</h3>")[1].split("</table>")[0]
    assert re.findall(r">(A\d+)<", listed) == ["A7", "A6", "A5", "A4", "A3", "A2", "A1"]


@pytest.mark.parametrize("one_by_one", [False, True])
@pytest.mark.parametrize("size", [2, 5])
def test_a_try_takes_no_picks_from_the_batch_in_the_lab(workspace, size, one_by_one):
    workspace.add(wafer(), name="w")
    first = measure(workspace, workspace.screen("w", budget=3))
    in_lab = workspace.suggest("w", metric="j", goal="max", batch=4).rows
    tried = workspace.suggest("w", batch=size, goal="min" if size > 4 else "max", metric="j")
    assert set(tried.rows) & set(in_lab) and set(in_lab) - set(tried.rows)
    for rows in [[row] for row in in_lab] if one_by_one else [in_lab]:
        workspace.add("w", measurements=pd.DataFrame({"row": rows, "j": 2.0}))

    campaign = Campaign(workspace, "w")
    samples = campaign.samples
    numbers = dict(zip(samples.rows.tolist(), campaign.round_numbers(samples).tolist(), strict=True))
    assert [numbers[row] for row in (*first, *in_lab)] == [1] * 3 + [2] * 4
    assert [len(one.waiting) > 0 for one in campaign.rounds] == [False, False, *[True] * (size > 4)]
    assert campaign.latest.id == tried.id


def test_a_batch_that_comes_back_unfilled_is_said_to_be_empty(workspace, tmp_path):
    (tmp_path / "g.csv").write_text("formula,Shelf,Gap (eV)\nPbS,A,\nCdTe,A,\nSnS,A,\nZn3P2,A,\n")
    workspace.screen(tmp_path / "g.csv", budget=2).to_frame().to_csv(tmp_path / "batch.csv", index=False)
    with pytest.raises(InputError, match=r'"Gap \(eV\)" is still empty') as refusal:
        workspace.add("g", measurements=tmp_path / "batch.csv")
    assert "Shelf" not in str(refusal.value)
