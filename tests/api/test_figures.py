from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from compsieve.api import figures
from compsieve.api.figures.scene import scene_of
from compsieve.api.figures.style import image


def drawn(axes, label):
    """The points of the scatter whose label starts so."""
    (found,) = [one for one in axes.collections if one.get_label().startswith(label)]
    return np.asarray(found.get_offsets())


def test_the_plane_and_the_wafer_mark_both_fronts_where_they_lie(workspace, wafer):
    screen = workspace.screen(wafer)
    rows = screen.to_frame()
    plane, place = figures.concept_plane(screen).axes[0], figures.wafer_map(screen).axes[0]
    for concept in screen.concepts:
        front, label = rows[rows["front"].isin([concept, "both"])], f"front of “{concept}”"
        assert np.array_equal(drawn(plane, label), front[["similarity_dielectric", "similarity_conductivity"]])
        assert np.array_equal(drawn(place, label), front[["x", "y"]])
    assert "dielectric" in plane.get_xlabel()


def test_a_ternary_puts_pure_elements_by_their_labels_and_a_binary_counts_in_percent(workspace):
    axes = figures.composition_plot(workspace.screen(["Ag", "Pd", "Pt", "AgPdPt"])).axes[0]
    labels = {text.get_text(): text.get_position() for text in axes.texts}
    assert np.allclose(1.17 * drawn(axes, "candidates"), [labels["Ag"], labels["Pd"], labels["Pt"], (0, 0)])
    axes = figures.composition_plot(workspace.screen("Ni-Fe", step=25)).axes[0]
    assert axes.get_xlabel() == "Fe (at.%, the rest Ni)"
    assert sorted(drawn(axes, "candidates")[:, 0]) == [0, 25, 50, 75, 100]


def test_a_file_of_several_wafers_gets_a_panel_for_each(workspace, wafer):
    table = pd.read_csv(wafer).drop(columns="id")
    both = pd.concat([table.assign(wafer="A"), table.assign(wafer="B", Ag=table["Pd"], Pd=table["Ag"])[:40]])
    a, b, _ = figures.wafer_map(workspace.screen(both)).axes
    assert (a.get_title(), b.get_title()) == ("wafer A", "wafer B")
    assert a.get_ylim() == b.get_ylim()  # only the first shows its scale


def test_a_suggestion_is_drawn_at_its_predictions_among_the_measurements(workspace):
    known = [{"Ni": 10 - x, "Ru": x, "R": 5.0 + x if x in (2, 5, 8) else None} for x in range(11)]
    batch = workspace.suggest(known, metric="R", goal="max", batch=2)
    axes = figures.composition_plot(batch).axes[0]
    assert drawn(axes, "to measure next")[:, 1].tolist() == batch.to_frame()["predicted"].tolist()
    assert drawn(axes, "measured")[:, 1].tolist() == [7, 10, 13]


def test_the_colours_follow_the_goal_and_never_a_guess_at_it(workspace, wafer):
    def highest_is_darkest(screen):
        (dots,) = [one for one in figures.concept_plane(screen).axes[0].collections if one.get_array() is not None]
        return sum(dots.cmap(1.0)) < sum(dots.cmap(0.0))

    assert [highest_is_darkest(workspace.screen(wafer, goal=goal)) for goal in ("min", "max")] == [False, True]
    known = [{"Ni": 10 - x, "Ru": x, "R": {7: 3.0, 8: 7.0, 9: 4.0}.get(x)} for x in range(10)]
    batch = workspace.suggest(known, metric="R", goal="max", batch=1)
    exploring = batch.selection.picks.drop_columns("predicted").append_column("predicted", [[1.0]])
    assert highest_is_darkest(replace(batch, selection=replace(batch.selection, picks=exploring)))


def test_a_figure_says_what_it_leaves_out(workspace, wafer, monkeypatch):
    monkeypatch.setattr(figures.style, "MOST_DRAWN", 50)
    monkeypatch.setattr(figures.studies, "_MOST_METHODS", 1)
    assert "random sample of the 60" in figures.concept_plane(workspace.screen(wafer)).get_suptitle()
    assert "first 1 of 2 methods" in figures.trade_off(workspace.study(wafer, random=1)).get_suptitle()


def test_the_chance_curve_passes_through_the_evaluations_chance(workspace, wafer):
    screen = workspace.screen(wafer, budget=5)
    chance, picks = (dict(line.get_xydata()) for line in figures.against_chance(screen).axes[0].lines)
    assert np.allclose([chance[5], picks[5]], [screen.evaluation.chance_error_pct, screen.evaluation.error_pct])
    assert chance[60] == 0


def test_the_study_figures_show_the_studys_numbers(workspace, wafer):
    study = workspace.study(wafer, random=3)
    summary = study.to_frame(summary=True)
    assert np.allclose(figures.error_heat_map(study).axes[0].collections[0].get_array(), [summary["error_pct"]])
    assert np.allclose(
        [bar.get_width() for bar in figures.retained_bars(study).axes[0].patches], summary["retained_pct"]
    )
    assert np.allclose(drawn(figures.trade_off(study).axes[0], "random"), summary[["retained_pct", "error_pct"]][1:])


