"""A loaded transformer, and how texts pass through it."""

import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any

import numpy as np

from compsieve.indexer.encoders.base import Identity
from compsieve.store.errors import CompsieveError, InputError, ModelError, require
from compsieve.store.model.composition import Vectors

from . import device
from .batches import Batch, Tokens, by_length, longest_for_tree, plain_batches, tree_batches
from .pooling import Recipe, load_pooling

# One lock for all models: the settings changed under it belong to the process, and one pass fills the device anyway.
_LOCK = threading.Lock()


class Network:
    def __init__(self, name: str, recipe: Recipe, identity: Identity) -> None:
        require("torch", "transformers")
        require("transformers", "transformers")
        self.name = name
        self.identity = identity
        self.lower_case = recipe.lower_case
        with _using_transformers(f'model "{name}" cannot be loaded'):
            self.tokenizer = _read_tokenizer(recipe)
            self.model = _read_model(recipe, identity)
            self.device = device.place(self.model)
            self.pool = load_pooling(recipe, identity["pooling"], self.device)
            self.batch_tokens = device.batch_tokens(self.device, self.model.config.get_text_config().hidden_size)
        self.texts_at_once = 0 if self.device == "cpu" else device.GPU_TEXTS
        self.longest_for_tree = longest_for_tree(self.model.config)

    def encode(self, texts: Sequence[str]) -> Vectors:
        if not texts:
            return np.empty((0, 0), np.float32)
        with _using_transformers(f'model "{self.name}" failed'), device.full_precision(self.device):
            tokens = self._tokenize(texts)
            vectors: dict[Tokens, Vectors] = {}
            waiting = list(dict.fromkeys(tokens))
            while waiting:
                vectors |= self._run_while_memory_lasts(waiting)
                waiting = [text for text in waiting if text not in vectors]
        return np.stack([vectors[text] for text in tokens])

    def _tokenize(self, texts: Sequence[str]) -> list[Tokens]:
        """The token ids of each text after the instruction, cut to the maximum length."""
        instructed = [self.identity["instruction"] + text for text in texts]
        if self.lower_case:
            instructed = [text.lower() for text in instructed]
        limit = self.identity["max_length"]
        tokens = self.tokenizer(
            instructed,
            truncation=limit is not None,
            max_length=limit,
            return_attention_mask=False,
            return_token_type_ids=False,
        )["input_ids"]
        for text, ids in zip(texts, tokens, strict=True):
            if not ids:
                raise InputError(f'model "{self.name}" finds no token in the text "{text}"')
        cut = sum(len(ids) == limit for ids in tokens)
        if cut:
            message = "%d texts reach the %d tokens that %s reads; whatever follows is ignored"
            logging.getLogger("compsieve").warning(message, cut, limit, self.name)
        return [tuple(ids) for ids in tokens]

    def _run_while_memory_lasts(self, texts: list[Tokens]) -> dict[Tokens, Vectors]:
        """The texts' vectors, up to the first batch that does not fit. Batches are half as large from then on."""
        short = [text for text in texts if len(text) <= self.longest_for_tree]
        long = [text for text in texts if len(text) > self.longest_for_tree]
        vectors: dict[Tokens, Vectors] = {}
        for batch in chain(tree_batches(short, self.batch_tokens), plain_batches(long, self.batch_tokens)):
            try:
                vectors |= self._run(batch)
            except (RuntimeError, MemoryError) as error:
                if not device.is_out_of_memory(error):
                    raise
                self._halve_batches(batch)
                break
        return vectors

    def _halve_batches(self, too_large: Batch) -> None:
        if len(too_large.paths) == 1:
            raise ModelError(
                f'model "{self.name}" ran out of memory on a single text of {too_large.ids.size} tokens: '
                f"free some {self.device.upper()} memory, or use a smaller model"
            ) from None
        self.batch_tokens = max(1, min(self.batch_tokens, too_large.ids.size) // 2)

    def _run(self, batch: Batch) -> dict[Tokens, Vectors]:
        """Pass one batch through the network, and pool each text's tokens."""
        import torch

        def to_device(array: Any) -> Any:
            return torch.from_numpy(array).to(self.device)

        ids = to_device(batch.ids)
        if batch.visible is None:
            # Given outright, or a model might take it from the pad id, which is also Qwen3's end token.
            layout = {"attention_mask": torch.ones_like(ids)}
        else:
            mask = torch.where(to_device(batch.visible)[:, None], 0.0, -torch.inf).to(self.model.dtype)
            layout = {"attention_mask": mask, "position_ids": to_device(batch.positions)}
        hidden = self.model(input_ids=ids, **layout).last_hidden_state.flatten(0, 1)
        vectors: dict[Tokens, Vectors] = {}
        for same_length in by_length(batch.paths):
            paths = np.stack([batch.paths[text] for text in same_length])
            pooled = self.pool(hidden[to_device(paths)])
            vectors.update(zip(same_length, pooled.cpu().numpy(), strict=True))
        return vectors


_LOCAL = {"local_files_only": True, "trust_remote_code": False}


def _read_tokenizer(recipe: Recipe) -> Any:
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(recipe.network, **_LOCAL)
    # Without its files a tokenizer still loads, and reads every word as the same unknown token.
    if len(tokenizer) <= len(tokenizer.all_special_tokens) + 1:
        raise ValueError("its tokenizer's files are missing")
    if any(tokenizer("a").get("token_type_ids", [])):
        raise ValueError("its tokenizer splits a text into segments, which compsieve does not pass on")
    return tokenizer


def _read_model(recipe: Recipe, identity: Identity) -> Any:
    from transformers import AutoConfig, AutoModel, AutoModelForTextEncoding

    config = AutoConfig.from_pretrained(recipe.network, **_LOCAL)
    config.use_cache = False
    encoder_only = config.is_encoder_decoder or "Encoder" in "".join(config.architectures or [])
    loader = AutoModelForTextEncoding if encoder_only else AutoModel
    model, report = loader.from_pretrained(
        recipe.network,
        config=config,
        dtype=identity["precision"],
        use_kernels=False,  # or a GPU would fetch code from the hub, and with it vectors that no fingerprint pins
        output_loading_info=True,
        ignore_mismatched_sizes=True,  # so that they are named below
        **_LOCAL,
    )
    _check_weights(report)
    if "files" in identity:
        # Weights stay mapped to their file, and would change under a running server when the user overwrites it.
        for weight in model.state_dict(keep_vars=True).values():
            weight.data = weight.data.clone()
    return model.eval()


def _check_weights(report: dict[str, Any]) -> None:
    """Refuse a model whose loading report lists weights that transformers filled with random numbers."""
    wrong_shape = [name for name, *_ in report["mismatched_keys"]]
    # BERT's pooler serves classification only, and masked-language checkpoints such as MatSciBERT leave it out.
    absent = {name for name in [*report["missing_keys"], *wrong_shape] if not name.startswith("pooler.")}
    if absent:
        raise ValueError(f"{len(absent)} of its weights are missing or of the wrong shape, such as {min(absent)}")


@contextmanager
def _using_transformers(failure: str) -> Iterator[None]:
    """Take the lock, silence the bars and reports of transformers, and turn its errors into messages."""
    from transformers import logging as hf_logging

    with _LOCK:
        verbosity = hf_logging.get_verbosity()
        hf_logging.set_verbosity(logging.CRITICAL)
        hook = hf_logging.set_tqdm_hook(lambda bar, args, options: bar(*args, **options | {"disable": True}))
        try:
            yield
        except CompsieveError:
            raise
        except Exception as error:
            cause = str(error).strip().partition("\n")[0] or type(error).__name__
            raise ModelError(f"{failure}: {cause}") from error
        finally:
            hf_logging.set_verbosity(verbosity)
            hf_logging.set_tqdm_hook(hook)
