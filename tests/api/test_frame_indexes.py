"""DataFrames that were filtered or sorted, and so have an index that says where their rows once stood."""

import numpy as np
import pandas as pd
import pytest

from compsieve.api import InputError

SPOTS = np.arange(1, 31)
WAFER = pd.DataFrame({"Ag": 3.0 * SPOTS, "Pd": 100 - 3.0 * SPOTS})
COLUMNS = {"id": [f"S{spot}" for spot in SPOTS], "x": 5.0 * SPOTS, "y": 0.0, "p": SPOTS, "Index": SPOTS}
EVERYTHING = WAFER.assign(**COLUMNS, R=WAFER["Ag"])  # each reading shows which sample it belongs to


def silver_and_readings(workspace):
    query = "SELECT 100 * fraction, value FROM measurements JOIN compositions USING (library, row) WHERE element = 'Ag'"
    return workspace.sql(query).to_numpy().T


def own_file(columns):
    """Results in the order that they were measured, without the first few."""
    return EVERYTHING[[*columns, "R"]].iloc[::-1].reset_index(drop=True).iloc[10:]


@pytest.mark.parametrize("keys", [["id"], ["x", "y"], ["p"], ["Index"], ["Ag", "Pd"]])
@pytest.mark.parametrize("first", [0, 5, 8])
def test_the_indexes_of_two_files_do_not_join_them(workspace, keys, first):
    workspace.add(EVERYTHING[list(dict.fromkeys([*keys, "Ag", "Pd"]))].iloc[first:], name="wafer")
    workspace.add("wafer", measurements=own_file(keys))
    silver, readings = silver_and_readings(workspace)
    assert len(readings) == 20 - first and np.allclose(silver, readings)


def test_an_index_does_not_stand_in_for_positions_that_miss(workspace):
    workspace.add(EVERYTHING[["x", "y", "Ag", "Pd"]].iloc[15:], name="wafer")
    with pytest.raises(InputError, match="Most rows lie off the samples"):
        workspace.add("wafer", measurements=own_file(["x", "y"]))


def test_an_id_column_outranks_a_leftover_index(workspace):
    workspace.add(EVERYTHING[["id", "Ag", "Pd"]].iloc[5:], name="wafer")
    assert workspace.sql("SELECT id FROM samples WHERE row = 1").id.item() == "S6"
    workspace.add("wafer", measurements=own_file(["id"]).rename(columns={"id": "Spot"}))
    silver, readings = silver_and_readings(workspace)
    assert len(readings) == 15 and np.allclose(silver, readings)


def test_a_leftover_index_alone_joins_only_when_asked(workspace):
    workspace.add(WAFER.iloc[5:], name="wafer")
    with pytest.raises(InputError, match="give join='index'"):
        workspace.add("wafer", measurements=own_file([]))
    workspace.add("wafer", measurements=EVERYTHING[["R"]].iloc[8:12], join="index")
    silver, readings = silver_and_readings(workspace)
    assert len(readings) == 4 and np.allclose(silver, readings)


def test_a_leftover_index_is_not_an_instruments_count(workspace):
    workspace.add(EVERYTHING[["Index", "Ag", "Pd"]], name="wafer")
    with pytest.raises(InputError, match="to join by safely"):
        workspace.add("wafer", measurements=EVERYTHING[["R"]].iloc[8:12])


def test_an_index_that_the_compositions_confirm_tells_equal_ones_apart(workspace):
    samples = pd.DataFrame({"formula": ["NiO", "CoO", "FeO", "CoO"], "R": [1.0, 2.0, 3.0, 4.0]})
    workspace.add(samples[["formula"]].iloc[1:], name="oxides")
    workspace.add("oxides", measurements=samples.iloc[2:])
    assert workspace.sql("SELECT row, value FROM measurements ORDER BY row").to_numpy().tolist() == [[2, 3], [3, 4]]


@pytest.mark.parametrize("keys", [["index"], ["row"], ["Ag", "Pd"], ["rank", "row", "reason", "index"]])
def test_a_sorted_batch_returns_to_its_samples(workspace, keys):
    batch = workspace.screen(WAFER.iloc[2:], name="wafer", budget=6).to_frame()
    batch["R"] = WAFER["Ag"][batch["index"]].to_numpy()
    workspace.add("wafer", measurements=batch.iloc[::-1][[*keys, "R"]])
    silver, readings = silver_and_readings(workspace)
    assert len(readings) == 6 and np.allclose(silver, readings)
