"""Values that are typed beside their samples."""

import numpy as np
import pandas as pd
import pytest
from served import served

from compsieve.api import Workspace
from compsieve.api.commands.enter import enter
from compsieve.store.errors import InputError
from compsieve.store.joining.typed import TypedValue, texts_of


@pytest.fixture(autouse=True)
def _film(workspace):
    workspace.add(pd.DataFrame({"id": list("abc"), "Ag": [10, 20, 30], "Pd": [90, 80, 70]}), name="film")


def texts(workspace, metric="R (ohm)"):
    return texts_of(workspace.project.open("film").data, metric, np.arange(3))


def type_in(workspace, *new, metric="R (ohm)"):
    values = [
        TypedValue(row, text, was)
        for row, (text, was) in enumerate(zip(new, texts(workspace, metric), strict=False), 1)
    ]
    return enter(workspace, "film", metric, values)


@pytest.mark.parametrize(
    ("typed", "kept"),
    [
        ("1,5", "1.5"),
        ("0,534", "0.534"),
        (" −2e-3 ", "-0.002"),
        ("410 +/- 12", "410 ± 12"),
        ("<1E-9", "<1e-09"),
        ("FAILED", "failed"),
        ("1; 1;2;", "1; 1; 2"),
        ("3 ohm", "3"),
    ],
)
def test_a_text_is_read_as_in_a_file_and_can_be_typed_again(typed, kept, workspace):
    type_in(workspace, typed)
    assert texts(workspace) == [kept, "", ""]
    assert "already" in type_in(workspace, kept)["summary"]


@pytest.mark.parametrize("typed", ["1,234", "high", "n.d.", "1e999", "nan", "3 kohm", "3 mA", "1 2", "2.5o"])
def test_one_unclear_text_stores_nothing(typed, workspace):
    with pytest.raises(InputError, match="row 2, id b"):
        type_in(workspace, "1", typed)
    assert texts(workspace) == ["", "", ""]


def test_over_http_an_unclear_comma_names_its_sample_and_a_number_needs_no_quotes(workspace):
    with served(workspace) as client:

        def send(**value):
            body = {"library": "film", "metric": "R (ohm)", "values": [{"row": 2, **value}]}
            return client.post("/measurements", json=body)

        unclear = 'row 2, id b: "1,200" can be read in two ways: write 1.200 or 1200'
        assert send(text="1,200").json()["detail"] == unclear
        assert send(text=True).status_code == 422
        send(text=0)
        assert texts(workspace) == ["", "0", ""]
        send(text=1.234e-9, was=0)
        assert texts(workspace) == ["", "1.234e-09", ""]


def test_corrections_repeats_and_withdrawals_are_one_step(workspace):
    type_in(workspace, "1; 2", "failed", "5")
    type_in(workspace, "2; 3; 4", "7", "")
    assert texts(workspace) == ["2; 3; 4", "7", ""]
    assert list(workspace.sql("SELECT value FROM measurements ORDER BY row")["value"]) == [3, 7]
    workspace.undo("film")
    assert texts(workspace) == ["1; 2", "failed", "5"]


def test_a_value_that_came_from_elsewhere_is_not_overwritten_unseen(workspace):
    type_in(workspace, "1")
    with pytest.raises(InputError, match="is now 1"):
        enter(workspace, "film", "R (ohm)", [TypedValue(1, "2", was="")])


def test_a_save_of_another_sample_in_between_is_no_obstacle(workspace, monkeypatch):
    def record_after_a_colleague(stored):
        monkeypatch.setattr(workspace.project, "record", record)
        enter(Workspace(), "film", "R (ohm)", [TypedValue(2, "20")])
        return record(stored)

    record = workspace.project.record
    monkeypatch.setattr(workspace.project, "record", record_after_a_colleague)
    enter(workspace, "film", "R (ohm)", [TypedValue(1, "10")])
    assert texts(workspace) == ["10", "20", ""]


def test_a_name_continues_its_metric_and_never_takes_another_column(workspace):
    type_in(workspace, "1")
    assert enter(workspace, "film", "R [Ω]", [TypedValue(2, "2")])["metric"] == "R (ohm)"
    for name in ("id", "Ag", "rank", "R (mohm)", " "):
        with pytest.raises(InputError):
            enter(workspace, "film", name, [TypedValue(3, "2")])


def test_a_metric_under_one_condition_leaves_the_others_alone(workspace):
    readings = pd.DataFrame({"id": list("aabb"), "T (K)": [77, 300] * 2, "R (ohm)": [1.0, 2.0, 3.0, 4.0]})
    cold, warm = workspace.add("film", measurements=readings).metrics
    type_in(workspace, "1.5", "3", "9", metric=cold)
    assert (texts(workspace, cold), texts(workspace, warm)) == (["1.5", "3", "9"], ["2", "4", ""])


@pytest.mark.parametrize(
    ("stored", "was"),
    [("525", "525.0"), ("0.123456789012345", "0.123456789012345"), ("410 ± 12; <1E-9", "<1E-9;410 +/- 12")],
)
def test_the_earlier_readings_may_be_spelled_in_any_way(stored, was, workspace):
    type_in(workspace, stored)
    enter(workspace, "film", "R (ohm)", [TypedValue(1, "2", was)])
    assert texts(workspace) == ["2", "", ""]


@pytest.mark.parametrize(
    ("was", "told"), [("1", "from elsewhere"), ("1; 1.1", "from elsewhere"), ("?!", "from elsewhere"), (None, '"was"')]
)
def test_a_correction_must_state_all_the_earlier_readings(was, told, workspace):
    type_in(workspace, "1; 1")
    with pytest.raises(InputError, match=told):
        enter(workspace, "film", "R (ohm)", [TypedValue(1, "2", was)])
    assert texts(workspace) == ["1; 1", "", ""]
