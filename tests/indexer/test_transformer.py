import json
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from compsieve.indexer.encoders.transformer import batches, device
from compsieve.indexer.encoders.transformer import model as transformer
from compsieve.store.errors import InputError, ModelError

TEXTS = [
    "Ag is a chemical element.",
    "material composition: Ag=0.500, Pd=0.500",
    "material composition: Ag=0.550, Pd=0.450",
    "material composition: Ag=0.500, Pd=0.250, Pt=0.250",
    "material composition: Ag=0.500",
    "x",
]
END = "<|endoftext|>"
SIZES = {
    "vocab_size": 128,
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
}


def build(folder, architecture="qwen3", **config):
    """A tiny model with random weights. Like Qwen3-Embedding's, its tokenizer appends the token that also pads."""
    letters = Tokenizer(models.WordLevel({END: 0} | {chr(code): code for code in range(1, 128)}, END))
    letters.pre_tokenizer = pre_tokenizers.Split("", "isolated")
    letters.post_processor = processors.TemplateProcessing(single=f"$A {END}", special_tokens=[(END, 0)])
    transformers.PreTrainedTokenizerFast(tokenizer_object=letters, pad_token=END).save_pretrained(folder)
    defaults = {"num_key_value_heads": 2, "head_dim": 8, "max_position_embeddings": 512, "initializer_range": 0.2}
    config = transformers.AutoConfig.for_model(architecture, pad_token_id=0, **SIZES | defaults | config)
    torch.manual_seed(0)
    model = transformers.AutoModel.from_config(config)
    torch.nn.init.normal_(model.get_input_embeddings().weight)  # or the pad id's vector would be zero
    model.save_pretrained(folder)
    return folder


def write(path, content):
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(content))


def describe(folder, pooling, *head):
    """Give a model sentence-transformers' configuration."""
    kinds = ["Transformer", "Pooling", *head]
    paths = ["", *(f"{number}_{kind}" for number, kind in enumerate(kinds) if number)]
    modules = [{"path": p, "type": f"sentence_transformers.models.{k}"} for p, k in zip(paths, kinds, strict=True)]
    write(folder / "modules.json", modules)
    write(folder / "1_Pooling" / "config.json", pooling)


def load(source, **settings):
    return transformer.load(str(source), transformer.identify(str(source), **settings))