def test_the_descriptor_figures_name_the_choice(workspace):
    found = workspace.descriptors("resistance", max_words=200)
    chosen = drawn(figures.pair_space(found).axes[0], found.pair[0])
    assert chosen.tolist() == [[found.front.low[0], found.front.high[0]]]
    assert {text.get_text() for text in figures.word_map(found).axes[0].texts} == {
        "resistance",
        "performance",
        *found.pair,
    }


def test_the_names_on_the_word_map_do_not_cover_each_other(workspace):
    figure = figures.word_map(workspace.descriptors("resistance", max_words=500))
    figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in figure.axes[0].texts]
    assert len(boxes) == 4 and not any(one.overlaps(other) for one, other in combinations(boxes, 2))


def test_the_projection_of_a_ternary_keeps_the_distances_between_its_vectors(workspace, wafer):
    screen = workspace.screen(pd.read_csv(wafer)[["Ag", "Pd", "Pt"]])
    points = drawn(figures.embedding_projection(workspace, screen).axes[0], "candidates")
    gaps = [np.linalg.norm(rows - rows[0], axis=1) for rows in (points, workspace.embed(compositions=screen.library))]
    assert np.abs(gaps[0] - gaps[1]).max() < 0.03 * gaps[1].max()


def test_users_names_are_never_read_as_mathematics(workspace, wafer):
    table = pd.read_csv(wafer).rename(columns={"Current_at_850mV": r"$\bad{$ cost"})
    screen = workspace.screen(table, name="$x^$ 銀", metric=r"$\bad{$ cost", goal="min")
    svg = image(figures.wafer_map(screen), "svg").decode()
    assert "$x^$ 銀: the wafer" in svg and r"$\bad{$ cost" in svg


@pytest.mark.parametrize(("ending", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("PDF", b"%PDF")])
def test_the_command_exports_by_the_files_ending(run, workspace, tmp_path, ending, start):
    workspace.screen("Ag-Pd-Pt", step=20)
    workspace.add("Ag-Pd-Pt", step=50)  # the system stands for the grid that has a screen
    assert run("figure", "plane", "Ag-Pd-Pt", "-o", tmp_path / f"plane.{ending}").status == 0
    assert (tmp_path / f"plane.{ending}").read_bytes().startswith(start)


def test_what_cannot_be_drawn_is_named(run, workspace, tmp_path):
    assert "no screen yet" in run("figure", "plane", "-o", tmp_path / "a.png").err
    workspace.screen("Ag-Pd-Pt", step=20)
    cases = {
        ("pie",): "there are wafer, composition",
        ("wafer",): "no x and y",
        ("chance",): "no evaluation",
        ("predictions",): "no predictions",
        ("errors",): "no study",
        ("plane", "absent"): 'no screen or library "absent"',
        ("plane", "--model", "qwen"): "takes no model",
        ("pairs",): "word or phrase",
    }
    for arguments, message in cases.items():
        ran = run("figure", *arguments, "-o", tmp_path / "a.png")
        assert ran.status == 2 and message in ran.err
    assert ".png, .svg or .pdf" in run("figure", "plane", "-o", tmp_path / "a.csv").err
    assert not list(tmp_path.glob("a.*"))


@pytest.fixture
def partly(wafer):
    """The wafer with every fourth value."""
    table = pd.read_csv(wafer).rename(columns={"Current_at_850mV": "R"})
    return table.assign(R=table["R"].where(table.index % 4 == 0))


def colours(axes):
    (dots,) = [one for one in axes.collections if one.get_array() is not None]
    return sorted(dots.get_array())


@pytest.mark.parametrize("kind", ["wafer", "composition"])
def test_a_library_is_drawn_as_measured_and_once_predicted_as_a_map_with_its_uncertainty(workspace, partly, kind):
    workspace.add(partly, name="t")
    assert colours(figures.figure(workspace, kind).axes[0]) == sorted(partly["R"].dropna())
    frame = workspace.predict("t").to_frame()
    values, _, spreads, _ = figures.figure(workspace, kind, "t").axes
    assert (colours(values), colours(spreads)) == (sorted(frame.predicted), sorted(frame.uncertainty))
    workspace.suggest("t", metric="R", goal="min", batch=3)
    assert len(drawn(figures.figure(workspace, kind).axes[0], "to measure next")) == 3


def test_the_numbers_of_crowded_picks_keep_clear_of_each_other_and_of_the_picks(workspace):
    screen = workspace.screen("Ag-Pd-Pt", step=1, budget=12, bounds=["Ag=30:36", "Pd=30:36"])
    figure = figures.composition_plot(screen)
    figure.draw_without_rendering()
    axes = figure.axes[0]
    boxes = [text.get_bbox_patch().get_window_extent() for text in axes.texts if text.get_bbox_patch()]
    assert len(boxes) == 12 and all(box.count_overlaps(boxes) == 1 for box in boxes)
    assert not any(box.count_contains(axes.transData.transform(drawn(axes, "chosen"))) for box in boxes)


