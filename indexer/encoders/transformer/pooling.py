"""From a text's token vectors to one vector, as the model's sentence-transformers configuration describes.

Tensors are typed `Any` and used through their methods, so that reading a configuration does not import torch.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from compsieve.store.errors import InputError, ModelError

from .checkpoint import read_json


def _weighted_mean(tokens: Any) -> Any:
    weights = tokens.new_ones(tokens.shape[1]).cumsum(0)
    return (tokens * weights[:, None]).sum(1) / weights.sum()


# Each takes (texts, tokens, dimensions) with no padding. The names are those of sentence-transformers.
POOLINGS: dict[str, Callable[[Any], Any]] = {
    "cls": lambda tokens: tokens[:, 0],
    "max": lambda tokens: tokens.amax(1),
    "mean": lambda tokens: tokens.mean(1),
    "mean_sqrt_len_tokens": lambda tokens: tokens.sum(1) / tokens.shape[1] ** 0.5,
    "weightedmean": _weighted_mean,
    "lasttoken": lambda tokens: tokens[:, -1],
}

# Older configurations have a flag for each pooling, and concatenate in this order.
_FLAGS = ("cls_token", "max_tokens", "mean_tokens", "mean_sqrt_len_tokens", "weightedmean_tokens", "lasttoken")

# Settings that would change the vector and are not implemented, each with the value at which it does nothing.
_NEUTRAL = {
    "transformer_task": "feature-extraction",
    "module_output_name": "token_embeddings",
    "model_type": "SentenceTransformer",
    **dict.fromkeys(["processing_kwargs", "truncate_dim", "tokenizer_name_or_path"]),
    **dict.fromkeys(["model_args", "tokenizer_args", "config_args", "model_kwargs", "processor_kwargs"]),
}


@dataclass(frozen=True)
class Recipe:
    """What a model's folder says about turning a text into a vector."""

    network: Path
    """The folder of the transformer itself."""
    pooling: str
    """Names of `POOLINGS`, joined by + if their results are concatenated."""
    pools_instruction: bool
    instruction: str
    lower_case: bool
    max_length: int | None
    """The tokens that are read of a text."""
    positions: int | None
    """The tokens that the network could read at most."""
    head: tuple[tuple[str, Path], ...]
    """The kind and folder of each module after pooling."""


def read_recipe(folder: Path, name: str) -> Recipe:
    """Read a model's configuration. A folder with no sentence-transformers files gets the mean over its tokens."""
    (_, network), (_, pooling_folder), *head = _read_modules(folder, name)
    settings = _read_settings(folder, network, name)
    pooling = read_json(pooling_folder / "config.json", {})
    config = read_json(network / "config.json", {})
    positions = config.get("max_position_embeddings") or config.get("n_positions")
    tokenizer_limit = read_json(network / "tokenizer_config.json", {}).get("model_max_length")
    # "No limit" is written as -1 or as 1e30.
    limits = [int(limit) for limit in (positions, tokenizer_limit) if limit and 0 < limit < 1e9]
    prompts = settings.get("prompts") or {}
    return Recipe(
        network=network,
        pooling=_pooling_name(pooling),
        pools_instruction=pooling.get("include_prompt", True),
        instruction=prompts.get(settings.get("default_prompt_name")) or "",
        lower_case=bool(settings.get("do_lower_case")),
        max_length=settings.get("max_seq_length") or min(limits, default=None),
        positions=positions if positions and positions > 0 else None,
        head=tuple(head),
    )


