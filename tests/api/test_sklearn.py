import pickle
import shutil
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

from compsieve.api import InputError
from compsieve.api.sklearn import CompositionEmbedder

FORMULAS = ["Fe2O3", "AgPd4", "NiO", "Pt"]
DICTS = [{"Fe": 2, "O": 3}, {"Ag": 1, "Pd": 4}, {"Ni": 1, "O": 1}, {"Pt": 1}]


@pytest.mark.parametrize(
    "check",
    [
        *("estimator_cloneable", "estimator_repr", "valid_tag_types", "estimator_tags_renamed", "mixin_order"),
        *("no_attributes_set_in_init", "parameters_default_constructible", "get_params_invariance", "set_params"),
        "do_not_raise_errors_in_init_or_set_params",
    ],
)
def test_scikit_learns_checks_that_take_no_data(check):
    getattr(estimator_checks, f"check_{check}")("CompositionEmbedder", CompositionEmbedder())


class OfFirstColumn(CompositionEmbedder):
    """scikit-learn's other checks feed numbers, so each row's first number is made a formula."""

    def fit(self, X, y=None):
        return super().fit(self.formulas(X))

    def transform(self, X):
        return super().transform(self.formulas(X))

    def formulas(self, X):
        return [f"Fe{1 + abs(row[0]):.6f}O" for row in np.asarray(X)]


@pytest.mark.parametrize(
    "check",
    [
        *("estimators_fit_returns_self", "estimators_overwrite_params", "dont_overwrite_parameters", "dict_unchanged"),
        *("fit_score_takes_y", "estimators_pickle", "pipeline_consistency", "fit_idempotent", "readonly_memmap_input"),
        *("methods_sample_order_invariance", "methods_subset_invariance", "transformers_unfitted_stateless"),
    ],
)
def test_scikit_learns_checks_that_take_data(check):
    getattr(estimator_checks, f"check_{check}")("CompositionEmbedder", OfFirstColumn("properties", pool="mean,std"))


@pytest.mark.parametrize(
    "samples",
    [
        FORMULAS,
        [*DICTS[:2], *FORMULAS[2:]],
        np.array(FORMULAS)[:, None],
        pd.Series(FORMULAS, index=[9, 9, 2, 1]),
        pd.DataFrame({0: FORMULAS}),
        pd.DataFrame({"gap": range(4), "formula": FORMULAS}, index=["mean", "b", "c", "d"]),
        pd.DataFrame({"name": list("abcd"), "composition": DICTS}),
        pd.DataFrame(DICTS),
        pd.DataFrame(DICTS).fillna(0).add_suffix(" (at.%)").pipe(lambda x: 100 * x.div(x.sum(axis=1), axis=0)),
        pa.table({"formula": FORMULAS}),
    ],
)
def test_it_takes_compositions_in_any_form(workspace, samples):
    embedder = CompositionEmbedder().fit(samples)
    expected = workspace.embed(compositions=FORMULAS)
    assert np.allclose(embedder.transform(samples), expected, atol=1e-7)
    for row in range(4):  # one row alone is read under the columns that were found in fitting
        assert np.allclose(embedder.transform(samples[row : row + 1]), expected[row], atol=1e-7)


def test_reading_options_apply_to_lists_too(workspace):
    steel = CompositionEmbedder(weight_percent=True, balance="Fe").fit_transform(["Cr18Ni8", {"Cr": 18, "Ni": 8}])
    atoms = {"Cr": 18 / 51.996, "Ni": 8 / 58.693, "Fe": 74 / 55.845}
    assert np.allclose(steel, workspace.embed(compositions=[atoms]), atol=1e-5)


@pytest.mark.parametrize("form", [list, partial(pd.DataFrame, columns=["formula"])])
def test_what_it_cannot_embed_is_listed_or_nan(form):
    samples = form([None, "Fe", "YBCO", "OgF2", None])
    with pytest.raises(InputError, match=r'(?s)row 1.*"YBCO".*"OgF2".*row 5'):
        CompositionEmbedder().fit_transform(samples)
    embedder = CompositionEmbedder(on_error="nan").fit(samples)
    assert np.isnan(embedder.transform(samples)).all(axis=1).tolist() == [True, False, True, True, True]
    assert np.isnan(embedder.transform(samples[2:3])).all()
    assert np.isnan(embedder.transform(samples[:1])).all()
    assert embedder.transform(samples[:0]).shape == (0, 200)


