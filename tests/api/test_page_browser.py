"""The page in headless Chromium, used as someone at the bench would use it."""

import itertools
import json
import math
import re
import socket
import threading
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from browser import chromium
from selenium.webdriver import ActionChains, Keys
from served import served

from compsieve.api.http.browsers import opening

EXAMPLE = Path(__file__).parents[2] / "docs" / "example"
TOKEN = "a-secret+of/some=length"
METRIC = "Current (mA/cm2)"
HOSTILE = [
    "<img src=x onerror=window.hacked=1>",
    "</script><script>window.hacked=1</script>",
    "<a href='javascript:window.hacked=1'>x</a>",
    "=1+1 {{7*7}} %{x} \"&amp;'",
]


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("downloads")) as page:
        yield page


@pytest.fixture(scope="module")
def listener():
    """One port for all tests, so that the browser compiles the plotting library once."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener


@pytest.fixture
def address(workspace, listener):
    with served(workspace, listener.dup(), token=TOKEN) as client:
        yield str(client.base_url).rstrip("/")


@pytest.fixture
def page(browser, address, tmp_path, monkeypatch):
    """Signed in as `serve --open` does it. No test may leave a script's error or a breach of the policy behind."""
    shown = []
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr("compsieve.api.http.browsers._show", shown.append)
    with opening(address, TOKEN):
        browser.driver.get(shown[0])
        browser.wait(lambda: browser.driver.current_url == f"{address}/" and browser.find("#ways"))
    yield browser
    browser.settle()
    browser.driver.execute_script("localStorage.clear()")
    faults = browser.faults()
    browser.driver.get("about:blank")  # or what the page still asks for would reach the next test's server
    assert faults == []


def measuring(page, address, workspace, budget=4):
    workspace.screen(EXAMPLE / "wafer.csv", budget=budget)
    page.driver.get(f"{address}/page/measure?library=wafer")
    page.find("#map[data-drawn]")


def stored_values(workspace):
    return dict(workspace.sql("SELECT row, value FROM measurements").values)


def start_from_wafer(page, tmp_path):
    page.drop(EXAMPLE / "wafer.csv")
    assert "Read 121 samples of Ag-Pd-Pt" in page.text(".account .info")
    page.go("Use these samples")
    return [EXAMPLE / "wafer.csv"], "wafer"


def start_from_elements(page, tmp_path):
    page.click("Elements")
    for name in ("platinum", "silver", "palladium"):
        page.find(f"[title={name}]").click()
    page.select("[name=step]", "10 at.%")
    assert page.text("output") == "Ag-Pd-Pt: 66 candidates."
    page.go("Use these elements")
    return ["Ag-Pd-Pt", "--step", "10"], "Ag-Pd-Pt_step10"


def start_from_formulas(page, tmp_path):
    pairs = itertools.combinations(["Ni", "Fe", "Co", "Mn", "Cu", "Zn", "Ir", "Ru", "Ti"], 2)
    cells = "\n".join(["formula\tmaker", *(f"{a}{b}2O4\tlab" for a, b in pairs), "YBCO\tlab"])
    (tmp_path / "oxides.txt").write_text(cells)
    page.click("Pasted cells")
    page.paste("textarea", cells)
    assert "YBCO" in page.text(".left-out table")
    page.go("Use these samples")
    return [tmp_path / "oxides.txt"], "oxides"


