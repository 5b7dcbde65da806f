from compsieve.api import Workspace
from compsieve.store.model.composition import SYMBOLS


def test_index_precomputes_all_that_a_screen_needs(workspace, wafer, toy):
    workspace.add(wafer)
    [indexed] = workspace.index("toy")
    assert indexed.encoded == len(SYMBOLS) + 2 + 60
    counts = dict(workspace.sql("SELECT mode, count(*) FROM similarities GROUP BY mode").values)
    assert counts == {"elements": 120, "prompt": 120}
    assert Workspace().screen("wafer", model="toy", mode="prompt").encoded == 0
    assert Workspace().screen("Os-Ir", model="toy").encoded == 0
    assert toy.loads == 1


def test_index_covers_the_models_in_use_and_lists_unknown_elements(run, workspace, wafer, toy):
    workspace.screen(wafer, model="toy")
    workspace.add(["AgOg", "Ag"], name="exotic")
    ran = run("index", "--format", "json")
    words, transformer = ran.json
    assert (words["model"], words["libraries"], transformer["model"], transformer["libraries"]) == ("w2v", 2, "toy", 2)
    assert "Og" in words["unknown_elements"]
    assert words["elements"] + len(words["unknown_elements"]) == len(SYMBOLS)
    assert "exotic: left out row 1, as w2v has no vector for Og" in ran.err
    assert [row["encoded"] for row in run("index", "--format", "json").json] == [0, 0]


def test_prompts_are_indexed_for_the_models_in_use_that_have_them(run, workspace, wafer, toy):
    workspace.screen(wafer)
    assert "a mode with prompts" in run("index", "--digits", 2).err
    workspace.screen(wafer, model="toy")
    assert [(one.model, one.encoded) for one in workspace.index(mode="prompt", tags="anneal=500C")] == [("toy", 175)]


def test_one_formula_is_embedded_like_a_list_of_one(workspace):
    assert workspace.embed(compositions="Ag20Pd80").tolist() == workspace.embed(compositions=["Ag20Pd80"]).tolist()
