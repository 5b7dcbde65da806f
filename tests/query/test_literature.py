from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_up_libraries import ELEMENTS, candidates_at, grid, reordered, wafer
from made_up_papers import index_of, papers

from compsieve.indexer.literature.mentions.index import bundled_index
from compsieve.query.batches.candidates import Candidates
from compsieve.query.batches.confidence import confidence
from compsieve.query.batches.first_batch import choose
from compsieve.query.literature.evidence import element_evidence, naming_papers, nearest_formulas, supporting_papers
from compsieve.query.literature.score import LiteratureScore
from compsieve.store.reading import parse_formula


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    return index_of(papers(), tmp_path_factory.mktemp("index") / "mentions.npz")


@pytest.fixture(scope="module")
def oer(index):
    return LiteratureScore.of(index, "oxygen evolution")


@pytest.fixture(scope="module")
def bundled_oer():
    return LiteratureScore.of(bundled_index(), "OER")


def score(literature, formula):
    composition = parse_formula(formula)
    return literature.scores(list(composition), np.array([list(composition.values())]))[0]


def test_scores_are_signed_and_a_named_formula_beats_its_elements_in_other_shares(oer):
    assert score(oer, "NiFe2O4") > score(oer, "NiFeO18") > 0 > score(oer, "AgAu")
    assert oer.views(["Ni", "Fe"], np.array([[0.5, 0.5], [0.99, 0.01]]))[:, 1] == pytest.approx([3, 0], abs=1)


def test_a_lift_is_seen_over_expected_papers(oer):
    weights = oer.topic.weights
    seen, expected = weights[20:30].sum(), weights.sum() * 10 / 200
    [ruthenium, absent] = element_evidence(oer, ["Ru", "Og"])
    assert (ruthenium.papers, ruthenium.all_papers) == (10, 10)
    assert ruthenium.lift == pytest.approx((seen + 1) / (expected + 1))
    assert (absent.papers, absent.lift) == (0, 1)


def test_evidence_counts_the_papers_under_the_elements(oer):
    assert oer.evidence(["Ni", "Ru", "Ag"], np.eye(3)) == pytest.approx([20, 10, 0])


def test_sources_are_the_topics_papers_that_name_the_like(oer):
    assert [(one.formula, one.papers) for one in nearest_formulas(oer, {"Ni": 0.6, "Fe": 0.4})] == [("Ni-Fe", 20)]
    assert set(supporting_papers(oer, {"Ru": 0.5, "Ag": 0.5}, count=50)) == set(range(20, 30))


def test_papers_that_name_the_very_formula_come_first(tmp_path):
    in_passing = "Au, Ag, Pt, Pd, Rh, Ir, Ru, Os, Cu, Zn and FeNi3 are each a magnet."
    subjects = {"Ni7Fe3 is a magnet.": 5, in_passing: 1, "Ni3Fe reflects light.": 60}
    literature = LiteratureScore.of(index_of(papers(subjects), tmp_path / "index"), "magnet")
    assert naming_papers(literature, {"Ni": 0.75, "Fe": 0.25}) == {5: "FeNi3"}
    assert supporting_papers(literature, {"Ni": 0.75, "Fe": 0.25}, count=2).tolist() == [5, 0]
    assert naming_papers(literature, {"Ni": 0.74, "Fe": 0.26}) == {}


def test_spellings_of_a_formula_count_as_the_commonest(tmp_path):
    subjects = {"Ni3Fe is a magnet.": 3, "FeNi3 or Ni75Fe25 is a magnet.": 2, "Gold reflects light.": 20}
    literature = LiteratureScore.of(index_of(papers(subjects), tmp_path / "index"), "magnet")
    assert [(one.formula, one.papers) for one in nearest_formulas(literature, {"Ni": 0.7, "Fe": 0.3})] == [("Ni3Fe", 5)]


@given(st.integers(0, 2**32), st.permutations(range(5)))
def test_a_score_depends_on_the_composition_alone(oer, seed, order):
    elements = np.array(["Ni", "Fe", "O", "Ag", "Og"])
    fractions = np.random.default_rng(seed).dirichlet(np.ones(5), 6)
    together = oer.scores(elements.tolist(), fractions)
    alone = oer.scores([*elements[order].tolist(), "Pt"], np.append(fractions[3, order], 0)[None])
    assert np.isfinite(together).all() and alone[0] == pytest.approx(together[3], abs=1e-4)