@pytest.mark.parametrize("start", [start_from_wafer, start_from_elements, start_from_formulas])
def test_three_rounds_have_the_picks_of_the_command_line(start, page, run, tmp_path, monkeypatch):
    source, library = start(page, tmp_path)
    monkeypatch.setenv("COMPSIEVE_WORKSPACE", str(tmp_path / "of-the-command-line"))
    page.type("[name=for]", "oxygen evolution")
    page.type("[name=budget]", "6")
    page.go("Choose the samples")
    batch = run("screen", *source, "--budget", 6, "--for", "oxygen evolution", "--format", "json").json

    for number in (1, 2, 3):
        assert page.rows() == [pick["row"] for pick in batch["rows"]]
        assert page.text("#batch h2").startswith(f"Round {number}")
        assert batch["rows"][0]["reason"][1:] in page.text(".picks tbody tr")
        values = [
            f"{-sum(x * (i + 1) ** 0.5 - x * x for i, x in enumerate(pick['composition'].values())):.4f}"
            for pick in batch["rows"]
        ]
        values[-1] = "failed" if number == 1 else values[-1]
        pd.DataFrame({"row": page.rows(), METRIC: values}).to_csv(tmp_path / f"round{number}.csv", index=False)
        assert run("add", library, "--measurements", tmp_path / f"round{number}.csv").status == 0

        page.go("Enter measurements")
        [type_values, paste_values, upload_values][number - 1](page, values)
        page.go("Go on to the next batch")
        if number < 3:
            page.select(".goal", "lowest")
            page.type("[name=batch]", "4")
            page.go("Get the next batch")
            batch = run("suggest", library, "--metric", METRIC, "--goal", "min", "--batch", 4, "--format", "json").json

    page.find("#outlook[data-drawn]")
    predicted = {one["row"]: one for one in run("predict", library, "--format", "json").json["rows"]}
    view = json.loads(page.all("#predicted-map")[0].get_attribute("textContent"))["views"][0]
    assert view["values"][0] == pytest.approx([predicted[row]["predicted"] for row in view["rows"]], rel=1e-5)
    assert view["values"][1] == pytest.approx([predicted[row]["uncertainty"] for row in view["rows"]], rel=1e-5)
    assert [tick.text for tick in page.all("[data-chart=progress] .xtick")] == ["Round 1", "Round 2", "Round 3"]
    assert float(page.text(".best b")) == pytest.approx(
        min(filter(None, (one["measured"] for one in predicted.values()))), rel=1e-3
    )
    assert "guessing the mean" in page.text(".trust")


def type_values(page, values):
    page.type("#new-metric", METRIC)
    page.find(".value").send_keys("\n".join(values[:-1]))
    page.all(".failed")[-1].click()
    page.go(f"Save {len(values)} values")


def paste_values(page, values):
    page.paste(".value", "\r\n".join(values) + "\r\n")
    page.go(f"Save {len(values)} values")


def upload_values(page, values):
    file = page.download("Download for Excel", ".xlsx")
    batch = pd.read_excel(file, engine="openpyxl")
    assert list(batch["row"]) == page.rows()
    batch.assign(**{METRIC: list(map(float, values))}).to_excel(file, index=False)
    page.upload(file)
    page.go("Save these measurements")
    assert list(map(float, page.values())) == list(map(float, values))


def test_hostile_names_stay_text_on_every_screen(page, tmp_path):
    wafer = pd.read_csv(EXAMPLE / "wafer.csv").head(12)
    wafer["id"] = [f"{HOSTILE[row % 4]} {row}" for row in range(12)]
    metric, name = HOSTILE[0], f"{HOSTILE[1]}/?&#%"
    wafer[metric] = [1.5, 2.5, 2.0, 4.0] + [None] * 8
    file = tmp_path / f"{HOSTILE[0]}.csv"
    wafer.to_csv(file, index=False)

    def check(selector, texts):
        page.wait(lambda: any(text in page.text(selector) for text in texts))
        page.settle()
        assert page.driver.execute_script("return window.hacked") is None
        assert page.all("main img, main svg a, main script:not([type='application/json'])") == []

    page.upload(file)
    check(".account", [HOSTILE[1]])
    page.click("Change how it is read")
    page.type("[name=name]", name + Keys.ENTER)
    page.go("Use these samples")
    check("h1", [name])
    page.select(".goal", "highest")
    page.type("[name=for]", HOSTILE[2])
    page.type("[name=batch]", "4")
    page.go("Get the next batch")
    check("#batch .caution", [HOSTILE[2]])
    check("#outlook[data-drawn] [data-chart=progress]", [metric])
    page.point_at(page.rows()[0]).perform()
    check("#map .hoverlayer", HOSTILE)  # before the click, which may scroll the map away from the pointer
    page.point_at(page.rows()[0]).click().perform()
    check("#map .chosen", HOSTILE)

    sheet = openpyxl.load_workbook(page.download("Download for Excel", ".xlsx")).active
    assert {cell.data_type for row in sheet.rows for cell in row} <= {"s", "n", "b"}
    report = page.download("Download the report", ".html").read_text()
    assert "&lt;/script&gt;" in report and "<script" not in report
    page.go("Enter measurements")
    page.type(".value", HOSTILE[0])
    page.click("Save 1 value")
    check("#values .problem", [HOSTILE[0]])
    page.go("History")
    check("table", [file.name])
    page.go("Ask in SQL")
    page.click("The measured samples")
    check("#answer", [HOSTILE[1]])
    page.go("Libraries")
    check("table", [name])


