"""The requests of the commands that make, find and name vectors."""

from collections.abc import Sequence
from dataclasses import dataclass

from compsieve.store.model.method import Mode, OnError, Statistic

from .groups import (
    MODEL_HELP,
    CompositionGroup,
    ConceptOption,
    FormatGroup,
    ModelOption,
    ModeOption,
    PromptGroup,
    RayOption,
)
from .option import Kind, Request, declare


@dataclass(frozen=True, kw_only=True)
class IndexRequest(ConceptOption, RayOption, PromptGroup):
    libraries: Sequence[str] = declare(Kind.TEXTS, "A library to cover. [default: all]", "NAME", default=())
    mode: Mode | None = declare(Kind.CHOICE, "The one mode to cover. [default: both]", choices=Mode)


@dataclass(frozen=True, kw_only=True)
class FeatureGroup(Request):
    """The features"""

    pool: Sequence[str] = declare(
        Kind.NAMES,
        f"Statistics of the elements' vectors: {', '.join(Statistic)}. "
        "[default: the mean, scaled to length one unless the model is a table of elements]",
        "NAME,...",
        default=(),
    )
    on_error: OnError | None = declare(
        Kind.CHOICE,
        "Stop at a row without a vector, leave it empty, or skip it. [default: raise; the command line skips]",
        choices=OnError,
    )


@dataclass(frozen=True, kw_only=True)
class EmbedRequest(FeatureGroup, CompositionGroup, FormatGroup, ModeOption, PromptGroup):
    model: Sequence[str] = declare(
        Kind.TEXTS, f"{MODEL_HELP} Repeat it to put several side by side. [default: w2v]", "MODEL", default=()
    )
    step: float | None = declare(Kind.NUMBER, "For a system such as Ag-Pd-Pt, the step in at.%. [default: 5]", "PCT")


@dataclass(frozen=True, kw_only=True)
class NearestRequest(ModelOption):
    top: int = declare(Kind.COUNT, "How many texts to list.", "N", default=10)
    kind: str | None = declare(
        Kind.CHOICE, "The one kind of text to list. [default: all]", choices=("element", "prompt", "concept", "word")
    )


@dataclass(frozen=True, kw_only=True)
class EndpointGroup(Request):
    """A remote model"""

    url: str | None = declare(Kind.TEXT, "An OpenAI-compatible endpoint, up to and including /v1.")
    remote_model: str | None = declare(Kind.TEXT, "The model's id at that endpoint.", "ID")
    key_env: str | None = declare(Kind.TEXT, "The environment variable that holds the key, if one is needed.", "VAR")


@dataclass(frozen=True, kw_only=True)
class TransformerGroup(Request):
    """A transformer"""

    revision: str | None = declare(Kind.TEXT, "A hub model's branch, tag or commit.")
    pooling: str | None = declare(Kind.TEXT, "How tokens make a vector. [default: as configured, else mean]")
    instruction: str | None = declare(Kind.TEXT, "Text to put before every text.")
    max_length: int | None = declare(Kind.COUNT, "Longer texts are cut to this length.", "TOKENS")
    precision: str | None = declare(
        Kind.TEXT, "float32, bfloat16 or float16. Each is a model of its own. [default: float32]"
    )


@dataclass(frozen=True, kw_only=True)
class AddModelRequest(EndpointGroup, TransformerGroup):
    pass


@dataclass(frozen=True, kw_only=True)
class TrainRequest(Request):
    runs: int | None = declare(Kind.COUNT, "Train with gensim as the first paper does, and average N runs.", "N")
    seed: int = declare(Kind.COUNT, "The random seed of those runs.", "N", default=0, least=0)
    vocabulary: int | None = declare(Kind.COUNT, "Words to keep. [default: 15,000]", "N")
