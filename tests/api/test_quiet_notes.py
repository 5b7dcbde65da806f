"""Notes tell only what is new, and do not sound like a loss where there is none."""

import pandas as pd

WAFER = pd.DataFrame({"id": ["S1", "S2", "S3", "S4"], "Ni": [10, 30, 50, 70], "Ru": [90, 70, 50, 30]})
UPDATED = "is updated, and its measurements follow their samples."


def test_an_edit_or_a_further_setting_is_an_update(workspace, caplog):
    workspace.add(WAFER, name="w", measurements=pd.DataFrame({"id": ["S1", "S2"], "J": [1, 2]}))
    workspace.add(WAFER.replace({70: 71, 30: 29}), name="w")
    assert f'"w" {UPDATED}' in caplog.text
    asked = {"metric": "J", "goal": "max", "batch": 1}
    workspace.suggest("w", measured_at={"anneal_C": 25}, process={"anneal_C": [300]}, **asked)
    workspace.suggest("w_anneal_C", process={"anneal_C": [500]}, **asked)
    assert f'"w_anneal_C" {UPDATED}' in caplog.text and "held before" not in caplog.text

    workspace.add(pd.DataFrame({"formula": ["AgPd", "AgPt"]}), name="w")
    assert 'What "w" held before is kept as "w@' in caplog.text


def test_a_failure_is_noted_once(workspace, tmp_path, caplog):
    caplog.set_level("INFO")
    workspace.add(WAFER, name="w")
    log = tmp_path / "log.csv"
    for lines in ("", "S3,2\n", "S3,2\nS4,failed\n"):
        log.write_text(f"id,J\nS1,1\nS2,failed\n{lines}")
        workspace.add("w", measurements=log)
    assert caplog.text.count("Noted a failure") == 2 and "Noted a failure in the library's row 4." in caplog.text


def test_undo_speaks_of_measurements_and_not_of_the_notes_beside_them(workspace):
    workspace.add(WAFER, name="w")
    workspace.add("w", measurements=pd.DataFrame({"id": ["S1", "S2"], "Wafer": "A", "J": [1, 2]}))
    assert workspace.undo("w").endswith("joined to it. J changed in 2 rows (1, 2).")