def test_the_readers_questions_are_choices(page, workspace, tmp_path):
    with pd.ExcelWriter(tmp_path / "lab.xlsx") as book:
        pd.DataFrame({"Ag": [20, 40], "Pd": [80, 60]}).to_excel(book, sheet_name="EDX", index=False)
        steels = {"Cr (wt%)": [18, 12, 16], "Ni (wt%)": [8, 2, 10], "C (wt%)": [0.08, 0.15, 0.03]}
        pd.DataFrame(steels).to_excel(book, sheet_name="Steels", index=False)
    page.upload(tmp_path / "lab.xlsx")
    assert "Ag-Pd" in page.text(".account .info")
    page.select("[name=sheet]", "Steels")
    assert "“Balance element: Fe”" in page.text(".question")
    assert workspace.libraries().empty
    page.find(".question button").click()
    page.go("Use these samples")
    assert [set(elements) for elements in workspace.libraries()["elements"]] == [{"Cr", "Ni", "C", "Fe"}]


def test_nothing_typed_is_lost_and_values_are_corrected_and_undone(page, address, workspace, tmp_path):
    measuring(page, address, workspace)
    first, second, *_ = page.rows()
    page.type("#new-metric", "R (Ω)")
    page.find(".value").send_keys("1,5\n2.5o")
    page.driver.refresh()
    page.click("Save 2 values")
    assert '"2.5o"' in page.text("#values .problem")
    assert page.values() == ["1,5", "2.5o", "", ""] and stored_values(workspace) == {}

    page.all(".value")[1].send_keys(Keys.BACKSPACE)
    page.go("Save 2 values")
    page.type(".value", "1.7")
    page.go("Save 1 value")
    assert stored_values(workspace) == {first: 1.7, second: 2.5}
    page.go("Undo")
    assert page.values()[:2] == ["1.5", "2.5"]
    page.go("Redo")
    assert page.values()[:2] == ["1.7", "2.5"]

    page.paste(".value", "R\n1\n2\n3\n4")
    assert "without their header" in page.text("#values .problem") and page.values()[0] == "1.7"
    with pd.ExcelWriter(tmp_path / "again.xlsx") as book:
        for sheet, value in (("Monday", 1.8), ("Tuesday", 1.9)):
            pd.DataFrame({"row": [first], "R (Ω)": [value]}).to_excel(book, sheet_name=sheet, index=False)
    page.upload(tmp_path / "again.xlsx")
    page.select("[name=sheet]", "Tuesday")
    page.wait(lambda: "1.9" in page.text(".question"))
    page.click("add a repeat")
    page.go("Save these measurements")
    assert page.values()[0] == "1.7; 1.9"


def test_a_point_is_tied_to_its_row_and_a_pick_has_its_papers(page, address, workspace):
    workspace.screen(EXAMPLE / "wafer.csv", budget=5, for_metric="oxygen reduction")
    page.driver.get(f"{address}/page/choose?library=wafer")
    rows = page.rows()
    page.point_at(rows[2]).perform()
    assert f"Pick 3: A{rows[2]}" in page.text(".hovertext")
    page.point_at(rows[2]).click().perform()
    assert page.find("tr[aria-current]").get_attribute("data-row") == str(rows[2])

    page.click("Papers")
    assert page.text(".chosen").startswith("Pick 1")
    papers = workspace.why(page.find(".papers").get_attribute("data-formula"), for_metric="oxygen reduction").papers
    assert page.find(".papers a").get_attribute("href") == papers[0].url