@pytest.mark.parametrize("samples", ["Fe2O3", {"Fe": 1}, np.ones((3, 2)), 3])
def test_what_is_no_collection_of_compositions_is_refused(samples):
    with pytest.raises(InputError, match="DataFrame"):
        CompositionEmbedder().fit(samples)


def test_features_have_names_and_keep_the_index():
    frame = pd.DataFrame({"formula": FORMULAS, "T": [1.0, 2, 3, 4]}, index=[7, 5, 3, 1])
    embedder = CompositionEmbedder(["properties", "w2v"], pool=["min", "max"])
    columns = ColumnTransformer([("x", embedder, "formula")], remainder="passthrough", verbose_feature_names_out=False)
    features = columns.set_output(transform="pandas").fit_transform(frame)
    assert features["properties_max_atomic_number"].to_dict() == {7: 26, 5: 47, 3: 28, 1: 78}
    assert list(features)[-2:] == ["w2v_max_199", "T"]


def test_it_works_in_searches_and_worker_processes(wafer):
    frame = pd.read_csv(wafer)
    target = 3 * frame.pop("Ag") / 100
    frame["Ag"] = target * 100 / 3
    pipeline = make_pipeline(CompositionEmbedder(), StandardScaler(), Ridge())
    search = GridSearchCV(pipeline, {"compositionembedder__model": ["w2v", "properties"]}, cv=2).fit(frame, target)
    assert search.best_score_ > 0.99
    scores = cross_val_score(search.best_estimator_, frame, target, cv=2, n_jobs=2)
    assert scores.mean() == pytest.approx(search.best_score_, abs=1e-4)


def test_a_fitted_embedder_needs_neither_its_table_nor_the_cache(workspace, toy, tmp_path):
    (tmp_path / "mine.csv").write_text("element,size\nFe,1\nO,6\n")
    fitted = CompositionEmbedder([tmp_path / "mine.csv", "toy"]).fit(["FeO"])
    expected, data = fitted.transform(["Fe4O"]), pickle.dumps(fitted)
    (tmp_path / "mine.csv").unlink()
    shutil.rmtree(workspace.cache.folder.path)
    assert np.array_equal(pickle.loads(data).transform(["Fe4O"]), expected)
    assert (expected[0, 0], fitted.get_feature_names_out()[0]) == (2, "mine_mean_size")


def test_prompts_go_through_the_cache(workspace, toy):
    fitted = pickle.loads(pickle.dumps(CompositionEmbedder("toy", mode="prompt").fit(FORMULAS)))
    assert np.array_equal(fitted.transform(DICTS), workspace.embed(compositions=FORMULAS, model="toy", mode="prompt"))
    clone(fitted).fit_transform(FORMULAS)
    assert toy.loads == 1


def mean_atomic_numbers(fitted, samples, **options):
    return CompositionEmbedder("properties", **options).fit(fitted).transform(samples)[:, 0]


@pytest.mark.parametrize(("element", "number"), [("Ru", 44), ("V", 23), ("Y", 39), ("W", 74)])
@pytest.mark.parametrize("in_fitting", [0, np.nan, "absent"])
def test_an_element_that_fitting_never_met_is_not_dropped(element, number, in_fitting):
    binaries = pd.DataFrame({"Fe": [0.5, 0.3], "Ni": [0.5, 0.7]})
    fitted = binaries if in_fitting == "absent" else binaries.assign(**{element: in_fitting})
    later = pd.concat([fitted, pd.DataFrame({"Fe": [0.25], "Ni": [0.25], element: [0.5]})])
    assert mean_atomic_numbers(fitted, later) == pytest.approx([27, 27.4, 13.5 + number / 2])


def test_only_a_library_is_said_to_leave_out_an_element_that_its_rows_lack(workspace, caplog):
    table = pd.DataFrame({"Fe": [0.5, 0.3, 0.5], "Ni": [0.5, 0.7, 0], "Co": [0, 0, 0.5]})
    assert mean_atomic_numbers(table[:2], table) == pytest.approx([27, 27.4, 26.5])
    assert "left out" not in caplog.text
    workspace.add(table[:2], name="binaries")
    assert "left out Co, which no sample contains" in caplog.text


