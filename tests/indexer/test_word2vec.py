import gzip
import os
import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from compsieve.indexer.encoders.word2vec import model as word2vec
from compsieve.indexer.encoders.word2vec import vector_files
from compsieve.indexer.encoders.word2vec.model import BUNDLED, WordVectors
from compsieve.store.errors import InputError, LimitError, NotFoundError


@pytest.fixture
def gensim():
    pytest.importorskip("gensim.test.utils")
    return sys.modules["gensim"]


def load(path):
    return word2vec.load(str(path), word2vec.identify(str(path)))


@pytest.fixture(scope="module")
def bundled():
    return load(BUNDLED)


def model_of(words, counts=None, **card):
    words = words.split()
    vectors = np.random.default_rng(0).normal(size=(len(words), 8)).astype(np.float32)
    return WordVectors(words, vectors, None if counts is None else np.array(counts), card)


def spelled(model, text):
    """The one word whose vector the text gets."""
    (row,) = np.flatnonzero((model.vectors == model.encode([text])).all(axis=1))
    return model.words[row]


def keyed(model):
    vectors = pytest.importorskip("gensim").models.KeyedVectors(model.vectors.shape[1])
    vectors.add_vectors(model.words, model.vectors)
    return vectors


CASED = model_of("conductivity CO in co Pt figure merit high entropy metals metal HER")
LOWERED = model_of("conductivity co in pt tio2 her")
MATNEXUS = model_of("conductivity pt ag co2 nacl Pt3Ni Pt Ni TiO2 Ti O")


@pytest.mark.parametrize(
    ("model", "text", "word"),
    [
        (CASED, "Pt", "Pt"),
        (CASED, "CO", "CO"),
        (CASED, "metals", "metals"),
        (CASED, "Conductivities", "conductivity"),
        (CASED, " the conductivity ", "conductivity"),
        (model_of("I V I-V"), "I-V", "I-V"),
        (LOWERED, "Pt", "pt"),
        (LOWERED, "Co", "co"),
        (LOWERED, "TiO2", "tio2"),
        (LOWERED, "HER", "her"),
        (MATNEXUS, "Pt", "pt"),
        (MATNEXUS, "Ag", "ag"),
        (MATNEXUS, "TiO2", "TiO2"),
        (MATNEXUS, "CO2", "co2"),
        (MATNEXUS, "NaCl", "nacl"),
        (model_of("pt pd ag Pt Pd"), "Pt", "pt"),  # its formulas were too rare to be kept
        (model_of("Mg mg Pt Pd TiO2"), "Mg", "Mg"),
        (model_of("Ti O TiO2 ti NaCl"), "Ti", "Ti"),
        (model_of("In Pt In2Pt in"), "Pt", "Pt"),
        (replace(MATNEXUS, card={"tokeniser": 1}), "Pt", "Pt"),
    ],
)
def test_lookup(model, text, word):
    assert model.knows(text)
    assert spelled(model, text) == word


@pytest.mark.parametrize(
    ("phrase", "words"),
    [
        ("conductivity at 300 K", "conductivity"),
        ("current at 0.8 V", "current"),
        ("conductivity (S/cm)", "conductivity centimeter"),
        ("In-plane conductivity", "plane conductivity"),
        ("I-V curve", "curve"),
        ("K storage", "K storage"),
        ("In thermal contact", "In thermal contact"),
        ("In-doped V oxide", "In dope V oxide"),
        ("CO₂ reduction", "CO2 reduction"),
        ("Néel temperature", "neel temperature"),
    ],
)
def test_a_unit_is_no_element_and_print_is_read_as_in_training(bundled, phrase, words):
    rows = [bundled.words.index(word) for word in words.split()]
    np.testing.assert_allclose(bundled.encode([phrase])[0], bundled.vectors[rows].mean(axis=0), atol=1e-6)


@pytest.mark.parametrize("phrase", ["figure of merit", "Figures-of-merit", "merit figure"])
def test_a_phrase_is_the_mean_of_its_words(phrase):
    np.testing.assert_allclose(CASED.encode([phrase])[0], CASED.encode(["figure", "merit"]).mean(axis=0), atol=1e-6)


