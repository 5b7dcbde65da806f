import subprocess
import sys
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_up_papers import index_of, papers

from compsieve.indexer.literature.mentions.abbreviations import definitions
from compsieve.indexer.literature.mentions.build import LONGEST_ABSTRACT
from compsieve.indexer.literature.mentions.index import BUNDLED, bundled_index
from compsieve.indexer.literature.mentions.materials import composition_of, materials_in
from compsieve.indexer.literature.mentions.phrases import Degree, words_of
from compsieve.indexer.literature.mentions.topics import find_topic
from compsieve.indexer.literature.records import Record
from compsieve.indexer.literature.text import tokens
from compsieve.store.errors import InputError


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    return index_of(papers(), tmp_path_factory.mktemp("index") / "mentions.npz")


def on_topic(index, phrase):
    return np.flatnonzero(find_topic(index, phrase).on_topic).tolist()


@pytest.mark.parametrize(
    ("formula", "amounts"),
    [
        ("Co3O4", {"Co": 3, "O": 4}),
        ("Ni(OH)2", {"Ni": 1, "O": 2, "H": 2}),
        ("La1-xSrxMnO3", {"La": 0.8, "Sr": 0.2, "Mn": 1, "O": 3}),
        ("YBa2Cu3O7-δ", {"Y": 1, "Ba": 2, "Cu": 3, "O": 7}),
        ("IrOx", {"Ir": 1, "O": 1}),
        ("Ti3C2Tx", {"Ti": 3, "C": 2}),
        ("Ni-Fe-Co-O", {"Ni": 1, "Fe": 1, "Co": 1, "O": 1}),
        ("C3N4", {"C": 3, "N": 4}),
        *[(word, {}) for word in ("CO2", "H2O", "KOH", "H2SO4", "C-H", "Pt", "XRD", "oxide")],
    ],
)
def test_formulas_of_materials_have_a_composition_and_molecules_have_none(formula, amounts):
    assert composition_of(formula) == pytest.approx({e: n / sum(amounts.values()) for e, n in amounts.items()})


def test_an_element_is_named_by_symbol_name_or_compound_and_not_by_a_reactant():
    sentence = "In this work platinum on cobalt oxide and TiO2 splits H2O into oxygen at 300 K"
    elements, formulas = materials_in(sentence, [term for _, term in tokens.spelled_terms(sentence)])
    assert (elements, formulas) == (["Pt", "Co", "O", "Ti", "O"], ["TiO2"])


@pytest.mark.parametrize(
    ("sentence", "elements", "formulas"),
    [
        ("the I2-II-IV-VI4 type of Cu2ZnSnS4", "Cu Zn Sn S", "Cu2ZnSnS4"),
        ("III-V, II-VI, IV-VI, I-III-VI2, V2-VI3, V2VI3, AIBIIICVI2 and group V solids", "", ""),
        ("III-N and Cu-III-VI2 films", "N Cu", ""),
        ("layers of VI3 and CsVI3", "V I Cs", "VI3 CsVI3"),
        ("dimers such as V-V and films of CuI", "V Cu I", "CuI"),
        ("from RuVI, FeIVO, Cu(I) and niobium(V)", "Ru Fe O Cu Nb", ""),
        ("with AuNCs, AgNW, CoSAs and Co3O4NCs in OSCs", "Au Ag Co O", "Co3O4"),
        ("the anion MoO42- and Mo7O24-based salts", "Mo O", "MoO4 Mo7O24"),
        ("FP32, SYK4, SC2, BH76, K88H, PyPI, PHz, HOAc and US2.46/kg", "", ""),
        ("BC3, WS2, YH10, US2, MnOy and NixPy", "B C W S Y H U Mn O Ni P", "BC3 WS2 YH10 US2 MnOy NixPy"),
        ("bridges of Co-O-Fe-O and Ni-O bonds in Ni-Fe", "Co O Fe Ni", "Ni-Fe"),
        ("the S-N curve of V-W alloys", "S N V W", "V-W"),
    ],
)
def test_notations_that_only_spell_symbols_name_no_formula(sentence, elements, formulas):
    found = materials_in(sentence, [term for _, term in tokens.spelled_terms(sentence)])
    assert (set(found[0]), found[1]) == (set(elements.split()), formulas.split())


def test_a_text_too_long_for_an_abstract_counts_by_its_title_and_is_reported(tmp_path, caplog):
    longest = "On ZnO films.".ljust(LONGEST_ABSTRACT, ".")
    records = [Record("On TiN", f"Cs3Bi2I9. {longest}", "10.1000/digest"), Record("On gold", longest)]
    index = index_of(records, tmp_path / "index")
    assert {name: index.formulas.of(name)[0].tolist() for name in index.formulas.names} == {"TiN": [0], "ZnO": [1]}
    assert index.records([0, 1]) == [Record("On TiN", "", "10.1000/digest"), records[1]]
    assert "leaves out 1 text of over 8,000 characters" in caplog.text and "10.1000/digest, has 8,010" in caplog.text


def test_overlong_texts_without_titles_give_an_index_with_no_topic(tmp_path):
    index = index_of([Record("", "On ZnO magnets. " * LONGEST_ABSTRACT)], tmp_path / "index")
    assert on_topic(index, "magnet") == []


