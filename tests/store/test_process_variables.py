from itertools import product

import numpy as np
import pandas as pd
import pytest

from compsieve.store.errors import InputError, LimitError
from compsieve.store.joining.join import join_measurements
from compsieve.store.joining.same_samples import same_samples
from compsieve.store.model.grid import Grid
from compsieve.store.model.variables import ProcessVariable, crossed
from compsieve.store.reading import read_library

RANDOM = np.random.default_rng(0)


def sweep(header="anneal_C", levels=(25, 300, 600), measured=6):
    """Each of 11 compositions at each level. The first rows have an activity."""
    table = pd.DataFrame(product(range(0, 101, 10), levels), columns=["Ag", header])
    table.insert(1, "Pd", 100 - table["Ag"])
    table["activity"] = pd.Series(np.linspace(0.1, 0.9, measured), dtype=float)
    return table


def read(table):
    return read_library(table, "t").library


@pytest.mark.parametrize("measured", [0, 6, 33])
@pytest.mark.parametrize(
    ("header", "levels"),
    [
        ("anneal_C", (25, 300, 600)),
        ("setting", (0.1, 0.5, 2)),
        ("kind", ("air", "Ar", "H2")),
        ("thickness", (5, 9, 20)),
    ],
)
def test_a_column_that_is_swept_for_each_composition_is_a_process_variable(header, levels, measured):
    reading = read_library(sweep(header, levels, measured), "t")
    assert reading.library.process == (header,)
    assert header not in reading.library.metrics
    assert f"Process variables, which tell samples of one composition apart: {header} (" in reading.summary


def test_uneven_settings_count_where_they_are_known_before_the_measurement():
    table = sweep().assign(anneal_C=RANDOM.uniform(25, 600, 33), level=RANDOM.choice([2, 5, 7, 11], 33))
    assert read(table).process == ("anneal_C", "level")
    assert read(table.assign(activity=RANDOM.random(33))).process == ()


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("stability", RANDOM.random(33)),
        ("thickness (nm)", RANDOM.choice([90, 100, 110], 33)),
        ("Curie temperature", RANDOM.choice([300, 350, 400], 33)),
        ("Max power (mW)", RANDOM.random(33)),
        ("n", [1, 2, 3] * 11),
        ("wafer", ["A", "B", "C"] * 11),
        ("operator", ["one", "two", "three"] * 11),
        ("anneal_C", np.repeat(np.arange(11) % 3 * 100, 3)),
    ],
)
def test_results_remarks_and_columns_that_follow_the_composition_are_none(header, cells):
    assert read(sweep().drop(columns="anneal_C").assign(**{header: cells})).process == ()


@pytest.mark.parametrize("key", [["Ag", "Pd"], ["id"]])
def test_a_row_joins_the_sample_that_was_made_like_it(key):
    table = sweep(measured=0).assign(id=np.repeat(list("abcdefghijk"), 3))
    results = table.loc[[5, 3], [*key, "anneal_C"]].assign(activity=[0.7, 0.2])
    joined = join_measurements(read(table), results).library
    assert joined.values("activity")[[3, 5]].tolist() == [0.2, 0.7]
    assert joined.metrics == ("activity",)
    with pytest.raises(InputError, match="also differ in anneal_C"):
        join_measurements(read(table), results.drop(columns="anneal_C"))


def test_no_key_overrides_a_setting_that_disagrees():
    with pytest.raises(InputError, match="another anneal_C"):
        join_measurements(read(sweep()), pd.DataFrame({"row": [10], "anneal_C": [600], "activity": [0.5]}))


def test_samples_are_followed_by_their_settings_when_the_file_is_sorted_and_filled_in():
    table, order = sweep(measured=0), RANDOM.permutation(33)
    edited = table.iloc[order].reset_index(drop=True).assign(activity=RANDOM.random(33))
    assert same_samples(read(table), read(edited)).tolist() == order.tolist()


def test_a_grid_is_crossed_with_every_combination():
    variables = ProcessVariable.several(["T=600,25", "gas=air, Ar"])
    assert variables == ProcessVariable.several({"T": [25, 600.0], "gas": ["air", "Ar"]})
    library = crossed(Grid.parse("Ag-Pd", 50).library(), variables)
    found = zip(library.fractions[:, 0], *(library.columns[name].to_pylist() for name in library.process), strict=True)
    assert list(found) == list(product([0, 0.5, 1], [25, 600], ["air", "Ar"]))
    with pytest.raises(LimitError, match="1,000,000"):
        crossed(Grid.parse("Ag-Pd-Pt", 1).library(), [ProcessVariable.parse("T", range(200))])