def test_an_element_far_down_a_sorted_table_is_not_dropped():
    table = pd.DataFrame([(0.5, 0.5, 0)] * 5000 + [(0.25, 0.25, 0.5)], columns=["Fe", "Ni", "V"])
    assert mean_atomic_numbers(table, table)[-2:] == pytest.approx([27, 25])


def test_a_note_says_when_it_counts_only_the_top_of_a_table(caplog):
    table = pd.DataFrame({"formula": ["PdD"] + ["PdH"] * 4999 + ["NbD"], "Tc": 9.0})
    CompositionEmbedder("properties").fit(table)
    CompositionEmbedder("properties").fit(table[:5000])
    of_top, of_whole = caplog.messages
    assert of_whole.startswith("the DataFrame: deuterium was read as hydrogen")
    assert of_top == f"In the first 5,000 of 5,001 rows of {of_whole}"


def test_columns_that_are_no_elements_stay_out_and_those_that_are_must_be_there():
    fitted = pd.DataFrame({"Fe": [0.5, 0.3], "Ni": [0.5, 0.7], "Y": 0})
    assert mean_atomic_numbers(fitted, fitted.assign(Y=[4.5, 9], V=[1.2, 3])) == pytest.approx([27, 27.4])
    assert mean_atomic_numbers(fitted, fitted.assign(Ru=1), elements="Fe,Ni") == pytest.approx([27, 27.4])
    with pytest.raises(InputError, match='lacks "Ni", which the embedder was fitted with'):
        mean_atomic_numbers(fitted, fitted.drop(columns="Ni"))


@pytest.mark.parametrize(
    ("steels", "options"),
    [
        (pd.DataFrame({"Cr": [18, 0.5], "Ni": [8, 0.25]}), {"balance": "Fe"}),
        (pd.DataFrame({"Cr": [18, 0.5], "Ni": [8, 0.25], "Fe": "bal."}), {}),
        (["Cr18Ni8", {"Cr": 0.5, "Ni": 0.25}], {"balance": "Fe"}),
    ],
)
def test_percent_beside_a_balance_stays_percent_in_a_dilute_row_alone(steels, options):
    assert mean_atomic_numbers(steels, steels[1:], **options) == pytest.approx([25.995])


def test_it_takes_an_iterator_and_an_array_whose_columns_it_knows():
    assert CompositionEmbedder().fit_transform(iter(FORMULAS)).shape == (4, 200)
    table = pd.DataFrame({"x": [1, 2], "Ni": [0.5, 0.7], "Fe": [0.5, 0.3]})
    assert mean_atomic_numbers(table, table.to_numpy()) == pytest.approx([27, 27.4])
    amounts = table[["Ni", "Fe"]].to_numpy()
    assert mean_atomic_numbers(amounts, amounts, elements=["Ni", "Fe"]) == pytest.approx([27, 27.4])


@pytest.mark.parametrize("elements", ["Ni,Fe", ["nickel", "Fe (at%)"]])
@pytest.mark.parametrize(
    "samples",
    [
        ["NiO", "Fe2O3", "NiFe3O4"],
        pd.Series(["NiO", "Fe2O3", "NiFe3O4"]),
        [{"Ni": 1, "O": 1}, {"Fe": 2, "O": 3}, {"Ni": 1, "Fe": 3, "O": 4}],
    ],
)
def test_only_the_named_elements_count_in_a_list_too(samples, elements):
    assert mean_atomic_numbers(samples, samples, elements=elements) == pytest.approx([28, 26, 26.5])


def test_elements_that_fitting_found_do_not_limit_a_list():
    table = pd.DataFrame({"Fe": [0.5, 0.3], "Ni": [0.5, 0.7]})
    assert mean_atomic_numbers(table, ["NiO"]) == pytest.approx([18])
    assert np.isnan(mean_atomic_numbers(table, ["CoO"], elements="Fe,Ni", on_error="nan")).all()