def test_neighbouring_picks_of_an_annealed_wafer_hide_no_spot_and_no_reason(page, address, workspace):
    wafer = pd.read_csv(EXAMPLE / "wafer.csv")
    is_measured = wafer.index % 5 == 0
    wafer["Activity (mA/cm2)"] = (wafer["Pt (at.%)"] / 10).where(is_measured)
    wafer["Degradation (%)"] = (wafer["Ag (at.%)"] / 20).where(is_measured)
    aims = {"metric": ["Activity", "Degradation"], "goal": ["max", "min"], "batch": 12}
    anneal = {"process": "Anneal (°C)=200,300,400,500,600", "measured_at": "Anneal (°C)=25"}
    workspace.suggest(wafer, name="hot", **aims, **anneal)
    page.driver.get(f"{address}/page/go-on?library=hot")
    page.find("#outlook[data-drawn]")
    page.find("#map[data-drawn]")
    discs, spots, overflow = page.driver.execute_script(
        """const plot = document.querySelector('#map .plot'), {xaxis, yaxis} = plot._fullLayout;
        const pixels = ({x, y}) => x.map((_, index) => [xaxis.l2p(x[index]), yaxis.l2p(y[index])]);
        const lines = pixels(plot.data.find((trace) => trace.mode === 'lines'));
        const box = document.querySelector('.picks').parentElement;
        const spots = lines.filter((_, index) => index % 3 === 0);
        return [pixels(plot.data.at(-1)), spots, box.scrollWidth - box.clientWidth];"""
    )
    assert discs != spots
    assert min(math.dist(disc, spot) for disc in discs for spot in spots if disc != spot) > 12  # a disc's radius
    assert overflow == 0


def test_several_objectives_and_limits_reach_the_batch(page, address, workspace):
    wafer = pd.read_csv(EXAMPLE / "wafer.csv")
    is_measured = wafer.index % 11 == 0
    wafer["Activity"] = (wafer["Pt (at.%)"] / 10).where(is_measured)
    wafer["Gap (eV)"] = (wafer["Ag (at.%)"] / 20 + wafer["Pt (at.%)"] / 50).where(is_measured)
    workspace.add(wafer, name="two")
    page.driver.get(f"{address}/page/go-on?library=two")
    page.select(".goal", "highest")
    page.type("[name=batch]", "3")
    page.click("Further objectives")
    page.select("[name='metric 2']", "Gap (eV)")
    page.select("[name='goal 2']", "nearest to…")
    page.type("[name='target 2']", "1.4")
    page.type("[name='least Activity']", "2")
    page.click("Limits on the composition")
    page.type("[name='high Pd']", "50")
    page.driver.refresh()
    page.go("Get the next batch")

    aims = {"metric": ["Activity", "Gap (eV)"], "goal": ["max", 1.4], "within": {"Activity": (2, None)}}
    assert page.rows() == workspace.suggest("two", batch=3, bounds={"Pd": (None, 50)}, **aims).rows
    assert len(workspace.sql("FROM screens")) == 1
    assert "Gap (eV)" in page.text("#outlook[data-drawn] [data-chart=tradeOff]")
    assert page.find("[name='target 2']").get_attribute("value") == "1.4"
    assert page.find("[name='high Pd']").get_attribute("value") == "50"


def test_a_limit_on_the_price_is_kept_and_can_be_changed(page, address, workspace):
    wafer = pd.read_csv(EXAMPLE / "wafer.csv")
    wafer["Activity"] = (wafer["Pt (at.%)"] / 10).where(wafer.index % 11 == 0)
    aims = {"metric": "Activity", "goal": "max", "batch": 3, "prices": {"Ag": 1, "Pd": 30, "Pt": 40}}
    first = workspace.suggest(wafer, name="one", within={"price": (None, 25)}, **aims)
    page.driver.get(f"{address}/page/go-on?library=one")
    page.go("Choose again")
    assert page.rows() == first.rows

    page.type("[name='most price']", "20")
    page.go("Choose again")
    assert page.rows() == workspace.suggest("one", within={"price": (None, 20)}, **aims).rows != first.rows


def test_files_that_a_command_learned_from_are_kept_until_they_are_unticked(page, address, workspace, tmp_path):
    wafer = pd.read_csv(EXAMPLE / "wafer.csv")
    wafer["Activity"] = wafer["Pt (at.%)"] / 10
    wafer[1::4].to_csv(tmp_path / "earlier.csv", index=False)
    wafer["Activity"] = wafer["Activity"].where(wafer.index % 11 == 0)
    aims = {"metric": "Activity", "goal": "max", "batch": 3}
    first = workspace.suggest(wafer, name="one", learn_from=tmp_path / "earlier.csv", **aims)
    page.driver.get(f"{address}/page/go-on?library=one")
    assert "As last time: earlier." in page.text("#ask")
    page.go("Choose again")
    assert page.rows() == first.rows
    assert "41 values of Activity in one, earlier" in workspace.suggest("one", batch=3).reading

    page.find("[name=same_sources]").click()
    page.go("Choose again")
    assert "11 values of Activity in one." in workspace.suggest("one", batch=3).reading


