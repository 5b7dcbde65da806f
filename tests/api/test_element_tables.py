"""Element tables as models: their files, their scaling, and the commands that need no concept."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from compsieve.api import InputError, Workspace
from compsieve.api.commands.current_map import current_map
from compsieve.store.cache.archive import Packed, Payload, write_archive

FRAME = pd.DataFrame(
    {"radius": [1.44, 1.37, 1.39, 1.86, 1.34], "melts": [1235, 1828, 2041, 371, 2607], "d": [10, 10, 9, 0, 7]},
    index=pd.Index(["Ag", "Pd", "Pt", "Na", "Ru"], name="element"),
    dtype=float,
)


@pytest.fixture
def table(tmp_path):
    FRAME.to_csv(tmp_path / "mine.csv")
    return tmp_path / "mine.csv"


def resolved(workspace, path, text=None):
    if text is not None:
        path.write_text(text)
    return workspace.catalogue.resolve(str(path))


def write_after_a_cover(path):
    with pd.ExcelWriter(path, engine="openpyxl") as book:
        pd.DataFrame({"Read me": ["From a handbook"]}).to_excel(book, sheet_name="Cover", index=False)
        FRAME.to_excel(book, sheet_name="Data", startrow=2)
        book.sheets["Data"].cell(1, 1, "Properties of metals")


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.csv", lambda path: FRAME[::-1].to_csv(path, sep=";", decimal=",", encoding="utf-8-sig")),
        ("a.tsv", lambda path: FRAME.to_csv(path, sep="\t", encoding="utf-16", lineterminator="\r\n")),
        ("b.csv", lambda path: FRAME.reset_index().assign(kind="metal").to_csv(path)),
        ("c.csv", lambda path: FRAME.rename_axis(None).to_csv(path)),
        ("a.json", lambda path: FRAME.to_json(path, orient="index")),
        ("b.json", lambda path: FRAME.to_json(path)),
        ("c.json", lambda path: FRAME.reset_index().to_json(path, orient="records")),
        ("d.json", lambda path: path.write_text(json.dumps(FRAME.reset_index().to_dict("list")))),
        ("a.xlsx", FRAME.to_excel),
        ("d.csv", lambda path: path.write_text("sep=;\nRadii, from a book\n  \n" + FRAME.to_csv(sep=";"))),
        ("b.xlsx", write_after_a_cover),
        ("a.parquet", FRAME.to_parquet),
        ("b.parquet", lambda path: FRAME.reset_index().sample(frac=1, random_state=0).to_parquet(path, index=True)),
    ],
)
def test_a_table_is_one_model_however_it_is_saved(workspace, table, tmp_path, name, write):
    write(tmp_path / name)
    model = resolved(workspace, tmp_path / name)
    assert model.fingerprint == resolved(workspace, table).fingerprint
    assert [model.element_features([one])[one].tolist() for one in FRAME.index] == FRAME.to_numpy().tolist()
    assert model.table.names == tuple(FRAME)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "element,0,1\nH,0.5,-1\nHe,0.25,2\n"),
        ("b.csv", "H,0.5,-1\nHe,0.25,2\n"),
        ("a.json", '{"Null": [0, 0], "H": [0.5, -1], "He": [0.25, 2]}'),
        ("b.json", '{"1": [0.5, -1], "2": [0.25, 2]}'),
    ],
)
def test_learned_vectors_are_not_scaled(workspace, tmp_path, name, text):
    assert resolved(workspace, tmp_path / name, text).element_vectors(["H", "He"]).tolist() == [[0.5, -1], [0.25, 2]]


def test_distances_do_not_depend_on_a_columns_unit(workspace, table, tmp_path):
    FRAME.assign(radius=FRAME.radius * 1e-10, melts=FRAME.melts - 273.15).to_csv(tmp_path / "other.csv")
    ours, theirs = (resolved(workspace, path).element_vectors(FRAME.index) for path in (table, tmp_path / "other.csv"))
    assert np.allclose(ours, theirs, atol=1e-6)


def test_an_empty_cell_takes_the_median_and_an_empty_row_is_no_element(workspace, tmp_path):
    model = resolved(workspace, tmp_path / "a.csv", "el,a,b\nH,1,n/a\nHe,2,10\nLi,3,20\nBe,,90\nB,,\n")
    assert [row.tolist() for row in model.element_features(["H", "Be"]).values()] == [[1, 20], [2, 90]]
    assert model.unknown_elements(["B", "H"]) == ["B"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "el,a\nH,1\nH,2\nHe,3\n", 'more than one row for "H"'),
        ("a.csv", "el,a\nH,1\nHe,2\nLi,oops\n", 'row 3, column "a": "oops" is not a number'),
        ("a.csv", "el,a\nH,1\nHe,2,3\n", "row 2: 3 cells under 2 headers"),
        ("a.csv", "el,a\nH,1\nHe,1\n", "no column that tells two elements apart"),
        ("a.csv", "el,a\nH,1\nHe,1e200\n", "past the limit"),
        ("a.csv", "Ag,Pd\n20,80\n", "no element table"),
        ("a.csv", "", "no element table"),
        ("a.json", '{"H": [1], "He": [1, 2]}', "differ in length"),
        ("a.json", '{"H": [1], "H": [2]}', "more than once"),
        ("a.json", "[1, 2", "cannot be read"),
        ("a.xlsx", "words", "cannot be opened as a workbook"),
    ],
)
def test_what_is_no_table_is_refused(workspace, tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        resolved(workspace, tmp_path / name, text)


def test_batches_need_no_concept_and_the_fronts_say_that_they_do(workspace, run, wafer, table, tmp_path):
    first = run("screen", wafer, "--budget", 5, "--model", table, "--for", "oxygen reduction", "--format", "json").json
    assert first["concepts"] == []
    assert workspace.recorded(first["screen"]).selected == 5
    assert workspace.sql("SELECT count(similarity_a) AS a, count(*) AS n FROM selections").values.tolist() == [[0, 5]]
    for command in (
        ["report", "-o", "a.html"],
        *(["figure", kind, "-o", "a.png"] for kind in ("elements", "embedding")),
    ):
        assert run(*command[:-1], tmp_path / command[-1]).status == 0
    assert "element table" in run("figure", "plane", "-o", tmp_path / "a.png").err

    grid = workspace.suggest("Ag-Pd-Pt", learn_from="wafer", model="properties", batch=3)
    assert np.isfinite(grid.to_frame()["predicted"]).all()
    assert workspace.verify() == []
    assert "--budget" in run("screen", wafer, "--model", table).err
    for more in (["--concepts", "a", "b"], ["--mode", "prompt"]):
        assert "element table" in run("screen", wafer, "--budget", 5, "--model", table, *more).err
    assert "element table" in run("descriptors", "hardness", "--model", table).err


def test_sql_follows_an_edited_table_as_embed_does(workspace, table):
    workspace.add(["Ag", "AgPd"], name="two")
    workspace.add_model("mine", table)
    query = "SELECT vector[3] AS d FROM composition_vectors WHERE model = 'mine' ORDER BY row"
    assert workspace.sql(query).d.tolist() == [10, 10]

    FRAME.assign(d=[4, 2, 9, 0, 7]).to_csv(table)
    pinned = workspace.cache.model("mine")
    assert workspace.sql(query).d.tolist() == [4, 3]
    assert workspace.cache.model("mine") == pinned
    assert workspace.embed(compositions="two", model="mine")[:, 2].tolist() == [4, 3]

    table.write_text("no table")
    assert workspace.sql(query).empty
    assert len(workspace.sql("FROM composition_vectors WHERE model = 'w2v'")) == 2


@pytest.mark.parametrize("command", ["index", "screen"])
def test_a_name_that_another_project_took_is_noted(workspace, table, tmp_path, caplog, command):
    def record():
        return workspace.index("mine") if command == "index" else workspace.screen("four", budget=2, model="mine")

    def told(act):
        caplog.clear()
        act()
        return [message for message in caplog.messages if "another model" in message]

    def embed():
        return workspace.embed(compositions="four", model="mine")

    def query():
        return workspace.sql("SELECT pooled_vector('four', 1, 'mine', 'mean')")

    workspace.add(["Ag", "AgPd", "Pt", "PdRu"], name="four")
    earlier = workspace.add_model("mine", table)
    assert told(record) == told(embed) == told(query) == []

    FRAME.assign(d=[4, 2, 9, 0, 7]).to_csv(tmp_path / "other.csv")
    Workspace(tmp_path / "other", cache=workspace.cache.folder.uri).add_model("mine", tmp_path / "other.csv")
    for act in (embed, embed, query, record):
        [note] = told(act)
        assert f"is now mine@{earlier.fingerprint[:8]}" in note
    assert told(embed) == []


def test_an_edited_table_is_kept_and_travels_with_its_batch(workspace, wafer, table, tmp_path, caplog):
    earlier = f"mine@{workspace.add_model('mine', table).fingerprint[:8]}"
    rows = workspace.screen(wafer, budget=4, model="mine").to_frame()["row"].tolist()
    FRAME.assign(d=[4, 2, 9, 0, 7]).to_csv(table)
    assert workspace.embed(compositions=["Ag"], model="mine")[0, 2] == 4
    assert f"The earlier mine is now {earlier}" in caplog.text
    assert workspace.embed(compositions=["Ag"], model=earlier)[0, 2] == 10

    assert [(one.model, one.vectors) for one in workspace.export_cache(tmp_path / "cache.zip")] == [(earlier, 5)]
    colleague = Workspace(tmp_path / "theirs", tmp_path / "their-cache")
    colleague.import_cache(tmp_path / "cache.zip")
    assert colleague.screen(wafer, budget=4, model=earlier).to_frame()["row"].tolist() == rows


def test_stats_and_import_count_a_table_as_export_does(workspace, table, tmp_path):
    workspace.add_model("mine", table)
    (stats,) = workspace.cache_stats()
    assert (stats.model, stats.vectors, stats.dimensions) == ("mine", *FRAME.shape)
    assert stats.bytes > 0
    workspace.export_cache(tmp_path / "cache.zip", "mine")
    colleague = Workspace(tmp_path / "theirs", tmp_path / "their-cache")
    for added in (5, 0):
        assert [(one.vectors, one.added) for one in colleague.import_cache(tmp_path / "cache.zip")] == [(5, added)]


def test_an_edit_that_is_undone_leaves_a_cache_that_can_be_sent(workspace, wafer, table, tmp_path):
    for frame in (FRAME, FRAME * 2, FRAME):
        frame.to_csv(table)
        workspace.screen(wafer, budget=4, model=str(table))
    exported = workspace.export_cache(tmp_path / "cache.zip")
    imported = Workspace(tmp_path / "theirs", tmp_path / "their-cache").import_cache(tmp_path / "cache.zip")
    assert len({one.fingerprint for one in exported} & {one.fingerprint for one in imported}) == 2


def test_an_export_names_the_models_that_only_embed_has_used(run, workspace, wafer, table, tmp_path):
    workspace.add_model("mine", table)
    workspace.embed(compositions=["AgPd"], model="mine")
    export = ("cache", "export", tmp_path / "cache.zip")
    refusal = run(*export).err
    assert all(words in refusal for words in ('"mine"', "`embed`", "--model"))
    assert run(*export, "--model", "mine", "--format", "json").json[0]["vectors"] == len(FRAME)
    workspace.screen(wafer)
    assert 'no batch or index from them: "mine"' in run(*export).err


def test_a_record_shows_its_fingerprint_and_not_its_table(workspace, table):
    record = workspace.add_model("mine", table)
    assert record.fingerprint in repr(record)
    assert record.identity["values"] not in repr(record)


def test_a_named_table_outlives_its_file_and_travels_in_an_export(workspace, wafer, table, tmp_path):
    workspace.add_model("mine", table)
    table.unlink()
    rows = workspace.screen(wafer, budget=4, model="mine").to_frame()["row"].tolist()
    workspace.screen(wafer, budget=4, model="properties")
    workspace.export_cache(tmp_path / "cache.zip")
    assert str(tmp_path).encode() not in (tmp_path / "cache.zip").read_bytes()

    colleague = Workspace(tmp_path / "theirs", tmp_path / "their-cache")
    assert [one.model for one in colleague.import_cache(tmp_path / "cache.zip")] == ["mine", "properties"]
    assert colleague.screen(wafer, budget=4, model="mine").to_frame()["row"].tolist() == rows
    assert colleague.remove_model("mine") > 0


@pytest.mark.parametrize("change", [{"values": "AAAA"}, {"elements": ["Na", "Ru", "Pd", "Ag", "x"]}, {"names": 3}])
def test_an_unsound_table_is_not_imported(workspace, table, tmp_path, change):
    record = resolved(workspace, table).record
    unsound = replace(record, name="theirs", identity=record.identity | change)
    write_archive(tmp_path / "cache.zip", [Payload(Packed(unsound, True, 0, False), [])])
    with pytest.raises(InputError, match="theirs is refused"):
        workspace.import_cache(tmp_path / "cache.zip")
    assert workspace.cache.model("theirs") is None


@pytest.mark.parametrize("command", ["predict", "suggest"])
def test_a_map_keeps_its_model_when_another_project_takes_the_name(tmp_path, table, command):
    ours, theirs = (Workspace(tmp_path / name, tmp_path / "shared") for name in ("ours", "theirs"))
    rng = np.random.default_rng(0)
    samples = pd.DataFrame(rng.dirichlet(np.ones(4), 30), columns=["Ag", "Pd", "Pt", "Ru"])
    ours.add(samples.assign(Current=np.sin(5 * samples.Pd[:12]) + samples.Ru[:12]), name="film")
    ours.add_model("mine", table)
    further = {"goal": "max", "batch": 2} if command == "suggest" else {}
    getattr(ours, command)("film", model="mine", metric="Current", **further)
    before = current_map(ours, ours.project.open("film")).table

    pd.DataFrame(rng.normal(size=FRAME.shape), FRAME.index, FRAME.columns).to_csv(tmp_path / "other.csv")
    theirs.add_model("mine", tmp_path / "other.csv")
    assert current_map(ours, ours.project.open("film")).table == before
    theirs.remove_model("mine")
    assert current_map(ours, ours.project.open("film")).table == before

    theirs.add_model("mine", tmp_path / "other.csv")
    ours.predict("film", model="mine", metric="Current")
    assert current_map(ours, ours.project.open("film")).table != before


def test_slips_in_python_get_advice(workspace):
    with pytest.raises(InputError, match="Save a table as CSV"):
        workspace.add_model("mine", FRAME)
    with pytest.raises(InputError, match="did you mean models="):
        workspace.index(model="properties")
