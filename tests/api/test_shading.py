"""The darkest colour is the best, for every goal, in the figures and on the page."""

import json
import re

import numpy as np
import pandas as pd
import pytest

from compsieve.api import figures
from compsieve.api.page.screens import outlook
from compsieve.api.results.shading import shades
from compsieve.store.model.objective import Goal

VALUES = np.linspace(-1, 3, 11)


@pytest.mark.parametrize("goal", ["min", "max", "max-abs", "min-abs", 1.75, 9, -9])
def test_the_better_of_two_values_is_the_darker(workspace, goal):
    workspace.add("Ag-Pd-Pt", step=25, measurements=pd.DataFrame({"row": range(1, 12), "j": VALUES}))
    workspace.suggest("Ag-Pd-Pt", metric="j", goal=goal, batch=1)
    probes = np.array([-0.7, 0.1, 0.9, 1.6, 2.5])
    worst_first = probes[np.argsort(Goal(goal).merit(probes))]

    axes = figures.figure(workspace, "composition").axes[0]
    (dots,) = [drawn for drawn in axes.collections if drawn.get_array() is not None]
    assert (np.diff(dots.to_rgba(worst_first).sum(axis=1)) < 0).all()

    drawn = re.search(r'id="predicted-map">(.*)</script>', outlook(workspace, "Ag-Pd-Pt_step25", None))[1]
    layers = {layer["title"]: layer for layer in json.loads(drawn)["layers"]}
    for layer in (layers["Predicted j"], layers["Measured j"]):
        darkness = np.interp(worst_first, np.linspace(*layer["ends"], len(layer["shades"])), layer["shades"])
        assert (np.diff(darkness) > 0).all()


def test_a_logarithmic_bar_is_darkest_at_the_target():
    assert shades(Goal(10), 1, 10_000, True, 5).argmax() == 1