def test_long_intervals_do_not_flatten_the_check_of_the_predictions(page, address, workspace):
    shares = range(0, 100, 5)
    values = [10.0 ** -(place * 7 % 9) if place % 2 else None for place in range(len(shares))]
    table = pd.DataFrame({"Ag": shares, "Pd": [100 - share for share in shares], "R": values})
    workspace.suggest(table, name="w", metric="R", goal="max", batch=2, scale="log")
    page.driver.get(f"{address}/page/go-on?library=w")
    page.text("#outlook[data-drawn] [data-chart=validation]")
    layout = page.driver.execute_script("return document.querySelector('[data-chart=validation]').layout")
    assert (layout["xaxis"]["type"], layout["yaxis"]["type"]) == ("log", "log")
    assert layout["yaxis"]["range"] == layout["xaxis"]["range"]


@pytest.mark.parametrize("scale", ["log", "linear"])
def test_the_map_and_the_progress_are_on_the_scale_of_the_model(page, address, workspace, scale):
    shares = range(0, 100, 5)
    values = [10.0 ** (share / 20 - 2) if share % 20 == 0 else None for share in shares]
    table = pd.DataFrame({"Ag": shares, "Pd": [100 - share for share in shares], "R": values})
    workspace.suggest(table, name="w", metric="R", goal="max", batch=2, scale=scale)
    page.driver.get(f"{address}/page/go-on?library=w")
    page.text("#outlook[data-drawn] [data-chart=progress]")
    page.driver.execute_script(
        """const menu = document.querySelector("#map .layer select");
        menu.value = [...menu.options].find((option) => option.text === "Measured R").value;
        menu.dispatchEvent(new Event("change", { bubbles: true }));"""
    )
    axis = page.driver.execute_script("return document.querySelector('[data-chart=progress]').layout.yaxis")
    traces = page.driver.execute_script("return document.querySelector('#map .plot').data")
    bar = page.driver.execute_script("return document.querySelector('#map .plot').layout.coloraxis.colorbar")
    (diamonds,) = [one for one in traces if one.get("marker", {}).get("symbol") == "diamond"]
    assert axis["type"] == scale
    assert "Measured R: 100" in diamonds["hovertext"][-1]
    if scale == "log":
        assert diamonds["marker"]["color"] == pytest.approx([-2, -1, 0, 1, 2])
        assert (bar["tickvals"], bar["ticktext"]) == ([-2, -1, 0, 1, 2], ["0.01", "0.1", "1", "10", "100"])
    else:
        assert diamonds["marker"]["color"] == pytest.approx([0.01, 0.1, 1, 10, 100])
        assert "ticktext" not in bar


def test_long_work_shows_progress(page, monkeypatch):
    go_on = threading.Event()
    monkeypatch.setattr("compsieve.api.http.libraries.sheets_of", lambda upload: go_on.wait(100) and [])
    page.upload(EXAMPLE / "wafer.csv")
    assert re.fullmatch(r"Reading…\s\d+ s", page.text("#progress"))
    go_on.set()
    page.find(".account .info")
    assert not page.all("#progress")[0].is_displayed()


def test_a_campaign_starts_by_keyboard_alone(page):
    keys = ActionChains(page.driver).send_keys(Keys.TAB, Keys.ENTER, Keys.TAB, Keys.RIGHT, Keys.RIGHT)
    with page.leaving():
        keys.send_keys(
            Keys.TAB, " ", Keys.RIGHT, Keys.RIGHT, " ", Keys.DOWN, " ", Keys.TAB, Keys.TAB, Keys.ENTER
        ).perform()
    assert page.text("h1") == "Fe-Ni-Pd_step5"
    with page.leaving():
        page.find("[name=for]").send_keys(Keys.ENTER)
    assert len(page.rows()) == 12
