import numpy as np
import pytest

from compsieve.api import Workspace
from compsieve.store.cache import neighbours, rows, snapshot
from compsieve.store.cache.model_record import ModelRecord
from compsieve.store.cache.snapshot import Snapshot
from compsieve.store.cache.vectors import VectorCache
from compsieve.store.errors import InputError, StoreError

ONE, TWO = (ModelRecord(name, "transformer", "", {"name": name}) for name in ("one", "two"))


def fill(cache, record, count, kind="prompt", start=0, dimensions=16):
    texts = [f"text {number}" for number in range(start, start + count)]
    vectors = np.random.default_rng(start).normal(size=(count, dimensions)).astype(np.float32)
    cache.put(record, kind, texts, vectors)
    return texts, vectors


def test_the_first_vector_stays_and_each_text_finds_its_own():
    cache = VectorCache()
    texts, first = fill(cache, ONE, 50)
    later, second = fill(cache, ONE, 50, start=25)
    found = cache.get(ONE.fingerprint, "prompt", ["absent", *later[::-1], *texts])
    assert np.array_equal([found[text] for text in texts + later[25:]], np.concatenate([first, second[25:]]))
    assert cache.missing(ONE.fingerprint, ["text 3", "absent", "text 3"]) == ["absent"]


def test_texts_whose_keys_collide_never_share_a_vector(monkeypatch):
    for module in (rows, snapshot):
        monkeypatch.setattr(module, "text_keys", lambda texts: np.zeros(len(texts), np.int64))
    cache = VectorCache()
    for start in range(2):
        fill(cache, ONE, 1, start=start)
    assert list(cache.get(ONE.fingerprint, "prompt", ["text 0"])) == ["text 0"]
    with pytest.raises(StoreError, match="checksum"):
        cache.get(ONE.fingerprint, "prompt", ["text 1"])


def test_bad_input_is_not_blamed_on_the_cache():
    cache = VectorCache()
    fill(cache, ONE, 1)
    with pytest.raises(InputError, match="Unicode"):
        cache.get(ONE.fingerprint, "prompt", ["\ud800"])
    with pytest.raises(InputError, match="unknown user"):
        VectorCache("~no-such-user/cache")


def test_small_writes_stay_small_without_compacting():
    cache = VectorCache()
    for number in range(60):
        fill(cache, ONE, 1, start=number, dimensions=768)
    assert cache.folder.size("vectors") < 1.2 * 60 * 768 * 4


def test_a_slow_reader_outlives_the_files_that_it_began_with(monkeypatch):
    monkeypatch.setattr("compsieve.store.cache.table.BLOCK", 8)
    cache = VectorCache()
    texts = [text for start in range(0, 18, 3) for text in fill(cache, ONE, 3, start=start)[0]]
    table, take = cache.table(ONE.fingerprint), Snapshot.take

    def overtaken(*arguments):
        monkeypatch.setattr(Snapshot, "take", take)
        VectorCache().table(ONE.fingerprint).compact()
        return take(*arguments)

    monkeypatch.setattr(Snapshot, "take", overtaken)
    blocks = table.rows(table.keys())
    assert sorted(text for block in blocks for text in block["text"].to_pylist()) == sorted(texts)


def test_a_table_that_was_removed_and_made_again_is_not_mistaken_for_the_old():
    reader, writer = VectorCache(), VectorCache()
    fill(writer, ONE, 2)
    assert len(reader.get(ONE.fingerprint, "prompt", ["text 0"])) == 1
    writer.table(ONE.fingerprint).drop()
    fill(writer, ONE, 2, start=2)
    assert list(reader.get(ONE.fingerprint, "prompt", ["text 0", "text 2"])) == ["text 2"]


@pytest.mark.parametrize("indexed_from", [10**6, 1000])
def test_nearest_agrees_with_numpy_also_after_later_writes(indexed_from, monkeypatch):
    monkeypatch.setattr(neighbours, "INDEXED_FROM", indexed_from)
    cache = VectorCache()
    texts, vectors = fill(cache, ONE, 5000, dimensions=64)
    cosines = vectors @ vectors[7] / np.linalg.norm(vectors, axis=1) / np.linalg.norm(vectors[7])
    found = cache.nearest(ONE.fingerprint, vectors[7], 10)
    assert found["text"].to_pylist() == [texts[row] for row in np.argsort(-cosines)[:10]]
    np.testing.assert_allclose(found["similarity"], np.sort(cosines)[:-11:-1], atol=1e-6)
    assert cache.table(ONE.fingerprint).read(neighbours.is_indexed, None) == (indexed_from == 1000)
    words, _ = fill(cache, ONE, 3, "word", start=5000, dimensions=64)
    for _ in range(2):
        assert sorted(cache.nearest(ONE.fingerprint, vectors[7], 10, "word")["text"].to_pylist()) == words
        cache.table(ONE.fingerprint).compact()
    cache.get(ONE.fingerprint, "concept", [texts[7]])  # relabels an indexed row, which moves it to another file
    assert cache.nearest(ONE.fingerprint, vectors[7], 10, "concept")["text"].to_pylist() == [texts[7]]
    with pytest.raises(InputError, match="kind"):
        cache.nearest(ONE.fingerprint, vectors[7], 10, "' OR true --")


@pytest.mark.parametrize(
    ("query", "answer", "vectors_read"),
    [
        ("SELECT count(*) FROM vectors", 123, 0),
        ("SELECT count(text) FROM vectors WHERE kind = 'element'", 3, 0),
        ("SELECT count(vector) FROM vectors WHERE kind = 'element'", 3, 3),
        ("SELECT count(vector) FROM vectors WHERE model = 'two'", 20, 20),
        (f"SELECT count(vector) FROM vectors WHERE fingerprint = '{TWO.fingerprint}' AND text = 'text 1'", 1, 1),
        ("SELECT count(vector) FROM vectors WHERE model = 'absent'", 0, 0),
        ("SELECT count(*) FROM vectors WHERE len(vector) = 16", 123, 123),
    ],
)
def test_sql_reads_only_the_vectors_that_it_needs(query, answer, vectors_read, monkeypatch):
    cache, read, take = VectorCache(), [], Snapshot.take
    fill(cache, ONE, 100)
    fill(cache, ONE, 3, "element", start=100)
    fill(cache, TWO, 20)
    with Workspace().connect() as connection:
        monkeypatch.setattr(Snapshot, "take", lambda now, at, names: read.extend(at) or take(now, at, names))
        assert connection.sql(query).fetchall() == [(answer,)]
    assert len(read) == vectors_read
