from compsieve.api import Workspace
from compsieve.store.composition import SYMBOLS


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
    assert (words["model"], words["libraries"], transformer["model"], transformer["libraries"]) == ("w2v", 1, "toy", 2)
    assert "Og" in words["unknown_elements"]
    assert words["elements"] + len(words["unknown_elements"]) == len(SYMBOLS)
    assert "exotic is skipped" in ran.err
    assert [row["encoded"] for row in run("index", "--format", "json").json] == [0, 0]