def test_the_bundled_index_has_no_digest_and_no_group_notation():
    index = bundled_index()
    assert index.formulas.row("VI4") is None and index.formulas.row("VI3") is not None
    assert index.ids.index("10.1038/s41467-023-44587-z") not in index.formulas.of("Cs3Bi2I9")[0]


@pytest.mark.parametrize(
    ("sentence", "found"),
    [
        ("the slow oxygen evolution reaction (OER) is", [("OER", ("oxygen", "evolution", "reaction"))]),
        ("new high-entropy alloys (HEAs)", [("HEA", ("high", "entropy", "alloy"))]),
        ("a large tunnel magnetoresistance (TMR)", [("TMR", ("tunnel", "magnetoresistance"))]),
        ("as shown before (XRD)", []),
    ],
)
def test_a_definition_gives_an_abbreviation_its_long_form(sentence, found):
    assert list(definitions(sentence)) == found


def test_the_index_tells_which_papers_mention_what(index):
    assert index.elements.of("Ru")[0].tolist() == list(range(20, 30))
    assert index.formulas.of("Ni-Fe")[0].tolist() == list(range(20))
    assert index.words.of("theory")[0].tolist() == list(range(200, 205))
    assert not len(index.elements.of("K")[0])
    assert index.records([204, 3]) == [papers()[204], papers()[3]]


def test_papers_past_one_part_keep_their_places_and_the_same_papers_give_the_same_bytes(tmp_path):
    records = [Record(f"Paper {n}", "On gold." if n % 299 else "On zinc.", str(n)) for n in range(600)]
    first, second = (index_of(records, tmp_path / name) for name in ("first", "second"))
    assert first.elements.of("Zn")[0].tolist() == [0, 299, 598]
    assert first.records([598]) == [records[598]]
    assert first.path.read_bytes() == second.path.read_bytes()


def test_no_papers_are_refused(tmp_path):
    with pytest.raises(InputError, match="no paper"):
        index_of([], tmp_path / "empty")


@pytest.mark.parametrize("phrase", ["oxygen evolution", "OER", "oer", "the best Oxygen_Evolution materials"])
def test_a_topic_has_the_papers_with_its_words_or_its_abbreviation(index, phrase):
    assert on_topic(index, phrase) == list(range(30))


def test_the_order_of_two_words_does_not_matter(index):
    assert on_topic(index, "oxygen reduction") == list(range(30, 60))


def test_high_and_low_find_different_papers(index):
    assert on_topic(index, "high thermal conductivity") == list(range(60, 80))
    assert on_topic(index, "ultralow thermal conductivity") == list(range(80, 100))


def test_unknown_words_are_named_and_lower_the_confidence(index):
    known, partly, unknown = (find_topic(index, phrase) for phrase in ("magnets", "blorpy magnets", "blorpy"))
    assert known.confidence > 0.5 > partly.confidence > unknown.confidence == 0
    assert partly.unknown_words == unknown.unknown_words == ("blorpy",)
    assert not unknown.weights.any()


@given(
    st.text(max_size=30) | st.lists(st.sampled_from(["high", "low", "OER", "of", "light", "x_", "Pt"])).map(" ".join)
)
def test_any_phrase_gives_weights_from_0_to_1(index, phrase):
    topic = find_topic(index, phrase)
    assert 0 <= topic.weights.min() <= topic.weights.max() <= 1
    assert 0 <= topic.confidence < 1


@pytest.mark.parametrize(
    ("phrase", "terms"),
    [
        ("ORR", ["oxygen", "reduction", "reaction"]),
        ("her", ["hydrogen", "evolution", "reaction"]),
        ("the best thermoelectrics at 300 K", ["thermoelectric"]),
        ("CO₂ reduction to CO", ["CO2", "reduction", "CO"]),
        ("the of", []),
        ("high-Tc superconductor", ["superconductor"]),
        ("High T_c superconductor", ["superconductor"]),
        ("low-K dielectric", ["dielectric"]),
        ("high B content", ["B", "content"]),
        ("high-Ni cathode", ["Ni", "cathode"]),
        ("Tc alloy", ["Tc", "alloy"]),
    ],
)
def test_a_phrase_becomes_the_bundled_terms(phrase, terms):
    assert [word.term for word in words_of(bundled_index(), phrase)] == terms


def test_relatives_share_a_stem_and_a_use():
    hard, lithium, formate = words_of(bundled_index(), "hard lithium low formate")
    assert "hardness" in hard.relatives and lithium.relatives == ("Li",)
    assert "formic" in formate.relatives and "formation" not in formate.relatives
    assert (hard.degree, formate.degree) == (None, Degree.LOW)


def test_the_bundled_index_has_identifiers_and_no_text():
    [record] = bundled_index().records([0])
    assert record.id.startswith("arXiv:") and record.year and not record.title
    with zipfile.ZipFile(BUNDLED) as archive:
        assert not [name for name in archive.namelist() if name.startswith("texts")]


def test_a_search_imports_nothing_slow():
    code = (
        "import sys; from compsieve.indexer.literature.mentions import index, topics;"
        "topics.find_topic(index.bundled_index(), 'Superconductors');"
        "assert not {'simplemma', 'scipy', 'pandas', 'lancedb', 'duckdb'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
