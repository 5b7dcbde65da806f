"""The selections that the papers' authors' code makes, with all-MiniLM-L6-v2 as the encoder."""

import json
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from compsieve.api import Workspace

MINI = "sentence-transformers/all-MiniLM-L6-v2"
LIBRARIES = ["Ag_Pd_Pt", "Ag_Pd_Ru", "Ag_Pd_Pt_Ru", "Ag_Au_Pd_Pt_Rh", "Ag_Au_Pd_Pt_Ru", "Ni_Pd_Pt_Ru"]


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reference")
    return Workspace(folder / "workspace", folder / "cache")


@pytest.mark.parametrize("mode", ["elements", "prompt"])
@pytest.mark.parametrize("name", LIBRARIES)
def test_the_selection_is_the_authors(name, mode, shared, shared_data):
    expected = pd.read_csv(shared_data / "expected" / f"{name}.{mode}.csv")
    source = shared_data / "libraries" / f"{name}_material_system.csv"
    found = shared.screen(source, model=MINI, mode=mode).to_frame(all=True)
    assert found.row[found.selected].tolist() == expected.row[expected.selected == 1].tolist()
    for concept in ("conductivity", "dielectric"):
        np.testing.assert_allclose(found[f"similarity_{concept}"], expected[concept], rtol=0, atol=1e-5)


def test_a_second_workspace_encodes_nothing_and_loads_no_model_even_offline(shared, wafer):
    first = shared.screen(wafer, model=MINI, mode="prompt")
    code = """
import json, sys
from compsieve.api import Workspace
result = Workspace(cache=sys.argv[1]).screen(sys.argv[2], model=sys.argv[3], mode="prompt")
heavy = {"torch", "transformers", "huggingface_hub"} & set(sys.modules)
print(json.dumps([result.encoded, result.rows, sorted(heavy)]))
"""
    command = [sys.executable, "-c", code, shared.cache.folder.uri, wafer, MINI]
    output = subprocess.check_output(command, env=os.environ | {"HF_HUB_OFFLINE": "1"})
    assert json.loads(output) == [0, first.rows, []]