def token_vectors(source, texts, kind=transformers.AutoModel):
    """The reference: each text alone through transformers' own model."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(source)
    model = kind.from_pretrained(source, dtype=torch.float32, use_kernels=False)
    with torch.inference_mode():
        return [model(torch.tensor([tokenizer(text)["input_ids"]]))[0][0].numpy() for text in texts]


def means(source, texts=TEXTS):
    return [tokens.mean(0) for tokens in token_vectors(source, texts)]


def assert_same(found, expected):
    assert found.dtype == np.float32
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-5 * np.abs(expected).max())


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return build(tmp_path_factory.mktemp("qwen"))


@pytest.fixture
def qwen(original, tmp_path):
    return shutil.copytree(original, tmp_path / "qwen")


@pytest.mark.parametrize("name", ["google-bert/bert-base-uncased", "HuggingFaceTB/SmolLM2-135M-Instruct"])
def test_a_real_model_gives_the_float32_mean_of_each_text_alone(name):
    assert_same(load(name).encode(TEXTS[:3]), means(name, TEXTS[:3]))


@pytest.mark.parametrize(
    ("configuration", "pool"),
    [
        ({"pooling_mode_lasttoken": True, "pooling_mode_mean_tokens": False}, lambda tokens: tokens[-1]),
        ({"pooling_mode": "cls"}, lambda tokens: tokens[0]),
        ({"pooling_mode": "mean_sqrt_len_tokens"}, lambda tokens: tokens.sum(0) / len(tokens) ** 0.5),
        ({"pooling_mode": ["weightedmean"]}, lambda tokens: np.average(tokens, 0, np.arange(len(tokens)) + 1)),
        ({"pooling_mode_mean_tokens": True, "pooling_mode_max_tokens": True}, lambda t: np.r_[t.max(0), t.mean(0)]),
    ],
)
def test_pooling_is_the_configured_one_and_includes_an_end_token_that_also_pads(qwen, configuration, pool):
    describe(qwen, configuration)
    encoder, expected = load(qwen), [pool(tokens) for tokens in token_vectors(qwen, TEXTS)]
    assert encoder.tokenizer("x")["input_ids"] == [ord("x"), encoder.tokenizer.pad_token_id]
    assert_same(encoder.encode(TEXTS), expected)
    assert_same(np.concatenate([encoder.encode([text]) for text in TEXTS]), expected)


def test_dense_layers_lower_case_length_and_default_instruction_are_applied(qwen, caplog):
    describe(qwen, {"pooling_mode": "mean"}, "Normalize", "Dense")
    activation = "torch.nn.modules.activation.Tanh"
    write(qwen / "3_Dense" / "config.json", {"in_features": 32, "out_features": 5, "activation_function": activation})
    weight, bias = torch.randn(5, 32), torch.randn(5)
    save_file({"linear.weight": weight, "linear.bias": bias}, qwen / "3_Dense" / "model.safetensors")
    write(qwen / "sentence_bert_config.json", {"max_seq_length": 20, "do_lower_case": True})
    write(qwen / "config_sentence_transformers.json", {"prompts": {"query": "Q: "}, "default_prompt_name": "query"})
    pooled = np.array(means(qwen, [f"q: {text.lower()}"[:19] for text in TEXTS]))
    pooled /= np.linalg.norm(pooled, axis=1, keepdims=True)
    assert_same(load(qwen).encode(TEXTS), np.tanh(pooled @ weight.numpy().T + bias.numpy()))
    assert "5 texts reach the 20 tokens" in caplog.text


@pytest.mark.parametrize(
    ("architecture", "config", "shares"),
    [
        *((architecture, {}, True) for architecture in batches.TREE_ARCHITECTURES),
        ("llama", {"rope_parameters": {"rope_type": "yarn", "factor": 2.0}}, True),
        ("llama", {"rope_parameters": {"rope_type": "dynamic", "factor": 2.0}}, False),
        ("mistral", {"sliding_window": 8}, False),
        ("qwen3", {"is_causal": False}, False),
        ("gpt2", {}, False),
        ("bert", {}, False),
    ],
)
def test_prefixes_are_shared_only_where_that_is_exact(tmp_path, architecture, config, shares):
    folder = build(tmp_path, architecture, **config)
    texts = [*TEXTS, *(f"material composition: Ag=0.{number:03}, Pd=0.5" for number in range(0, 1000, 37)), "y" * 300]
    encoder, computed = load(folder), []
    encoder.model.get_input_embeddings().register_forward_pre_hook(lambda _, ids: computed.append(ids[0].numel()))
    assert_same(encoder.encode(texts), means(folder, texts))
    assert (sum(computed) < sum(len(text) + 1 for text in texts)) == shares


@given(st.sets(st.lists(st.integers(0, 2), min_size=1, max_size=30).map(tuple), max_size=60), st.integers(1, 600))
def test_in_a_tree_each_token_sees_exactly_its_own_prefix(texts, size):
    found = []
    for batch in batches.tree_batches(texts, size):
        width = batch.ids.shape[1]
        assert batch.ids.size <= size or len(batch.paths) == 1
        for text, path in batch.paths.items():
            found.append(text)
            assert tuple(batch.ids.flat[path]) == text and list(batch.positions.flat[path]) == list(range(len(text)))
            seen = batch.visible.reshape(-1, width)[path]
            assert (seen[:, path % width] == np.tri(len(text))).all() and seen.sum() == np.tri(len(text)).sum()
        prefixes = {(path[0] // width, text[: n + 1]) for text, path in batch.paths.items() for n in range(len(text))}
        assert len({node for path in batch.paths.values() for node in path}) == len(prefixes)
    assert sorted(found) == sorted(texts)


def test_an_encoder_decoder_model_runs_its_encoder(tmp_path):
    folder = build(tmp_path, "t5", d_kv=8, d_ff=48, num_decoder_layers=1)
    expected = [tokens.mean(0) for tokens in token_vectors(folder, TEXTS, transformers.T5EncoderModel)]
    assert_same(load(folder).encode(TEXTS), expected)


@pytest.mark.parametrize("architecture", ["qwen3", "bert"])
@pytest.mark.parametrize(
    "error", [torch.OutOfMemoryError("CUDA out of memory"), RuntimeError("MPS backend out of memory")]
)
def test_batches_halve_until_they_fit(tmp_path, architecture, error):
    encoder = load(build(tmp_path, architecture))
    texts = [f"material composition: Ag=0.{number:03}" for number in range(0, 1000, 9)]
    expected = encoder.encode(texts)

    def run_out(_, ids):
        if ids[0].numel() > 70:
            raise error

    encoder.model.get_input_embeddings().register_forward_pre_hook(run_out)
    assert_same(encoder.encode(texts), expected)
    assert 35 <= encoder.batch_tokens < 140
    with pytest.raises(ModelError, match="out of memory on a single text of 81 tokens"):
        encoder.encode(["y" * 80])


def test_gpu_batches_follow_free_memory(monkeypatch):
    sizes = []
    for free in (0, 2**31, 2**32, 2**40):
        monkeypatch.setattr(torch.cuda, "mem_get_info", lambda free=free: (free, 2**40))
        sizes.append(device.batch_tokens("cuda", 1024))
    assert sizes == [device.CPU_BATCH_TOKENS, 8192, 16384, device.GPU_BATCH_TOKENS]


def test_a_model_too_large_for_the_gpu_runs_on_the_cpu(original, monkeypatch, caplog):
    def move(model, target):
        if target == "cuda":
            raise torch.OutOfMemoryError("CUDA out of memory")

    model = load(original).model
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(type(model), "to", move)
    assert device.place(model) == "cpu" and "using the CPU" in caplog.text


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="this torch has no oneDNN")
def test_onednn_gives_the_same_vectors(original, monkeypatch):
    vectors = []
    for is_faster in (False, True):
        monkeypatch.setattr(device, "_onednn_is_faster", lambda is_faster=is_faster: is_faster)
        with mock.patch.object(torch.nn.functional, "linear", wraps=torch.nn.functional.linear) as linear:
            vectors.append(load(original).encode(TEXTS))
        assert any(call.args[0].is_mkldnn for call in linear.call_args_list) == is_faster
    np.testing.assert_allclose(*vectors, atol=1e-5)


def test_threads_and_the_callers_precision_settings_change_no_vector(original, request):
    encoder, seen = load(original), set()
    expected = encoder.encode(TEXTS)
    torch.backends.cuda.matmul.fp32_precision = "tf32"
    request.addfinalizer(lambda: setattr(torch.backends.cuda.matmul, "fp32_precision", "none"))
    encoder.model.register_forward_pre_hook(lambda *_: seen.add(torch.backends.cuda.matmul.fp32_precision))

    def encode(text):
        with torch.autocast("cpu"):
            return encoder.encode([text])[0]

    with ThreadPoolExecutor(4) as pool:
        assert_same(np.array(list(pool.map(encode, TEXTS * 3))), np.tile(expected, (3, 1)))
    assert seen == {"ieee"} and torch.backends.cuda.matmul.fp32_precision == "tf32"


def test_no_kernel_is_fetched_from_the_hub(original):
    assert load(original).model.use_kernels is False


def test_reduced_precision_is_another_model(original):
    difference = np.abs(load(original, precision="bfloat16").encode(TEXTS) - load(original).encode(TEXTS)).max()
    assert 1e-4 < difference < 0.2


def test_a_folder_is_identified_by_its_content_and_settings(original, qwen):
    first = transformer.identify(str(original))
    write(qwen / "checkpoint-500" / "config.json", {})
    (qwen / "README.md").write_text("notes")
    assert transformer.identify(str(qwen), pooling="mean", max_length=512) == first
    settings = [{"pooling": "cls"}, {"instruction": "Q: "}, {"max_length": 9}, {"precision": "float16"}]
    others = [transformer.identify(str(qwen), **setting) for setting in settings]
    watched = transformer.files(str(qwen))
    assert {"config.json", "model.safetensors", "tokenizer.json"} <= {path.name for path in watched}
    for path in watched:
        path.write_bytes(path.read_bytes() + b" ")
        others.append(transformer.identify(str(qwen)))
    assert len({json.dumps(identity) for identity in [first, *others]}) == 1 + len(others)
    with pytest.raises(ModelError, match="have changed"):
        transformer.load(str(qwen), first)


def test_overwriting_the_weights_does_not_reach_a_loaded_model(qwen):
    encoder = load(qwen)
    before = encoder.encode(TEXTS)
    with (qwen / "model.safetensors").open("r+b") as file:
        file.seek(-20_000, 2)
        file.write(bytes(20_000))
    assert np.array_equal(encoder.encode(TEXTS), before)


def test_a_masked_language_checkpoint_like_matscibert_loads_quietly(tmp_path, capfd):
    folder = build(tmp_path, "bert")
    expected = means(folder)
    weights = {f"bert.{key}": w for key, w in load_file(folder / "model.safetensors").items() if "pooler" not in key}
    torch.save(weights | {"cls.predictions.bias": torch.zeros(128)}, folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()
    capfd.readouterr()
    assert_same(load(folder).encode(TEXTS), expected)
    assert capfd.readouterr() == ("", "")


def edit_config(folder, **changes):
    write(folder / "config.json", json.loads((folder / "config.json").read_text()) | changes)


def lose_the_vocabulary(folder):
    (folder / "tokenizer.json").unlink()
    (folder / "tokenizer_config.json").unlink()


def need_own_code(folder):
    (folder / "own.py").write_text("raise SystemExit('the code ran')")
    edit_config(folder, model_type="own", auto_map={"AutoConfig": "own.Config", "AutoModel": "own.Model"})


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: edit_config(folder, attention_bias=True), "8 of its weights are missing"),
        (lambda folder: edit_config(folder, intermediate_size=64), "wrong shape, such as layers.0.mlp"),
        (lambda folder: (folder / "model.safetensors").unlink(), "cannot be loaded"),
        (lambda folder: (folder / "model.safetensors").write_bytes(b"cut off"), "cannot be loaded"),
        (lambda folder: (folder / "config.json").unlink(), "no config.json"),
        (lambda folder: (folder / "config.json").write_text("{"), "config.json cannot be read"),
        (lambda folder: describe(folder, {}, "LayerNorm"), "modules Transformer, Pooling, LayerNorm"),
        (lambda folder: describe(folder, {}, "Dense"), "cannot be loaded"),
        (lambda folder: write(folder / "modules.json", [{"path": "../other"}]), "outside the model's folder"),
        (lambda folder: write(folder / "adapter_config.json", {}), "adapter"),
        (lambda folder: write(folder / "config_sentence_transformers.json", {"truncate_dim": 8}), "truncate_dim"),
        (lose_the_vocabulary, "tokenizer"),
        (need_own_code, "custom code"),
    ],
)
def test_a_model_that_cannot_run_as_described_is_refused(qwen, damage, message):
    damage(qwen)
    with pytest.raises(ModelError, match=message):
        load(qwen)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"pooling": "median"}, "choose from cls"),
        ({"precision": "int8"}, "choose from float32"),
        ({"max_length": 513}, "outside 3 to 512"),
        ({"max_length": 0}, "outside 3 to 512"),
        ({"revision": "main"}, "only a hub model"),
    ],
)
def test_bad_settings_are_refused(original, settings, message):
    with pytest.raises(InputError, match=message):
        transformer.identify(str(original), **settings)


def test_a_missing_extra_names_its_install_command(original, monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(InputError, match=r"pip install .*\[transformers\]"):
        load(original)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
@pytest.mark.parametrize("architecture", ["qwen3", "bert"])
def test_a_gpu_that_really_runs_out_of_memory_gives_the_vectors_of_the_cpu(tmp_path, architecture, request):
    folder = build(tmp_path, architecture, intermediate_size=16_384)
    texts = [f"{number:04} material composition: Ag=0.500" for number in range(1500)]
    encoder = load(folder)
    first = encoder.batch_tokens
    torch.cuda.empty_cache()
    request.addfinalizer(lambda: torch.cuda.set_per_process_memory_fraction(1.0))
    torch.cuda.set_per_process_memory_fraction((torch.cuda.memory_reserved() + 2**29) / torch.cuda.mem_get_info()[1])
    assert_same(encoder.encode(texts)[::100], means(folder, texts[::100]))
    assert encoder.device == "cuda" and encoder.batch_tokens < first / 4
