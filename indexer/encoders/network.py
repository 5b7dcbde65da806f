"""A loaded transformer, and how texts pass through it."""

import logging
import threading
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from ...store.composition import Vectors
from ...store.errors import InputError, ModelError, require
from .base import Identity
from .pooling import Recipe, load_pooling

CPU_BATCH_TOKENS = 2048

# One lock for all models: the settings changed under it belong to the process, and one pass fills the device anyway.
_LOCK = threading.Lock()


class Network:
    """Texts share a batch only with texts of the same length, so nothing is ever padded."""

    def __init__(self, name: str, recipe: Recipe, identity: Identity) -> None:
        torch, transformers = require("torch", "transformers"), require("transformers", "transformers")
        self.name, self.identity, self.lower_case = name, identity, recipe.lower_case
        self.device = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
        with _LOCK, _quiet(transformers):
            try:
                self.tokenizer, model = _read(transformers, recipe, getattr(torch, identity["precision"]))
                self.model = model.to(self.device)
                self.pool = load_pooling(recipe, identity["pooling"], self.device)
            except Exception as error:
                raise ModelError(f'model "{name}" cannot be loaded: {_first_line(error)}') from error
        self.batch_tokens = CPU_BATCH_TOKENS

    def encode(self, texts: Sequence[str]) -> Vectors:
        import torch

        if not texts:
            return np.empty((0, 0), np.float32)
        with _LOCK, torch.inference_mode():
            return self._plain(self._tokenize(texts))

    def _tokenize(self, texts: Sequence[str]) -> list[list[int]]:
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
            logging.getLogger("compsieve").warning(
                "%s reads only the first %d tokens of %d texts", self.name, limit, cut
            )
        return tokens

    def _plain(self, tokens: list[list[int]]) -> Vectors:
        import torch

        by_length = defaultdict(list)
        for row, ids in enumerate(tokens):
            by_length[len(ids)].append(row)
        order, parts = [], []
        for length, rows in by_length.items():
            size = max(1, self.batch_tokens // length)
            for start in range(0, len(rows), size):
                ids = torch.tensor([tokens[row] for row in rows[start : start + size]], device=self.device)
                parts.append(self.pool(self.model(input_ids=ids).last_hidden_state).cpu().numpy())
            order += rows
        return np.concatenate(parts)[np.argsort(order)]


def _read(transformers: Any, recipe: Recipe, dtype: Any) -> tuple[Any, Any]:
    local = {"local_files_only": True, "trust_remote_code": False}
    config = transformers.AutoConfig.from_pretrained(recipe.network, **local)
    config.use_cache = False
    tokenizer = transformers.AutoTokenizer.from_pretrained(recipe.network, **local)
    # Without its files a tokenizer still loads, and reads every word as the same unknown token.
    if len(tokenizer) <= len(tokenizer.all_special_tokens) + 1:
        raise ValueError("its tokenizer's files are missing")
    encoder_only = config.is_encoder_decoder or "Encoder" in "".join(config.architectures or [])
    kind = transformers.AutoModelForTextEncoding if encoder_only else transformers.AutoModel
    model, report = kind.from_pretrained(recipe.network, config=config, dtype=dtype, output_loading_info=True, **local)
    # BERT's pooler serves classification only, and masked-language checkpoints such as MatSciBERT leave it out.
    if missing := sorted(key for key in report["missing_keys"] if not key.startswith("pooler.")):
        raise ValueError(f"its files lack {len(missing)} of its weights, such as {missing[0]}")
    return tokenizer, model.eval()


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__


@contextmanager
def _quiet(transformers: Any) -> Iterator[None]:
    """Loading draws a bar and lists unused weights; the caller's own settings come back afterwards."""
    log = transformers.logging
    verbosity, bars = log.get_verbosity(), log.is_progress_bar_enabled()
    log.set_verbosity(logging.CRITICAL)
    log.disable_progress_bar()
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        log.set_verbosity(verbosity)
        if bars:
            log.enable_progress_bar()
