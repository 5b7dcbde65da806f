"""The HTTP door: a request's options as the fields of a JSON body. None can name a file or a URL."""

from dataclasses import Field as Declared
from dataclasses import fields
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, StrictBool, StrictInt, create_model

from compsieve.api.requests.analysis import DescriptorsRequest, SimilarRequest
from compsieve.api.requests.choosing import ScreenRequest, SourceRequest, SuggestRequest
from compsieve.api.requests.groups import FormatGroup, JoinGroup
from compsieve.api.requests.option import Kind, Request, option_of
from compsieve.indexer.embedder import MAX_TEXT
from compsieve.store.errors import InputError
from compsieve.store.model.objective import NAMED_GOALS

Name = Annotated[str, Field(min_length=1, max_length=200)]
Names = Annotated[list[Name], Field(max_length=200)]
Text = Annotated[str, Field(min_length=1, max_length=MAX_TEXT)]
_TextCell = Annotated[str, Field(max_length=MAX_TEXT)]
Cell = _TextCell | float | StrictInt | StrictBool | None
"""Keeps its JSON type: as a float, `true` would be a measurement and a long id would lose its last digits."""
Format = Literal["json", "csv", "arrow"]
Compositions = Annotated[
    list[_TextCell | dict[Name, Cell] | None],
    Field(min_length=1, max_length=100_000, description="Formulas, or rows of element amounts and other columns."),
]

_MOST = 1000  # for any count
_GOAL: Any = Literal[NAMED_GOALS] | float
_SETTINGS: Any = Annotated[list[float | Name], Field(max_length=_MOST)]
# One name may stand for a list of it, as in Python. Messages advise that form: `"exclude": "O"`.
_OR_ONE = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
_NAMES: Any = Annotated[Names, _OR_ONE]
_TYPES: dict[Kind, Any] = {
    Kind.TEXT: Annotated[str, Field(min_length=1, max_length=2000)],
    Kind.FLAG: bool,
    Kind.NUMBER: float,
    Kind.GOAL: _GOAL,
    Kind.GOALS: _GOAL | Annotated[list[_GOAL], Field(max_length=200)],
    Kind.TEXTS: _NAMES,
    Kind.NAMES: _NAMES,
    Kind.PAIR: Annotated[list[Name], Field(min_length=2, max_length=2)],
    Kind.BOUNDS: dict[Name, tuple[float | None, float | None]],
    Kind.TAGS: Annotated[dict[Name, Name], Field(max_length=50)],
    Kind.VARIABLES: _NAMES | Annotated[dict[Name, _SETTINGS | None], Field(max_length=50)],
    Kind.PRICES: Annotated[dict[Name, float], Field(max_length=200)],
    Kind.SOURCES: _NAMES,  # of stored libraries
    Kind.SAMPLES: Annotated[list[int], Field(max_length=10_000)],  # as rows
}
# An option's help is written for the command line, which takes more and spells it differently.
_IN_JSON = {
    Kind.BOUNDS: 'In JSON: {"NAME": [10, null]}.',
    Kind.TAGS: 'In JSON: {"anneal": "500C"}.',
    Kind.VARIABLES: 'In JSON: {"anneal_C": [25, 600]}.',
    Kind.PRICES: 'In JSON: {"Ag": 1, "Pd": 30}.',
    Kind.SOURCES: "Over HTTP, only the names of stored libraries.",
    Kind.SAMPLES: "Over HTTP, only row numbers.",
}


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    def options(self, request_type: type[Request]) -> dict[str, Any]:
        """The request's options that this body gives, as Python keywords."""
        names = {declared.name for declared in fields(request_type)}
        return {name: value for name, value in self if name in names and value is not None}


def body_of(request_type: type[Request], base: type[Body], *without: type[Request]) -> Any:
    """A model of the base's fields and the request's options, less the local ones and those of the groups `without`."""
    left_out = {declared.name for group in without for declared in fields(group)}
    served = [one for one in fields(request_type) if not option_of(one).is_local and one.name not in left_out]
    return create_model(request_type.__name__, __base__=base, **{one.name: _field(one) for one in served})


def _field(declared: Declared[Any]) -> Any:
    option = option_of(declared)
    annotation: Any
    if option.kind is Kind.COUNT:
        annotation = Annotated[int, Field(ge=option.least, le=_MOST)]
    elif option.kind is Kind.CHOICE:
        annotation = Literal[tuple(map(str, option.choices))]
    else:
        annotation = _TYPES[option.kind]
    alias = "for" if declared.name == "for_metric" else None
    description = f"{option.help} {_IN_JSON.get(option.kind, '')}".strip()
    if option.is_required:
        return annotation, Field(description=description, alias=alias)
    if declared.default:
        return annotation, Field(declared.default, description=description, alias=alias)
    return annotation | None, Field(None, description=description, alias=alias)


def check_one_source(library: str | None, compositions: list[Any] | None, step: float | None) -> None:
    if (library is None) == (compositions is None) or (compositions and step is not None):
        raise InputError('give either "library", a stored name or a system with its "step", or "compositions"')


class Choice(Body):
    """What to choose from, and which rows to send back."""

    library: Name | None = Field(None, description="A stored library, or a system such as Ag-Pd-Pt.")
    compositions: Compositions | None = None
    all: bool = Field(False, description="List every candidate, not only the selected.")
    format: Format = "json"
    offset: Annotated[int, Field(ge=0, le=2**31)] = 0
    limit: Annotated[int, Field(ge=1, le=2**31)] | None = None


class _Screening(Choice):
    model_config = ConfigDict(json_schema_extra={"examples": [{"library": "Ag-Pd-Pt", "step": 5, "budget": 20}]})


class _Target(Body):
    library: Name | None = Field(None, description="A stored library, to which the body is joined as measurements.")


class _Rows(_Target):
    compositions: Compositions | None = None
    system: Name | None = Field(None, description="Instead of compositions: elements such as Ag-Pd-Pt, for a grid.")


class _Phrase(Body):
    metric: Name = Field(validation_alias=AliasChoices("phrase", "metric"), examples=["current density"])


class _Formula(Body):
    formula: Text = Field(examples=["Ag20Pd50Pt30"])


class SqlBody(Body):
    query: Annotated[str, Field(min_length=1, max_length=100_000, examples=["FROM libraries"])]
    parameters: list[Cell | list[Cell]] | dict[Name, Cell | list[Cell]] | None = None
    format: Format = "json"


if TYPE_CHECKING:  # a type checker cannot follow models that are made at run time
    ScreenBody = Any
    SuggestBody = Any
    Uploading = Any
    Rows = Any
    DescriptorsBody = Any
    SimilarBody = Any
else:
    ScreenBody = body_of(ScreenRequest, _Screening, FormatGroup, JoinGroup)
    SuggestBody = create_model(
        "SuggestRequest",
        __base__=body_of(SuggestRequest, Choice, FormatGroup, JoinGroup),
        metric=(Name | Names | None, Field(None, description="The measurement that matters, or a list of them.")),
    )
    Uploading = body_of(SourceRequest, _Target)
    Rows = body_of(SourceRequest, _Rows)
    DescriptorsBody = body_of(DescriptorsRequest, _Phrase)
    SimilarBody = body_of(SimilarRequest, _Formula)
