"""The options that several commands share. The first line of a group's docstring heads it in `--help`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from compsieve.store.model.method import Mode
from compsieve.store.model.objective import GOAL_CHOICES, Goal

from .option import Kind, Request, declare

MODEL_HELP = "w2v, properties, matscibert, qwen, a name that you added, a Hugging Face id or a path."


@dataclass(frozen=True, kw_only=True)
class ModelOption(Request):
    """The text model"""

    model: str = declare(Kind.TEXT, MODEL_HELP, default="w2v")


@dataclass(frozen=True, kw_only=True)
class ModeOption(Request):
    """The text model"""

    mode: Mode = declare(
        Kind.CHOICE,
        "Mix the elements' vectors, or encode each composition as a sentence (a prompt).",
        choices=Mode,
        default=Mode.ELEMENTS,
    )


@dataclass(frozen=True, kw_only=True)
class ConceptOption(Request):
    """The text model"""

    concepts: Sequence[str] = declare(
        Kind.PAIR,
        "The two words that the Pareto fronts compare with. [default: conductivity dielectric]",
        "A B",
        default=(),
    )


@dataclass(frozen=True, kw_only=True)
class RayOption(Request):
    """The text model"""

    ray: str | None = declare(Kind.TEXT, "Run on a Ray cluster: auto or HOST:PORT.", "ADDRESS", is_local=True)


@dataclass(frozen=True, kw_only=True)
class PromptGroup(Request):
    """Prompts, for a transformer"""

    template: str | None = declare(Kind.TEXT, 'The sentence. [default: "material composition: {composition}"]')
    digits: int | None = declare(Kind.COUNT, "Decimals of a fraction in a prompt. [default: 3]", "N")
    tags: Mapping[str, object] | Sequence[str] = declare(
        Kind.TAGS, "A note to add to every prompt, as in anneal=500C.", "KEY=VALUE", default=()
    )
    tag_columns: Sequence[str] = declare(Kind.TEXTS, "A column with each row's own note.", "COLUMN", default=())


@dataclass(frozen=True, kw_only=True)
class ObjectiveGroup(Request):
    """Judging the choice, if the samples are measured"""

    metric: str | None = declare(
        Kind.TEXT, "The measurement that matters. [default: a lone Current_at_* column]", "COLUMN"
    )
    goal: Goal | None = declare(Kind.GOAL, f"Which value is best: {GOAL_CHOICES}.", "GOAL")


@dataclass(frozen=True, kw_only=True)
class ObjectivesGroup(Request):
    """What is best"""

    metric: Sequence[str] = declare(
        Kind.TEXTS,
        "The measurement that matters. Repeat it for up to four. [default: the last suggestion's]",
        "COLUMN",
        default=(),
    )
    goal: Sequence[Goal] = declare(
        Kind.GOALS, f"Which value is best, for each metric in turn: {GOAL_CHOICES}.", "GOAL", default=()
    )
    within: Mapping[str, Any] | Sequence[str] = declare(
        Kind.BOUNDS, "A limit on a metric, as in Drift=:5 or Gap=1.1:1.7.", "M=LOW:HIGH", default=()
    )
    prices: Any = declare(Kind.PRICES, "The elements' prices by mass, which make the metric `price`.", "FILE")

    @property
    def first_metric(self) -> str | None:
        return next(iter(self.metric), None)

    @property
    def first_goal(self) -> Goal | None:
        return next(iter(self.goal), None)


@dataclass(frozen=True, kw_only=True)
class ProcessGroup(Request):
    """Process variables"""

    process: Mapping[str, Any] | Sequence[str] = declare(
        Kind.VARIABLES,
        "A column that says how a sample is made, or values to choose among, as in anneal_C=25,600.",
        "COLUMN[=V,V]",
        default=(),
    )
    measured_at: Mapping[str, Any] | Sequence[str] = declare(
        Kind.VARIABLES,
        "A new process variable's value for the measurements so far, as in anneal_C=25.",
        "COLUMN=V",
        default=(),
    )
    no_process: bool = declare(Kind.FLAG, "Use only the named columns, and look for no others.", default=False)


@dataclass(frozen=True, kw_only=True)
class ConstraintGroup(Request):
    """Which compositions may be chosen"""

    bounds: Mapping[str, Any] | Sequence[str] = declare(
        Kind.BOUNDS, "A range in at.%, as in Pt=10:40, Pt=:40 or Pd+Ru=:70.", "EL=LOW:HIGH", default=()
    )
    without: Sequence[str] = declare(
        Kind.NAMES, "Elements that must be absent. Batches remember them until you give `none`.", "EL,...", default=()
    )
    require: Sequence[str] = declare(Kind.NAMES, "Elements that must be present.", "EL,...", default=())
    max_elements: int | None = declare(Kind.COUNT, "The most elements in one composition.", "N")


@dataclass(frozen=True, kw_only=True)
class NamingGroup(Request):
    """The library"""

    step: float | None = declare(Kind.NUMBER, "For a system such as Ag-Pd-Pt, the step in at.%. [default: 5]", "PCT")
    name: str | None = declare(Kind.TEXT, "The name to store it under. [default: the file's name]")
    left_out: bool = declare(Kind.FLAG, "List every row that is left out, with its reason.", default=False)


@dataclass(frozen=True, kw_only=True)
class CompositionGroup(Request):
    """Reading a file"""

    elements: Sequence[str] = declare(
        Kind.NAMES, "The only elements or columns that make up the composition.", "EL,...", default=()
    )
    exclude: Sequence[str] = declare(Kind.NAMES, "Elements that should not count, such as O.", "EL,...", default=())
    formula_column: str | None = declare(Kind.TEXT, "The column of formulas to use.", "COLUMN")
    balance: str | None = declare(Kind.TEXT, "The element that makes up the rest, such as Fe in a steel.", "EL")
    weight_percent: bool = declare(Kind.FLAG, "The amounts are by weight.", default=False)


@dataclass(frozen=True, kw_only=True)
class FormatGroup(Request):
    """Reading a file"""

    sheet: str | None = declare(Kind.TEXT, "A workbook's sheet, by name or number. [default: the first]")
    decimal: str | None = declare(Kind.TEXT, "The decimal mark, if the numbers do not show it.", ".|,")
    encoding: str | None = declare(Kind.TEXT, "The encoding of a text file, such as gbk or cp1251.")


@dataclass(frozen=True, kw_only=True)
class JoinGroup(Request):
    """Adding measurements"""

    measurements: Any = declare(
        Kind.SOURCES, "A file of measurements for these samples.", "FILE", default=(), is_local=True
    )
    join: str | None = declare(
        Kind.TEXT,
        "Match its rows to samples by row, id, position, composition, order, source-order or a column.",
        "KEY",
    )
    remeasured: str | None = declare(
        Kind.CHOICE,
        "Whether its values correct earlier ones, are further measurements, or are to be taken back.",
        choices=("replace", "repeat", "withdraw"),
    )
    tolerance: float | None = declare(
        Kind.NUMBER, "How far a measurement may lie from its sample, in x and y.", "DISTANCE"
    )


@dataclass(frozen=True, kw_only=True)
class WordGroup(Request):
    """Which words may be chosen"""

    min_count: int | None = declare(
        Kind.COUNT, "Mentions that a word needs in the corpus. [default: 200]", "N", is_local=True
    )
    max_words: int = declare(Kind.COUNT, "Keep the N most frequent words.", "N", default=20_000, is_local=True)
    vocabulary: Sequence[str] | None = declare(Kind.LINES, "Your own words to choose from.", "FILE", is_local=True)
    avoid: Sequence[str] = declare(Kind.NAMES, "Words that must not be chosen.", "WORD,...", default=())
