"""Request bodies. Their fields are the command line's options, and none can name a file or a URL."""

from typing import Annotated, Any, Literal

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, field_validator

from compsieve.indexer.embedder import MAX_TEXT
from compsieve.indexer.registry import DEFAULT_MODEL

Name = Annotated[str, Field(min_length=1, max_length=200)]
Names = Annotated[list[Name], Field(max_length=200)]
Size = Annotated[int, Field(ge=1, le=1000)]
Text = Annotated[str, Field(min_length=1, max_length=MAX_TEXT)]
Cell = Annotated[str, Field(max_length=MAX_TEXT)] | float | None
Mode = Literal["elements", "prompt"]
Format = Literal["json", "csv", "arrow"]
Compositions = Annotated[
    list[Text | dict[Name, Cell]],
    Field(min_length=1, max_length=100_000, description="Formulas, or rows of element amounts and other columns."),
]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    def keywords(self, *without: str) -> dict[str, Any]:
        return {name: value for name, value in self if value is not None and name not in without}


class Reading(Body):
    name: Name | None = Field(None, description="What to store the samples as.")
    elements: Names | None = None
    exclude: Names | None = None
    formula_column: Name | None = None
    weight_percent: bool = False


class Uploading(Reading):
    sheet: Name | None = None
    decimal: Name | None = None
    encoding: Name | None = None
    join: Name | None = None
    tolerance: float | None = None
    remeasured: Literal["replace", "repeat", "withdraw"] | None = None
    library: Name | None = Field(None, description="A stored library, to which the body is joined as measurements.")


class Rows(Uploading):
    compositions: Compositions


class Choice(Reading):
    library: Name | None = Field(None, description="A stored library, or a system such as Ag-Pd-Pt.")
    compositions: Compositions | None = None
    step: float | None = Field(None, description="A grid's step in at.%.")
    model: Name = DEFAULT_MODEL
    mode: Mode = "elements"
    concepts: Annotated[list[Name], Field(min_length=2, max_length=2)] | None = None
    metric: Name | None = None
    goal: Literal["min", "max", "max-abs"] | None = None
    bounds: dict[Name, tuple[float | None, float | None]] | None = Field(None, description="In at.%.")
    require: Names | None = None
    max_elements: Size | None = None
    template: Annotated[str, Field(max_length=2000)] | None = None
    digits: Size | None = None
    tags: Annotated[dict[Name, Name], Field(max_length=50)] | None = None
    tag_columns: Names | None = None
    all: bool = Field(False, description="List every candidate, not only the selected.")
    format: Format = "json"
    offset: Annotated[int, Field(ge=0, le=2**31)] = 0
    limit: Annotated[int, Field(ge=1, le=2**31)] | None = None


class ScreenBody(Choice):
    model_config = ConfigDict(json_schema_extra={"examples": [{"library": "Ag-Pd-Pt", "step": 5, "budget": 20}]})

    for_metric: Name | None = Field(None, alias="for")
    budget: Size | None = None
    confidence: bool = False
    systems: Size | None = None


class SuggestBody(Choice):
    batch: Size
    learn_from: Names = Field([], description="Stored libraries whose measurements count too.")
    pending: Annotated[list[int], Field(max_length=10_000)] = Field([], description="Rows that are being measured.")


class DescriptorsBody(Body):
    metric: Name = Field(validation_alias=AliasChoices("phrase", "metric"), examples=["current density"])
    model: Name = DEFAULT_MODEL


class SimilarBody(Body):
    formula: Text = Field(examples=["Ag20Pd50Pt30"])
    model: Name = DEFAULT_MODEL
    mode: Mode = "elements"
    top: Size = 10


class SqlBody(Body):
    query: Annotated[str, Field(min_length=1, max_length=100_000, examples=["FROM libraries"])]
    parameters: list[Cell | int | bool] | dict[Name, Cell | int | bool] | None = None
    format: Format = "json"


class EmbeddingsBody(Body):
    input: Annotated[list[Text], Field(min_length=1, max_length=2048)]
    model: Name
    encoding_format: Literal["float", "base64"] | None = "float"
    dimensions: int | None = Field(None, description="Only the model's own.")
    user: str | None = Field(None, description="Ignored.")

    @field_validator("input", mode="before", json_schema_input_type=Text | list[Text])
    @classmethod
    def _texts(cls, given: Any) -> Any:
        if isinstance(given, list) and given and isinstance(given[0], int | list):
            raise ValueError("send texts, since token ids mean nothing to another model")
        return [given] if isinstance(given, str) else given