def _read_modules(folder: Path, name: str) -> list[tuple[str, Path]]:
    """The kind and folder of each module: a Transformer, a Pooling, and then any Dense and Normalize."""
    listed = [(_kind(module), folder / module["path"]) for module in read_json(folder / "modules.json", [])]
    modules = listed or [("Transformer", folder), ("Pooling", folder / "1_Pooling")]
    kinds = [kind for kind, _ in modules]
    if kinds[:2] != ["Transformer", "Pooling"] or not set(kinds[2:]) <= {"Dense", "Normalize"}:
        raise _unsupported(name, f"the modules {', '.join(kinds)}")
    configured = modules[:2] if (folder / "modules.json").is_file() else modules[:1]
    for _, module_folder in configured:
        path = module_folder / "config.json"
        if not path.is_file():
            raise ModelError(f'"{name}" is not a complete transformer model: it has no {path.relative_to(folder)}')
    _, network = modules[0]
    if (network / "adapter_config.json").is_file():
        raise _unsupported(name, "an adapter that is not merged into its weights")
    return modules


def _read_settings(folder: Path, network: Path, name: str) -> dict[str, Any]:
    """The settings of sentence-transformers. Refuses those that are not implemented."""
    settings = read_json(folder / "config_sentence_transformers.json", {})
    for path in sorted(network.glob("sentence_*_config.json")):
        settings |= read_json(path, {})
    for key, neutral in _NEUTRAL.items():
        if settings.get(key) and settings[key] != neutral:
            raise _unsupported(name, f"{key} = {settings[key]}")
    if "message" in (settings.get("modality_config") or {}):
        raise _unsupported(name, "a chat template")
    return settings


def _pooling_name(config: dict[str, Any]) -> str:
    """The pooling that a Pooling module's configuration names, in the newer way or by flags."""
    flagged = [mode for mode, flag in zip(POOLINGS, _FLAGS, strict=True) if config.get(f"pooling_mode_{flag}")]
    modes = config.get("pooling_mode") or flagged or "mean"
    return modes if isinstance(modes, str) else "+".join(modes)


def check_pooling(pooling: str) -> str:
    if not set(pooling.split("+")) <= set(POOLINGS):
        raise InputError(f'pooling "{pooling}" is unknown: choose from {", ".join(POOLINGS)}')
    return pooling


def load_pooling(recipe: Recipe, pooling: str, device: str) -> Callable[[Any], Any]:
    """Pooling and the layers after it, always in float32."""
    import torch

    layers = [_dense(path, device) if kind == "Dense" else torch.nn.functional.normalize for kind, path in recipe.head]

    def pool(tokens: Any) -> Any:
        vectors = torch.cat([POOLINGS[mode](tokens.float()) for mode in pooling.split("+")], dim=1)
        for layer in layers:
            vectors = layer(vectors)
        return vectors

    return pool


def _dense(folder: Path, device: str) -> Any:
    """Load a Dense module: a linear layer and its activation."""
    import torch
    from safetensors.torch import load_file

    config = read_json(folder / "config.json", {})
    activation = config.get("activation_function", "torch.nn.Tanh")
    if not activation.startswith("torch.nn.") or config.get("use_residual"):
        raise ValueError(f"the Dense module in {folder.name} is not a plain layer with one of torch's activations")
    layer = torch.nn.Sequential()
    layer.add_module("linear", torch.nn.Linear(config["in_features"], config["out_features"], config.get("bias", True)))
    layer.add_module("activation_function", getattr(torch.nn, activation.rpartition(".")[2])())
    if (folder / "model.safetensors").is_file():
        weights = load_file(folder / "model.safetensors")
    else:
        weights = torch.load(folder / "pytorch_model.bin", "cpu", weights_only=True)
    layer.load_state_dict(weights)
    return layer.to(device).eval()


def _kind(module: dict[str, Any]) -> str:
    """`Pooling` for sentence-transformers' own class of that name; a model's own class keeps its full name."""
    kind = str(module.get("type"))
    return kind.rpartition(".")[2] if kind.startswith("sentence_transformers.") else kind


def _unsupported(name: str, feature: str) -> ModelError:
    return ModelError(
        f'model "{name}" uses {feature}, which compsieve does not run: '
        "serve it behind an OpenAI-compatible endpoint and name that with `compsieve models add`"
    )
