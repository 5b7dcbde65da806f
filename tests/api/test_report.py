import base64
import io
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest

from compsieve.api import Workspace
from compsieve.api.commands.campaign import Campaign
from compsieve.api.page.outlook import outlooks_for
from compsieve.api.report import gallery, page, report, sections
from compsieve.api.report.trust import trust
from compsieve.api.results.track_record import TrackRecord
from compsieve.api.results.trust import trust_in_model
from compsieve.store.model.fit import CrossValidation, FitRecord

IMPORT = "from compsieve.api import Workspace; "


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.texts = [], [], []
        self.feed(path.read_text(encoding="utf-8"))
        self.text = " ".join(self.texts)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        if data.strip() and self.tags[-1] != "style":
            self.texts.append(data.strip())


@pytest.fixture
def written(workspace, tmp_path):
    return lambda **options: Page(report(workspace, tmp_path / "report.html", **options))


@pytest.fixture
def no_figures(monkeypatch):
    monkeypatch.setattr(sections, "_screen_figures", lambda stores, screen: [])


def test_a_report_opens_with_the_choice_needs_no_network_and_keeps_names_as_text(run, workspace, wafer, tmp_path):
    name, metric = "<b>R&D</b> {{ 1 }} $a_$", "<i>j</i>"
    table = pd.read_csv(wafer).rename(columns={"Current_at_850mV": f"{metric} (mA/cm2)"}).assign(id="<u>s</u>")
    table["id"] += table.index.astype(str)
    screen = workspace.screen(table, name=name, budget=4, goal="min")
    assert run("report", "-o", tmp_path / "report.html").status == 0
    found = Page(tmp_path / "report.html")
    digest = workspace.sql("FROM libraries")["digest"][0]
    landmarks = [
        "What to measure",
        screen.summary,
        "Confidence (%)",
        "Below the dashed line",
        digest,
        screen.fingerprint,
    ]
    assert (np.diff([found.text.index(landmark) for landmark in landmarks]) > 0).all()
    assert (
        name in found.texts and f"{metric} (mA/cm2)" in found.texts and f"<u>s</u>{screen.rows[0] - 1}" in found.texts
    )
    assert not {"b", "i", "u", "script", "link"} & set(found.tags) and found.tags.count("img") == 3
    assert all(link.startswith(("data:", "#")) for link in found.links)
    (attached,) = [link.partition(",")[2] for link in found.links if link.startswith("data:text/csv")]
    assert pd.read_csv(io.BytesIO(base64.b64decode(attached)))["row"].tolist() == screen.rows


def test_a_suggestion_for_six_elements_shows_its_predictions(workspace, written):
    table = pd.DataFrame(np.random.default_rng(0).dirichlet([1] * 6, 40), columns=["Ni", "Fe", "Co", "Mn", "Ce", "La"])
    workspace.suggest(table.assign(eta=(400 - 50 * table["Ni"])[:12]), metric="eta", goal="min", batch=3)
    found = written()
    assert "Predictions from 12 measurements" in found.text and "Predicted eta" in found.texts
    assert "best eta so far, where the lowest counts as best" in found.text
    assert found.tags.count("img") == 5


def test_a_study_alone_makes_a_report(workspace, wafer, written):
    study = workspace.study(wafer, random=2)
    found = written()
    assert "random pairs" in found.texts and study.id in found.text and found.tags.count("img") == 3


def test_the_provenance_repeats_the_screen(workspace, wafer, toy, written, no_figures):
    screens = [
        workspace.screen(wafer, model="toy", mode="prompt", digits=2, tags={"anneal": "500C"}, bounds=["Pt=10:60"]),
        workspace.screen("Ag-Pd-Pt-Ru", step=10, systems=3),
        workspace.suggest("Ag-Pd-Pt", step=10, learn_from="wafer", batch=2),
    ]
    calls = [text.removeprefix(IMPORT) for text in written().texts if text.startswith(IMPORT)]
    assert [eval(call, {"Workspace": Workspace}).id for call in reversed(calls)] == [screen.id for screen in screens]


def test_a_report_passes_on_no_folder_and_no_column_that_it_does_not_show(workspace, wafer, written, tmp_path):
    models = [tmp_path / folder / "words.txt" for folder in ("private-a", "private-b")]
    for number, file in enumerate(models):
        file.parent.mkdir()
        file.write_text(f"5 3\nAg 1 0 0\nPd 0 1 0\nPt 0 0 1\nconductivity 1 2 {number}\ndielectric 3 1 2\n")
    workspace.screen(pd.read_csv(wafer).assign(remark="private-c"), name="film", model=str(models[0]))
    workspace.study("film", models=[str(file) for file in models])
    found = written()
    embedded = [base64.b64decode(link.partition(",")[2]).decode() for link in found.links if link.startswith("data:")]
    assert {"words.txt", "words.txt_2"} <= set(found.texts)
    assert not any("private-" in text or "vate-a" in text for text in [found.text, *embedded])


def test_tables_lose_no_trace_element_small_value_or_wafer(workspace, written, no_figures):
    rows = [
        {"plate": plate, "x": x, "y": 0, "Zn": 99.96 - x, "Al": 0.04, "Ga": x, "Yield (%)": 0.012}
        for plate in ("left", "right")
        for x in (1, 2)
    ]
    workspace.screen(rows, budget=4, metric="Yield (%)", goal="max")
    workspace.screen(["AgAuCoCrCuFeIrMnNiPdPtRhRu"])
    found = written()
    assert {"0.04", "0.012", "left", "right"} <= set(found.texts) and "Rh 7.69, Ru 7.69" in found.text


