import subprocess
import sys

import numpy as np
import pytest

FEW = ["--max-words", 400]


def test_the_choice_is_the_fronts_best_and_its_figures_are_the_models(run, workspace):
    found = run("descriptors", "current density", "--format", "json").json
    best = found["front"][0]
    assert found["metric"] == "current density" and found["descriptors"] == best["pair"]
    assert best["score"] == max(one["score"] for one in found["front"])
    vectors = workspace.catalogue.resolve("w2v").word_vectors().encode(["current density", *best["pair"]])
    metric, near, far = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    assert np.allclose(
        [best["high"], best["low"], best["cosine"]], [near @ metric, far @ metric, near @ far], atol=1e-6
    )


def test_neither_the_metric_nor_the_anchor_nor_an_avoided_word_is_offered(workspace):
    first = workspace.descriptors("Current densities", max_words=400)
    assert not {"current", "density", "performance"} & set(first.words)
    assert first.pair[0] not in workspace.descriptors("Current densities", max_words=400, avoid=first.pair[0]).words


def test_a_table_shows_the_runners_up_and_csv_the_whole_front(run, workspace):
    front = workspace.descriptors("resistance", max_words=400).to_frame()
    printed = run("descriptors", "resistance", *FEW).out
    assert front["near"][1] in printed and f"Chose {front['near'][0]} and {front['far'][0]}" in printed
    assert len(run("descriptors", "resistance", *FEW, "--format", "csv").out.splitlines()) == len(front) + 1


def test_a_transformer_encodes_the_bundled_vocabulary_once(workspace, toy):
    first, again = (workspace.descriptors("hardness", model="toy", max_words=200) for _ in range(2))
    assert first.words == workspace.descriptors("hardness", max_words=200).words
    assert (first.encoded, again.encoded) == (len(first.words) + 2, 0)
    assert again.to_json()["front"] == first.to_json()["front"]
    assert f"{first.pair[0]} material property" in {text for batch in toy.batches for text in batch}


def test_a_users_vocabulary_replaces_the_models(run, tmp_path):
    words = tmp_path / "words.txt"
    words.write_text("conductivity\n\nband gap\n")
    found = run("descriptors", "resistance", "--vocabulary", words, "--format", "json").json
    assert sorted(found["descriptors"]) == ["band gap", "conductivity"]
    assert run("descriptors", "resistance", "--vocabulary", words, "-o", words).status == 2
    assert words.read_text() == "conductivity\n\nband gap\n"


def test_the_command_imports_nothing_slow():
    code = "import sys; from compsieve.api.cli import cli; cli(standalone_mode=False); print(*sys.modules)"
    printed = subprocess.check_output([sys.executable, "-c", code, "descriptors", "current density"], text=True)
    assert not {"duckdb", "lancedb", "simplemma", "matplotlib"} & set(printed.splitlines()[-1].split())


def test_screen_for_a_metric_uses_its_descriptors(workspace):
    assert workspace.screen("Ag-Pd-Pt", for_metric="resistance").concepts == workspace.descriptors("resistance").pair


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["resistanse"], "resistance"),
        ([" "], "word or phrase"),
        (["resistance", "--min-count", 10**9], "lower --min-count"),
        (["resistance", "--max-words", 1], "at least 2"),
        (["resistance", "--max-words", 10**6], "at most 100,000"),
        (["resistance", "--vocabulary", "absent.txt"], "absent.txt"),
    ],
)
def test_bad_input_is_named(run, arguments, message):
    ran = run("descriptors", *arguments)
    assert ran.status == 2 and message in ran.err
