"""The page's routes, without a browser."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from served import served

from compsieve.api.commands.campaign import Campaign
from compsieve.api.page import queries
from compsieve.api.page.periodic_table import tiles
from compsieve.api.page.rendering import STATIC_FOLDER

DOCS = Path(__file__).parents[2] / "docs"
BROWSER = {"Accept": "text/html"}
STEPS = ("choose", "measure", "go-on", "history", "sql")


@pytest.fixture
def client(workspace):
    with served(workspace) as client:
        yield client


def map_on(reply):
    return json.loads(re.search(r'<script type="application/json">(.*?)</script>', reply.text)[1])


def test_the_links_token_becomes_a_cookie_that_only_our_own_pages_can_use(workspace):
    with served(workspace, token="secret") as client:
        refused = client.get("/", headers=BROWSER)
        assert refused.status_code == 401 and 'name="token"' in refused.text
        assert "set-cookie" not in client.get("/?token=wrong", headers=BROWSER).headers

        welcome = client.get("/page/sql?library=a&token=secret", headers=BROWSER)
        cookie = welcome.headers["set-cookie"]
        assert 'url=/page/sql?library=a"' in welcome.text and "secret" not in welcome.text + cookie
        assert (
            cookie.startswith(f"compsieve-{client.base_url.port}=")
            and "HttpOnly" in cookie
            and "SameSite=strict" in cookie
        )
        assert client.get("/libraries", headers={"Sec-Fetch-Site": "same-origin"}).status_code == 200
        assert client.get("/libraries", headers={"Sec-Fetch-Site": "same-site"}).status_code == 401
        assert client.post("/undo", json={"library": "a"}, headers={"Origin": "http://127.0.0.1:1"}).status_code == 403
        assert (
            'url=/elsewhere.example"'
            in client.get(f"{client.base_url}//elsewhere.example?token=secret", headers=BROWSER).text
        )


def test_nothing_is_loaded_from_the_internet(client):
    for path in ("/", "/docs"):
        reply = client.get(path)
        assert "script-src 'self';" in reply.headers["content-security-policy"]
        assert not re.search(r'(src|href)="(https?:)?//', reply.text)
    assert "POST /measurements" in reply.text and "budget" in reply.text
    assert not [file for file in STATIC_FOLDER.glob("*.[jc]s*") if "://" in file.read_text(encoding="utf-8")]
    assert client.head("/static/plotly/plotly.min.js").headers["content-type"].startswith("text/javascript")


def test_every_route_is_in_the_manual(client):
    manual = (DOCS / "reference" / "http.md").read_text(encoding="utf-8")
    paths = client.get("/openapi.json").json()["paths"]
    assert [path for path in paths if f"{path}`" not in manual] == []


@pytest.mark.parametrize(
    ("source", "options", "views"),
    [
        ("Ag-Pd", {"budget": 3}, ["Composition"]),
        ("Ag-Au-Cu-Pd-Pt", {"step": 1}, ["Composition"]),
        (["Fe"], {"budget": 1}, ["Composition"]),
        (DOCS / "example" / "wafer.csv", {}, ["Wafer", "Ternary"]),
        (
            pd.DataFrame(
                {"wafer": list("aabb"), "x": [0, 1] * 2, "y": [0, 1] * 2, "Ag": [1, 2, 3, 4], "Pd": [9, 8, 7, 6]}
            ),
            {"budget": 2},
            ["Wafers", "Composition"],
        ),
    ],
)
def test_every_kind_of_screen_can_be_shown(source, options, views, client, workspace):
    screen = workspace.screen(source, **options)
    shown = {"library": screen.library, "batch": screen.id}
    replies = [client.get(f"/page/{step}", params=shown).raise_for_status() for step in STEPS]
    drawn = map_on(replies[0])
    assert [view["title"] for view in drawn["views"]] == views
    assert set(screen.rows) <= set(drawn["views"][0]["rows"])


def test_a_large_library_is_drawn_evenly_with_all_its_picks(client, workspace):
    screen = workspace.screen("Ag-Pd-Pt", step=0.5, budget=5)
    (view,) = map_on(client.get("/page/choose", params={"library": screen.library}))["views"]
    assert 1000 < len(view["rows"]) < 2000 and set(screen.rows) <= set(view["rows"])
    assert np.mean(view["x"]) == pytest.approx(0, abs=0.03) == np.mean(view["y"])


def test_only_batches_that_were_measured_or_awaited_are_rounds(workspace):
    def rounds():
        return [one.record.id for one in Campaign(workspace, "wafer").rounds]

    workspace.screen(DOCS / "example" / "wafer.csv", budget=9)
    first = workspace.screen("wafer", budget=4)
    assert rounds() == [first.id]
    workspace.add("wafer", measurements=pd.DataFrame({"row": first.rows, "R": [1.0, 2.0, 3.0, 5.0]}))
    workspace.suggest("wafer", metric="R", goal="min", batch=2)
    second = workspace.suggest("wafer", batch=3)
    assert rounds() == [first.id, second.id]
    third = workspace.suggest("wafer", batch=3, pending=second.rows)
    assert rounds() == [first.id, second.id, third.id]


def test_a_column_that_every_sample_has_does_not_count_as_the_campaigns_measurement(client, workspace):
    workspace.add(pd.read_csv(DOCS / "example" / "wafer.csv").assign(thickness=np.linspace(90, 110, 121)), name="film")
    assert client.get("/page/library?library=film").headers["location"].startswith("/page/choose")
    first = workspace.screen("film", budget=4)
    assert 'id="new-metric"' in client.get("/page/measure?library=film").text
    workspace.add("film", measurements=pd.DataFrame({"row": first.rows, "R": [1.0, 2.0, 3.0, 5.0]}))
    second = workspace.suggest("film", metric=["thickness", "R"], goal=["min", "min"], batch=3)
    assert [one.waiting.tolist() for one in Campaign(workspace, "film").rounds] == [[], sorted(second.rows)]


def test_a_preview_stores_nothing_and_says_what_would_be_displaced(client, workspace, wafer):
    other = {"file": ("wafer.csv", b"formula\nAgPd\nAg2Pd\nYBCO\n")}
    workspace.add(wafer)
    preview = client.post("/libraries/preview", files=other).json()
    assert preview["displaces"] and preview["samples"] == 2 and preview["left_out"][0]["written"] == "YBCO"
    assert not client.post("/libraries/preview", files={"file": ("wafer.csv", wafer.read_bytes())}).json()["displaces"]
    assert list(workspace.libraries()["samples"]) == [60]


def test_a_question_has_its_choices_and_the_page_its_own_words(client):
    steel = "Cr (wt%),Ni (wt%),C (wt%)\n18,8,0.08\n12,2,0.15\n"
    refusal = client.post("/libraries", content=steel).json()
    assert refusal["option"] == "balance" and "Fe" in refusal["choices"] and '"balance": "Fe"' in refusal["detail"]
    assert (
        "“Balance element: Fe”"
        in client.post("/libraries", content=steel, headers={"Compsieve-Wording": "page"}).json()["detail"]
    )
    missing = client.get("/page/choose?library=<b>", headers=BROWSER)
    assert missing.status_code == 404 and "no library &#34;&lt;b&gt;&#34;" in missing.text


def test_a_system_is_never_taken_for_a_file(client, wafer):
    assert client.post("/libraries", json={"system": "Ag-Pd", "step": 10}).json()["samples"] == 11
    assert client.post("/libraries", json={"system": str(wafer)}).status_code == 422


def test_the_history_tells_what_happened(client, workspace):
    screen = workspace.screen(DOCS / "example" / "wafer.csv", budget=3)
    client.post("/measurements", json={"library": "wafer", "metric": "R", "values": [{"row": 2, "text": "1; 2"}]})
    client.post("/undo", json={"library": "wafer"})
    assert [
        (one["summary"], one["screen"], one["is_undone"]) for one in client.get("/history?library=wafer").json()
    ] == [
        ("Undid the last change of measurements.", None, False),
        ('Added 2 readings of "R".', None, True),
        ("Chose a first batch of 3 samples.", screen.id, False),
        ("Stored 121 samples from wafer.csv.", None, False),
    ]


def test_the_sql_box_has_the_manuals_recipes_and_every_query_runs(workspace, wafer):
    recipes = (DOCS / "sql-and-http.md").read_text(encoding="utf-8")
    offered = [one.sql.replace("$library", "'wafer'") for one in (*queries.recipes(), *queries.views())]
    in_manual = re.findall(r"```sql\n(.*?)\n```", recipes, re.DOTALL)
    assert in_manual and set(in_manual) <= set(offered)
    workspace.screen(wafer)
    for sql in offered:
        assert len(workspace.sql(sql).columns)


def test_the_periodic_table_has_each_element_in_its_place():
    places = {tile.symbol: (tile.row, tile.column) for tile in tiles()}
    assert len(set(places.values())) == len(places)
    known = {"He": (1, 18), "B": (2, 13), "Sc": (4, 3), "Pt": (6, 10), "La": (9, 3), "Lu": (9, 17), "U": (10, 6)}
    assert known.items() <= places.items()


def test_a_campaign_goes_on_as_it_was_after_the_list_is_edited(workspace, client):
    formulas = ["PbTe", "SnSe", "Bi2Te3", "Mg2Si", "CoSb3", "ZnO", "Cu2Se", "GeTe", "FeSi2", "TiNiSn"]
    workspace.add(formulas, name="w", measurements=pd.DataFrame({"row": [2, 3, 4], "zT": [0.9, 1.1, 0.5]}))
    batch = workspace.suggest("w", metric="zT", goal="max", batch=2, for_metric="thermoelectric", without="Pb")
    workspace.add(["AgSbTe2", *formulas], name="w")

    for step in ("choose", "go-on"):
        form = client.get(f"/page/{step}?library=w").text
        assert 'name="for" value="thermoelectric"' in form and 'name="without" value="Pb"' in form
    assert '<option value="max" selected>' in form
    rows = re.findall(r'<tr data-row="(\d+)"', client.get("/page/measure?library=w").text)
    assert list(map(int, rows)) == list(batch.to_frame()["row"] + 1)


def test_an_edited_list_is_listed_with_its_last_batch(workspace, client):
    formulas = ["Bi2Te3", "PbTe", "SnSe", "GeTe"]
    workspace.add(formulas, name="list")
    workspace.screen("list", budget=2)
    workspace.add([*formulas, "ZnSb"], name="list")
    page = client.get("/", headers=BROWSER).text
    assert "none yet" not in page and page.count("2 samples") == 2