@pytest.mark.parametrize(
    ("model", "text", "message"),
    [
        (CASED, "Co", "element Co"),
        (CASED, "In", "element In"),
        (CASED, "Co metal", "element Co"),
        (CASED, "Co-metal", "Co-metal"),
        (LOWERED, "In", "English word"),
        (MATNEXUS, "Ni", 'only as a piece of formulas, and MatNexus looks up "ni"'),
        (replace(LOWERED, card={"tokeniser": 1}), "Co", "element Co"),
        (CASED, "high conductivty", '"conductivty"; near matches: conductivity'),
        (CASED, "pt", "near matches: Pt"),
        (CASED, "of the", "no word"),
        (CASED, "", "no word"),
    ],
)
def test_the_unknown_is_named_and_never_replaced(model, text, message):
    assert not model.knows(text)
    with pytest.raises(InputError, match=message):
        model.encode(["conductivity", text])


def test_rare_elements():
    counts = [word2vec.RARE_BELOW, 9, 2, 1]
    assert list(model_of("Pt Tl Np rare", counts).rare_elements().items()) == [("Np", 2), ("Tl", 9)]
    assert model_of("pt tl np rare", counts).rare_elements() == {"Np": 2, "Tl": 9}
    assert model_of("Pt Tl").rare_elements() == {}


def test_saving_is_exact_and_repeatable(tmp_path):
    model = model_of("Pt δ-phase", [7, 3], documents=2)
    model.save(tmp_path / "a.npz")
    again = load(tmp_path / "a.npz")
    again.save(tmp_path / "b")
    assert (tmp_path / "a.npz").read_bytes() == (tmp_path / "b").read_bytes()
    assert (again.words, again.counts.tolist(), again.card) == (model.words, [7, 3], {"documents": 2})
    np.testing.assert_array_equal(again.vectors, model.vectors)
    assert word2vec.identify(str(tmp_path / "a.npz")) == word2vec.identify(str(tmp_path / "b"))


@pytest.mark.parametrize("name", ["vectors.txt", "vectors.bin.gz"])
@pytest.mark.parametrize("binary", [False, True])
def test_word2vec_formats_are_told_by_content(tmp_path, name, binary):
    keyed(CASED).save_word2vec_format(str(tmp_path / name), binary=binary)
    assert not vector_files.is_pickle(tmp_path / name)
    model = load(tmp_path / name)
    assert (model.words, model.counts) == (CASED.words, None)
    np.testing.assert_array_equal(model.vectors, CASED.vectors)


def test_gensim_models_and_their_side_files(tmp_path, gensim):
    trained = gensim.models.Word2Vec([["pt", "metal", "metal"]] * 3, vector_size=8, min_count=1, workers=1)
    path, side = tmp_path / "my[1].model", tmp_path / "my[1].model.wv.vectors.npy"
    trained.save(str(path), sep_limit=1)
    assert vector_files.is_pickle(path)
    assert side in word2vec.files(str(path))
    model = load(path)
    assert (model.words, model.counts.tolist()) == (["metal", "pt"], [6, 3])
    np.testing.assert_array_equal(model.encode(["Pt"])[0], trained.wv["pt"])

    before = word2vec.identify(str(path))
    np.save(side, np.load(side) * 2)
    assert word2vec.identify(str(path)) != before
    side.unlink()
    with pytest.raises(InputError, match=r"vectors\.npy"):
        load(path)


def test_without_gensim_only_word2vec_files_are_refused_and_it_is_named(tmp_path, monkeypatch):
    keyed(CASED).save(str(tmp_path / "v.kv"))
    keyed(CASED).save_word2vec_format(str(tmp_path / "v.txt"))
    for module in ("gensim", "gensim.models"):
        monkeypatch.setitem(sys.modules, module, None)
    assert load(tmp_path / "v.kv").words == CASED.words
    with pytest.raises(InputError, match=r"v\.txt needs gensim"):
        load(tmp_path / "v.txt")


def test_counts_that_gensim_made_up_are_not_counts(tmp_path, gensim):
    keyed(CASED).save_word2vec_format(str(tmp_path / "v.txt"))
    gensim.models.KeyedVectors.load_word2vec_format(str(tmp_path / "v.txt")).save(str(tmp_path / "v.kv"))
    assert load(tmp_path / "v.kv").rare_elements() == {}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("empty", b""),
        ("table.csv", b"Ag,Pd\n0.5,0.5\n"),
        ("noise.npz", bytes(range(256))),
        ("cut.npz", BUNDLED.read_bytes()[:1000]),
        ("cut.txt", b"3 2\nPt 0.1 0.2\n"),
        ("ragged.txt", b"2 2\nPt 0.1 0.2\nPd 0.1 0.2 0.3\n"),
        ("commas.txt", b"2 2\nPt 0,125 0,25\nPd 0,125 0,25\n"),
        ("none.txt", b"0 2\n"),
        ("plain.gz", b"1 1\nPt 1\n"),
        ("cut.gz", gzip.compress(b"1 1\nPt 1\n", mtime=0)[:14]),
        ("broken.gz", gzip.compress(b"", mtime=0)[:10] + b"\xff" * 40),
        ("other.pkl", pickle.dumps({"Pt": [1.0]})),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_garbage_is_refused_by_name(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=name):
        load(tmp_path / name)


