"""`suggest` with `systems`."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from fastapi.testclient import TestClient

from compsieve.api import InputError
from compsieve.api.http.app import create_app

OER = {"for_metric": "oxygen evolution"}


def measured(system, seed=0):
    """A library whose activity needs Ag and Pd together, and gains from Ru."""
    table = pd.DataFrame(np.random.default_rng(seed).dirichlet(np.ones(3), 30), columns=system.split("-"))
    share = table.reindex(columns=["Ag", "Pd", "Ru"], fill_value=0)
    return table.assign(activity=1 + 8 * share.Ag * share.Pd + 2 * share.Ru * share.Pd)


def test_the_literature_alone_ranks_systems_in_every_door(run, workspace, tmp_path):
    batch = workspace.suggest("Zn-Ni-Ga-Fe-Tl-Co", systems=3, batch=4, **OER)
    systems = batch.to_json()["systems"]
    assert [one["rank"] for one in systems] == [1, 2, 3, 4]
    assert systems[0]["elements"] == ["Co", "Fe", "Ni"]
    for one in systems:
        assert sum(one["aim"].values()) == pytest.approx(1)
        assert all(low <= one["aim"][element] <= high for element, (low, high) in one["region"].items())
        assert one["reason"]

    options = ("--systems", 3, "--batch", 4, "--for", "oxygen evolution", "--format", "json")
    assert run("suggest", "Co-Fe-Ga-Ni-Tl-Zn", *options).json["systems"] == systems
    client = TestClient(create_app(workspace), base_url="http://localhost")
    body = {"library": "Zn-Ni-Ga-Fe-Tl-Co", "systems": 3, "batch": 4, "for": "oxygen evolution"}
    assert client.post("/suggest", json=body).json()["systems"] == systems
    stored = workspace.sql("SELECT system FROM system_suggestions ORDER BY rank")["system"].tolist()
    assert stored == batch.to_frame()["system"].tolist()
    assert "<td>Co-Fe-Ni</td>" in workspace.report(tmp_path / "report.html").read_text(encoding="utf-8")
    assert workspace.verify() == []


def test_a_batch_of_quinaries_holds_no_near_copies(workspace):
    batch = workspace.suggest("Ag-Au-Co-Cr-Cu-Fe-Ir-Mn-Mo-Ni-Pd-Pt", systems=5, batch=6, **OER)
    assert max(len({*a.elements} & {*b.elements}) for a, b in combinations(batch.systems, 2)) <= 3


def test_constraints_ask_which_element_to_add(workspace):
    batch = workspace.suggest("Ni-Fe-Co-Tl-Zn", systems=3, batch=3, require="Ni,Fe", bounds=["Fe=:20"], **OER)
    assert batch.to_frame()["system"].tolist()[0] == "Co-Fe-Ni"
    assert all({"Ni", "Fe"} < {*one.elements} and one.region["Fe"][1] <= 0.2 for one in batch.systems)
    assert len({one.elements for one in batch.systems}) == 3


def test_measured_libraries_point_to_a_new_system_and_are_not_proposed_again(workspace):
    for seed, system in enumerate(["Ag-Pd-Cu", "Pd-Ru-Cu", "Ag-Ru-Cu"]):
        workspace.add(measured(system, seed), name=system.lower().replace("-", "_"))
    others = ["ag_pd_cu", "pd_ru_cu", "ag_ru_cu"]
    batch = workspace.suggest("Ag-Pd-Ru-Cu-Zn", systems=3, batch=7, learn_from=others, metric="activity", goal="max")
    names = batch.to_frame()["system"].tolist()
    assert {"Ag", "Pd"} < {*batch.systems[0].elements}
    assert not {"Ag-Cu-Pd", "Cu-Pd-Ru", "Ag-Cu-Ru"} & {*names}
    assert 2 < batch.systems[0].expected_best < 4.5
    assert "extrapolates to Zn" in batch.reasons[names.index("Ag-Pd-Zn")]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "nothing tells these systems apart"),
        ({"for_metric": "qzxv wvvq"}, "nothing tells these systems apart"),
        (OER | {"batch": 5}, "between 1 and the 4 systems"),
        (OER | {"systems": 5}, "2 to 4 elements"),
        (OER | {"require": "Ni,Fe,Co,Mn"}, "no system of 3"),
        (OER | {"pending": [1]}, "neither pending"),
        (OER | {"margin": 1}, "none of .* margin"),
    ],
)
def test_what_cannot_be_ranked_is_named(workspace, options, cause):
    with pytest.raises(InputError, match=cause):
        workspace.suggest("Ni-Fe-Co-Mn", **{"systems": 3, "batch": 2} | options)