@pytest.mark.parametrize("abstract", ["Nothing but a magnet.", "Iron is a magnet.", "FeCo is a magnet."])
def test_a_corpus_of_one_paper_gives_finite_scores(tmp_path, abstract):
    literature = LiteratureScore.of(index_of(papers({abstract: 1}), tmp_path / "index"), "magnet")
    assert np.isfinite(score(literature, "FeNi"))
    assert len(nearest_formulas(literature, {"Fe": 0.5, "Co": 0.5})) == abstract.count("FeCo")
    assert len(supporting_papers(literature, {"Fe": 1})) == (not abstract.startswith("Nothing"))
    assert len(choose(replace(candidates_at(grid(3, 25)), literature=literature), 3).positions) == 3


def test_a_corpus_that_is_all_on_the_topic_is_compared_with_the_bundled_one(tmp_path):
    index = index_of(papers({"Nd2Fe14B is a magnet.": 40}), tmp_path / "index")
    assert element_evidence(LiteratureScore.of(index, "magnet"), ["Nd"])[0].lift > 5


@pytest.mark.parametrize(
    ("phrase", "better", "worse"),
    [
        ("hydrogen evolution", "Pt", "Tl"),
        ("oxygen evolution in acid", "IrO2", "TiO2"),
        ("permanent magnet", "Nd2Fe14B", "Cu2Zn"),
        ("high thermal conductivity", "BN", "Cu2Se"),
        ("low thermal conductivity", "Cu2Se", "BN"),
    ],
)
def test_the_bundled_corpus_knows_textbook_cases(phrase, better, worse):
    literature = LiteratureScore.of(bundled_index(), phrase)
    assert score(literature, better) > score(literature, worse) + 0.3


def test_a_first_batch_leans_on_the_literature_and_hedges(bundled_oer):
    plain = candidates_at(grid(5, 10))
    scores = bundled_oer.scores(ELEMENTS, plain.fractions)
    leaning = scores[choose(replace(plain, literature=bundled_oer), 16).positions]
    assert leaning.mean() > scores[choose(plain, 16).positions].mean() + 0.5 * scores.std()
    assert leaning.min() < np.median(scores)


def test_a_hedge_is_marked_and_is_not_what_the_papers_name_least():
    literature = LiteratureScore.of(bundled_index(), "hydrogen evolution")
    candidates = Candidates(("Ga", "Cu", "Ni", "Pt", "Ag"), grid(5, 25), literature=literature)
    scores, picks = literature.scores(candidates.elements, candidates.fractions), choose(candidates, 12)
    hedges = [reason.is_hedge for reason in picks.reasons]
    assert any(hedges)
    assert hedges == (scores[picks.positions] < np.median(scores)).tolist()
    assert candidates.fractions[picks.positions, 0].max() < 1


def test_a_crowd_that_was_listed_for_another_purpose_draws_no_picks():
    elements, random = ("Li", "Ti", "P", "O", "Bi", "Te", "Se", "Pb"), np.random.default_rng(0)
    phosphates = np.pad(random.dirichlet([20, 40, 60, 240], 150), ((0, 0), (0, 4)))
    fractions = np.vstack([phosphates, random.dirichlet(np.full(8, 0.2), 150)])

    def picked_phosphates(phrase):
        candidates = Candidates(elements, fractions, literature=LiteratureScore.of(bundled_index(), phrase))
        return np.sum(choose(candidates, 8).positions < len(phosphates))

    assert picked_phosphates("lithium ion conductor") >= 2
    assert picked_phosphates("thermoelectric") == 0


def test_an_unknown_phrase_scores_zero_and_changes_no_pick(index):
    unknown, plain = LiteratureScore.of(index, "blorp"), candidates_at(wafer())
    assert not unknown.scores(plain.elements, plain.fractions).any()
    assert choose(replace(plain, literature=unknown), 8).positions.tolist() == choose(plain, 8).positions.tolist()


@pytest.mark.parametrize("fractions", [wafer(), grid(4, 4)], ids=["wafer", "past the shortlist"])
def test_the_order_of_rows_and_columns_changes_nothing_with_a_phrase(bundled_oer, fractions):
    rows = np.random.default_rng(0).permutation(len(fractions))
    given_order = replace(candidates_at(fractions), literature=bundled_oer)
    other_order = replace(reordered(given_order, rows, [2, 0, 3, 1]), literature=bundled_oer)
    picks, again = choose(given_order, 6).positions, choose(other_order, 6).positions
    assert rows[again].tolist() == picks.tolist()
    assert confidence(other_order, again).tolist() == confidence(given_order, picks).tolist()