def test_the_models_figures_show_its_numbers(workspace, partly):
    result = workspace.predict(partly)
    measured, predicted = figures.predicted_against_measured(result).axes[0].collections[0].get_offsets().T
    assert sorted(measured) == sorted(partly["R"].dropna())
    assert np.abs(measured - predicted).mean() == pytest.approx(result.validation["R"].error)
    bars = [bar.get_width() for bar in figures.element_effects(result).axes[0].patches]
    assert bars == sorted(result.maps[0].effects.values())


def test_progress_follows_the_rounds_and_needs_a_goal(run, workspace, tmp_path):
    for row, value in enumerate([3, 5, 1], start=1):
        workspace.add("Ag-Pd", step=10, measurements=[{"row": row, "R": value}])
    assert "with --goal" in run("figure", "progress", "-o", tmp_path / "a.png").err
    (line,) = figures.figure(workspace, "progress", "Ag-Pd", goal="min").axes[0].lines
    assert line.get_xydata().tolist() == [[1, 3], [2, 3], [3, 1]]


def test_a_batch_is_one_round_however_many_commands_bring_its_values(workspace):
    def measure(row, value):
        workspace.add("g", measurements=[{"row": row, "R": value}])

    workspace.add("Ag-Pd", step=10, name="g")
    first = workspace.screen("g", budget=3).rows
    for row, value in zip(first, [5, 4, 6], strict=True):
        measure(row, value)
    second = workspace.suggest("g", metric="R", goal="min", batch=2).rows
    for row, value in zip(second, [3, 7], strict=True):
        measure(row, value)
    measure(min(set(range(1, 12)) - {*first, *second}), 9)
    (axes,) = figures.figure(workspace, "progress", "g").axes
    np.testing.assert_equal(axes.lines[0].get_xydata(), [[1, 4], [2, 3], [3, 3]])
    assert [tick.get_text() for tick in axes.get_xticklabels()] == ["1", "2", "no\nbatch"]


def test_a_map_whose_source_is_gone_leaves_the_batch_to_be_drawn(workspace, wafer, caplog):
    workspace.add(wafer)
    workspace.suggest("Ag-Pd-Pt", step=20, learn_from="wafer", batch=2)
    workspace.remove_library("wafer")
    (axes,) = figures.figure(workspace, "composition").axes
    assert len(drawn(axes, "to measure next")) == 2 and "map of Ag-Pd-Pt_step20 is left out" in caplog.text


def test_several_wafers_are_predicted_side_by_side(workspace, partly):
    table = partly.drop(columns="id")
    both = pd.concat([table.assign(wafer="A"), table.assign(wafer="B", Ag=table["Pd"], Pd=table["Ag"], R=None)])
    titles = [axes.get_title() for axes in figures.wafer_map(workspace.predict(both)).axes]
    assert titles == ["wafer A", "wafer B", ""] * 2


def test_progress_draws_a_round_of_nothing_but_bounds(workspace):
    for row, value in enumerate(["<1.8", "30", ">90", "40"], start=1):
        workspace.add("Ag-Pd", step=10, measurements=[{"row": row, "R": value}])
    (axes,) = figures.figure(workspace, "progress", "Ag-Pd", goal="min").axes
    assert drawn(axes, "below").tolist() == [[1, 1.8]]
    assert drawn(axes, "above").tolist() == [[3, 90]]
    assert np.array_equal(axes.lines[0].get_ydata(), [np.nan, 30, 30, 30], equal_nan=True)


def test_the_factor_of_uncertainty_covers_a_lopsided_interval(workspace):
    workspace.add("Ag-Pd", step=10, measurements=[{"row": row, "R": 10.0**-row} for row in (1, 3, 5, 8, 11)])
    one = workspace.predict("Ag-Pd", metric="R", scale="log").maps[0]
    middle = one.prediction.predicted
    lopsided = replace(one, prediction=replace(one.prediction, low=middle / 2, high=middle * 50))
    uncertainty = scene_of(lopsided).colourings()[1]
    assert "within this factor" in uncertainty.label
    assert uncertainty.values == pytest.approx(50)


def test_a_logarithmic_model_is_checked_on_logarithmic_axes_and_long_bars_do_not_flatten_a_batch(workspace):
    formulas = ["Nb", "Pb", "Al", "MgB2", "Nb3Sn", "YBa2Cu3O7", "YBa2Cu4O8", "Ir", "Si", "S", "NbSe2", "TaS2"]
    values = [9, 70, 0.1, 39, 0.2, 92, 80, 0.5, None, None, None, None]
    workspace.add([{"formula": one, "Tc": value} for one, value in zip(formulas, values, strict=True)], name="list")
    predictions = workspace.predict("list", metric="Tc", scale="log")
    (axes,) = figures.predicted_against_measured(predictions).axes
    assert (axes.get_xscale(), axes.get_yscale()) == ("log", "log")
    (axes,) = figures.predictions(workspace.suggest("list", metric="Tc", goal="max", batch=3, scale="log")).axes
    assert axes.get_yscale() == "log"