def test_a_table_shows_the_mean_of_repeats_which_the_verdict_rests_on(workspace, written, no_figures):
    rows = [{"Ag": 1, "Pd": 3, "R": 10.0, "R repeat 1": 17.0}, {"Ag": 3, "Pd": 1}]
    workspace.screen(rows, metric="R", goal="min")
    found = written()
    assert "13.5" in found.texts and "nan" not in found.texts


def test_a_screen_that_is_asked_for_again_is_the_one_presented(workspace, written, no_figures):
    for budget in (3, 4, 3):
        workspace.screen("Ag-Pd", budget=budget)
    assert "Ag-Pd_step5: 3 of 21 samples" in written().texts


def test_a_crowded_workspace_gives_a_short_report(workspace, written, no_figures, monkeypatch):
    monkeypatch.setattr(page, "PRESENTED", 2)
    old, _, fine = (
        workspace.screen(system, step=step) for system, step in [("Fe-Ni", 10), ("Co-Ni", 10), ("Ag-Pd-Pt", 0.2)]
    )
    found = written()
    assert fine.selected > 400 > found.tags.count("tr") and "Not checked against measurements" in found.text
    assert "any of the other 1" in found.text and old.library not in found.text
    named = written(screens=old.library).text
    assert f"{old.library}: " in named and fine.library not in named


def test_a_report_lists_every_try_on_its_libraries_and_names_no_other(
    workspace, wafer, written, no_figures, monkeypatch
):
    monkeypatch.setattr(page, "PRESENTED", 1)
    workspace.screen(wafer, name="confidential")
    earlier = workspace.screen("Ag-Pd-Pt", step=10, budget=3)
    workspace.suggest("Ag-Pd-Pt", step=10, learn_from="confidential", batch=2)
    found = written()
    assert earlier.id in found.texts
    assert "confidential" not in found.text


@pytest.mark.parametrize(
    ("figures", "level"),
    [
        ({"error_abs": 0, "chance_error_abs": 2, "chance_probability": 0.01}, "good"),
        ({"error_abs": 0, "chance_error_abs": 2, "chance_probability": 0.3}, "fair"),
        ({"error_abs": 3, "chance_error_abs": 2, "chance_probability": 0.7}, "poor"),
        ({"measured": 5, "measured_selected": 5}, "unknown"),
    ],
)
def test_trust_follows_the_comparison_with_chance(workspace, wafer, figures, level):
    screen = workspace.screen(wafer)
    assert trust(replace(screen, evaluation=replace(screen.evaluation, **figures)), {}).level == level


def test_nothing_is_written_without_a_screen_or_over_a_data_file(run, workspace, wafer, tmp_path):
    assert "nothing to report" in run("report", "-o", tmp_path / "report.html").err
    workspace.screen(wafer)
    before = wafer.read_bytes()
    assert "must end in .html" in run("report", "-o", wafer).err
    assert wafer.read_bytes() == before and not (tmp_path / "report.html").exists()


def test_a_library_that_is_only_predicted_is_reported_with_its_map(workspace, wafer, written):
    expected = workspace.predict(wafer, bounds=["Pt=:60"], scale="linear").to_frame()
    found = written()
    assert "clearly better than guessing the mean" in found.text and found.tags.count("img") == 4
    (call,) = [text.removeprefix(IMPORT) for text in found.texts if text.startswith(IMPORT)]
    assert eval(call, {"Workspace": Workspace}).to_frame().equals(expected)


def test_a_batchs_figures_show_its_own_model_whatever_was_predicted_since(workspace, wafer, monkeypatch):
    table = pd.read_csv(wafer)
    table["R"] = (1 + table.index % 7).where(table.index % 4 == 0)
    batch = workspace.suggest(table, name="w", metric="R", goal="max", batch=2, bounds=["Pt=:50"])
    drawn = []
    monkeypatch.setattr(gallery, "model_gallery", lambda predicted: drawn.append(predicted.fit) or [])
    for metric in ("R", "Current_at_850mV"):
        workspace.predict("w", metric=metric, scale="linear")
        gallery.screen_gallery(workspace, batch)
    stated = batch.record.fit.validation.error
    assert [(fit.metric, fit.validation.error) for fit in drawn] == [("R", pytest.approx(stated))] * 2


def test_trust_in_predictions_follows_their_error_and_their_track_record():
    def level(error, samples=20, record=None):
        checked = CrossValidation(samples, error, error_of_mean=1, coverage=0.9)
        fit = FitRecord(metric="R", unit=None, readings=20, own_readings=20, scale="linear", validation=checked)
        return trust_in_model(fit, "wafer", record).level

    assert [level(0.2), level(0.7), level(1.1), level(0.2, samples=5)] == ["good", "fair", "poor", "unknown"]
    assert level(0.2, record=TrackRecord(checked=8, held=3)) == "poor"


def test_the_verdict_counts_other_libraries_measurements_apart():
    checked = CrossValidation(25, 0.2, error_of_mean=1, coverage=0.9)
    fit = FitRecord(metric="R", unit=None, readings=704, own_readings=25, scale="linear", validation=checked)
    assert "from 25 measurements and 679 of other libraries," in trust_in_model(fit, "wafer", None).headline


def test_the_page_does_not_vouch_for_predictions_that_were_checked_only_on_another_library(workspace, wafer):
    batch = workspace.suggest("Ag-Pd-Pt", step=10, learn_from=wafer, batch=2)
    assert batch.fit.validation.relative_error < 0.5
    campaign = Campaign(workspace, batch.library)
    (shown,) = outlooks_for(workspace, campaign, campaign.samples, [batch.metric])
    assert "not checked on this one" in shown.verdict and not shown.is_encouraging