def test_missing_and_oversized_files(tmp_path):
    with pytest.raises(NotFoundError):
        load(tmp_path / "absent")
    (tmp_path / "huge").write_text("99999999999 200\n")
    with pytest.raises(LimitError):
        load(tmp_path / "huge")


def test_nothing_in_a_file_is_run(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "sprung"),)

    np.savez(tmp_path / "objects.npz", header=np.array([Trap()], dtype=object))
    (tmp_path / "old").write_bytes(pickle.dumps(Trap(), protocol=0))
    (tmp_path / "new.gz").write_bytes(gzip.compress(pickle.dumps(Trap())))
    for name in ("objects.npz", "old", "new.gz"):
        with pytest.raises(InputError):
            load(tmp_path / name)
    model = keyed(CASED)
    model.callback = Trap()
    model.save(str(tmp_path / "model"))
    assert load(tmp_path / "model").words == CASED.words
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize("protocol", [2, 4, 5])
@pytest.mark.parametrize(("name", "sep_limit"), [("v.kv", 10**6), ("v.kv", 1), ("v.kv.gz", 1)])
def test_every_way_that_gensim_saves_vectors(tmp_path, protocol, name, sep_limit):
    model = keyed(replace(CASED, words=np.array(CASED.words)))
    model.vectors = np.asfortranarray(model.vectors)
    model.save(str(tmp_path / name), sep_limit=sep_limit, pickle_protocol=protocol)
    assert load(tmp_path / name).words == CASED.words
    np.testing.assert_array_equal(load(tmp_path / name).vectors, CASED.vectors)


@pytest.mark.parametrize("name", ["word2vec_old_sep", "word2vec_3.3", "model-from-gensim-3.8.0.w2v"])
def test_models_of_older_gensims_are_read_as_gensim_reads_them(name, gensim):
    path = gensim.test.utils.datapath(name)
    model, expected = load(path), gensim.models.Word2Vec.load(path).wv
    assert sorted(model.words) == sorted(expected.index_to_key)
    assert model.counts.tolist() == [expected.get_vecattr(word, "count") for word in model.words]
    np.testing.assert_array_equal(model.vectors, expected[model.words])


def test_a_repeated_word_keeps_its_first_vector(tmp_path, gensim):
    (tmp_path / "v.txt").write_text("3 1\nPt 1\nPt 2\nPd 3\n")
    model = load(tmp_path / "v.txt")
    assert (model.words, model.vectors.tolist(), model.counts) == (["Pt", "Pd"], [[1], [3]], None)


def test_the_bundled_model_is_small_and_knows_its_field(bundled):
    model = bundled
    assert BUNDLED.stat().st_size <= 8_000_000
    assert len(model.words) >= 14_900  # a word never seen beside a common one has no vector
    assert (np.diff(model.counts) <= 0).all()
    assert model.card["tokeniser"] == word2vec.identify(str(BUNDLED))["tokeniser"]
    symbols = ["Pt", "Ni", "Co", "Cu", "Ti", "Li", "Si"]
    names = model.encode(["platinum", "nickel", "cobalt", "copper", "titanium", "lithium", "silicon"])
    vectors = model.encode(symbols)
    nearest = (names @ vectors.T / np.linalg.norm(vectors, axis=1)).argmax(axis=1)
    assert [symbols[at] for at in nearest] == symbols
    assert {spelled(model, "Co"), spelled(model, "CO"), spelled(model, "In")} == {"Co", "CO", "In"}


def test_the_bundled_model_needs_no_heavy_import():
    code = (
        "import sys; from compsieve.indexer.encoders.word2vec import model as w; s = str(w.BUNDLED);"
        "w.load(s, w.identify(s)).encode(['Ag', 'conductivity', 'current density']);"
        "print(sorted({'gensim', 'simplemma', 'scipy', 'smart_open'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"
