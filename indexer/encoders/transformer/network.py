"""A loaded transformer, and how texts pass through it."""

import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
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
        self.name, self.identity, self.lower_case = name, identity, recipe.lower_case
        with _turn(f'model "{name}" cannot be loaded'):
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
        with _turn(f'model "{self.name}" failed'), device.full_precision(self.device):
            tokens = self._tokenize(texts)
            vectors: dict[Tokens, Vectors] = {}
            while waiting := [text for text in dict.fromkeys(tokens) if text not in vectors]:
                vectors |= self._run_while_memory_lasts(waiting)
        return np.stack([vectors[text] for text in tokens])

    def _tokenize(self, texts: Sequence[str]) -> list[Tokens]:
        full = [self.identity["instruction"] + text for text in texts]
        limit = self.identity["max_length"]
        tokens = self.tokenizer(
            [text.lower() for text in full] if self.lower_case else full,
            truncation=limit is not None,
            max_length=limit,
            return_attention_mask=False,
            return_token_type_ids=False,
        )["input_ids"]
        for text, ids in zip(texts, tokens, strict=True):
            if not ids:
                raise InputError(f'model "{self.name}" finds no token in the text "{text}"')
        if cut := sum(len(ids) == limit for ids in tokens):
            message = "%d texts reach the %d tokens that %s reads; whatever follows is ignored"
            logging.getLogger("compsieve").warning(message, cut, limit, self.name)
        return [tuple(ids) for ids in tokens]

    def _run_while_memory_lasts(self, texts: list[Tokens]) -> dict[Tokens, Vectors]:
        """Stop at the first batch that does not fit, and halve the batches from then on."""
        short = [text for text in texts if len(text) <= self.longest_for_tree]
        long = [text for text in texts if len(text) > self.longest_for_tree]
        vectors: dict[Tokens, Vectors] = {}
        for batches in (tree_batches(short, self.batch_tokens), plain_batches(long, self.batch_tokens)):
            for batch in batches:
                try:
                    vectors |= self._run(batch)
                except (RuntimeError, MemoryError) as error:
                    if not device.is_out_of_memory(error):
                        raise
                    if len(batch.paths) == 1:
                        raise ModelError(
                            f'model "{self.name}" ran out of memory on a single text of {batch.ids.size} tokens: '
                            f"free some {self.device.upper()} memory, or use a smaller model"
                        ) from None
                    self.batch_tokens = max(1, min(self.batch_tokens, batch.ids.size) // 2)
                    return vectors
        return vectors

    def _run(self, batch: Batch) -> dict[Tokens, Vectors]:
        import torch

        def sent(array: Any) -> Any:
            return torch.from_numpy(array).to(self.device)

        ids = sent(batch.ids)
        if batch.visible is None:
            # Given outright, or a model might take it from the pad id, which is also Qwen3's end token.
            layout = {"attention_mask": torch.ones_like(ids)}
        else:
            mask = torch.where(sent(batch.visible)[:, None], 0.0, -torch.inf).to(self.model.dtype)
            layout = {"attention_mask": mask, "position_ids": sent(batch.positions)}
        hidden = self.model(input_ids=ids, **layout).last_hidden_state.flatten(0, 1)
        vectors: dict[Tokens, Vectors] = {}
        for same in by_length(batch.paths):
            pooled = self.pool(hidden[sent(np.stack([batch.paths[text] for text in same]))])
            vectors.update(zip(same, pooled.cpu().numpy(), strict=True))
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
    model, report = (AutoModelForTextEncoding if encoder_only else AutoModel).from_pretrained(
        recipe.network,
        config=config,
        dtype=identity["precision"],
        use_kernels=False,  # or a GPU would fetch code from the hub, and with it vectors that no fingerprint pins
        output_loading_info=True,
        ignore_mismatched_sizes=True,  # so that they are named below
        **_LOCAL,
    )
    # BERT's pooler serves classification only, and masked-language checkpoints such as MatSciBERT leave it out.
    random = {*report["missing_keys"], *(key for key, *_ in report["mismatched_keys"])}
    if random := {key for key in random if not key.startswith("pooler.")}:
        raise ValueError(f"{len(random)} of its weights are missing or of the wrong shape, such as {min(random)}")
    if "files" in identity:
        # Weights stay mapped to their file, and would change under a running server when the user overwrites it.
        for weight in model.state_dict(keep_vars=True).values():
            weight.data = weight.data.clone()
    return model.eval()


@contextmanager
def _turn(failure: str) -> Iterator[None]:
    """Sole use of transformers, with its bars and reports silenced and its errors turned into messages."""
    from transformers import logging as log

    with _LOCK:
        verbosity = log.get_verbosity()
        log.set_verbosity(logging.CRITICAL)
        hook = log.set_tqdm_hook(lambda bar, args, options: bar(*args, **options | {"disable": True}))
        try:
            yield
        except CompsieveError:
            raise
        except Exception as error:
            cause = str(error).strip().partition("\n")[0] or type(error).__name__
            raise ModelError(f"{failure}: {cause}") from error
        finally:
            log.set_verbosity(verbosity)
            log.set_tqdm_hook(hook)