@pytest.mark.parametrize(
    ("samples", "advice"),
    [
        (pd.DataFrame({"Ag": ["1,250", "2,500"], "Pd": ["3,125", "1,500"]}), "as numbers, not as text"),
        (["Fe0,5Ni0,5"], "Write a decimal point"),
    ],
)
def test_a_comma_gets_advice_that_the_embedder_can_follow(workspace, samples, advice):
    with pytest.raises(InputError, match=f"{advice}$"):
        CompositionEmbedder("properties").fit_transform(samples)
    with pytest.raises(InputError, match="give decimal=','"):
        workspace.embed(compositions=samples, model="properties")


@pytest.mark.parametrize("first", [{"Ag": 50, "Pd": 30, "Ru": 20}, {"Ag": 50, "Pd": 50}])
def test_a_missing_amount_is_not_taken_for_zero_whichever_rows_come_with_it(first):
    fitted = pd.DataFrame([first, {"Ag": 20, "Pd": 30, "Ru": 50}, {"Ag": 10, "Pd": 10, "Ru": 80}])
    embedder = CompositionEmbedder("properties", on_error="nan").fit(fitted)
    later = pd.DataFrame({"Ag": [38, 37, 40, 30], "Pd": [23, 24, 60, 30], "Ru": [np.nan, np.nan, np.nan, 40]})
    for count in range(1, 5):
        atomic_numbers = embedder.transform(later[:count])[:, 0]
        assert atomic_numbers == pytest.approx([np.nan, np.nan, 46.4, 45.5][:count], nan_ok=True)


def test_an_empty_cell_is_zero_where_columns_that_were_not_chosen_make_up_the_whole():
    films = pd.DataFrame({"Ni": [20, 40, 10], "Fe": [20, np.nan, 30], "O": [60, 60, 60]})
    embedder = CompositionEmbedder("properties", elements=["Ni", "Fe"]).fit(films)
    assert embedder.transform(films)[:, 0].tolist() == [27, 28, 26.5]
    assert embedder.transform(films[1:2])[0, 0] == 28


@pytest.mark.parametrize("cells", [float, str])
def test_an_element_that_was_a_trace_in_fitting_is_read_where_a_row_needs_it(workspace, cells):
    rows = [(97.9, 1.1, 1, 0.1), (97.4, 1.5, 1.1, 0.05), (96.8, 2.2, 1, 0.1), (90, 4, 0.5, 5.5), (50, 4, 1, 45)]
    steels = pd.DataFrame([*rows, (94, 4, 1, 1)], columns=["Fe", "Cr", "Mn", "W"]).astype(cells)
    expected = [workspace.embed(compositions=part, model="properties")[:, 0] for part in (steels[:3], steels[3:])]
    assert expected[1] == pytest.approx([28.555, 47.51, 26.39])
    assert mean_atomic_numbers(steels[:3], steels) == pytest.approx(np.concatenate(expected))
    assert mean_atomic_numbers(steels[:3], steels[4:5]) == pytest.approx([47.51])


def test_a_voltage_does_not_make_up_for_the_usual_scatter_of_the_sums():
    films = pd.DataFrame({"Fe": [51, 50, 50.5, 49], "Ni": [50, 50, 50, 50], "V": [1.2, 1.1, 1.3, 1]})
    assert mean_atomic_numbers(films[:3], films[3:]) == pytest.approx([(49 * 26 + 50 * 28) / 99])


@pytest.mark.parametrize("share", [0.5, 0.1])
def test_a_row_that_lacks_the_whole_of_the_fitted_rows_gets_a_warning(caplog, share):
    fitted = pd.DataFrame({"Ag": [0.2, 0.5], "Pd": [0.8, 0.5]})
    mean_atomic_numbers(fitted, fitted)
    assert not caplog.messages
    mean_atomic_numbers(fitted, pd.DataFrame({"Ag": [0.2], "Pd": [0.8 - share], "Ptt": [share]}))
    assert f"do not sum to one whole in row 1 (at worst, to {1 - share})" in caplog.text


@pytest.mark.parametrize("options", [{}, {"exclude": "O"}])
@pytest.mark.parametrize("items", [FORMULAS, DICTS])
def test_embed_takes_an_array_of_one_column_too(workspace, items, options):
    expected = workspace.embed(compositions=items, **options)
    assert np.array_equal(workspace.embed(compositions=np.array(items)[:, None], **options), expected)
