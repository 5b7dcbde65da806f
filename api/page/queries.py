"""What the SQL screen offers: the views, and the recipes in the folder `recipes`."""

from dataclasses import dataclass
from pathlib import Path

from compsieve.query.sql.views import VIEWS

_CONTENTS = {
    "libraries": "each library",
    "samples": "each sample, with its formula, id and position",
    "compositions": "each element's fraction in each sample",
    "measurements": "each sample's mean value",
    "readings": "every reading, corrected ones too",
    "attributes": "the files' other columns",
    "screens": "each batch that was chosen",
    "selections": "the batches' samples",
    "system_selections": "the picks within each system",
    "predictions": "predicted values and their intervals",
    "trade_offs": "batches with several objectives",
    "system_suggestions": "the systems worth making",
    "evaluations": "batches compared with random picks",
    "similarities": "samples' similarity to concepts",
    "literature_scores": "how the papers favour each sample",
    "papers": "the papers that were asked",
    "mentions": "what each paper names",
    "prompts": "samples as sentences",
    "vectors": "the vectors of texts",
    "composition_vectors": "the vectors of samples",
    "studies": "comparisons of methods",
    "study_summaries": "their summaries",
    "model_errors": "each model's error in a study",
    "replays": "a study's replayed campaigns",
}


@dataclass(frozen=True)
class Query:
    title: str
    sql: str
    description: str = ""


def views() -> list[Query]:
    """A first look at each view, the most wanted first."""
    names = dict.fromkeys([*(name for name in _CONTENTS if name in VIEWS), *VIEWS])
    queries = []
    for name in names:
        narrowed = " WHERE library = $library" if "library" in VIEWS[name] and name != "libraries" else ""
        queries.append(Query(name, f"SELECT * FROM {name}{narrowed} LIMIT 100;", _CONTENTS.get(name, "")))
    return queries


def recipes() -> list[Query]:
    """Each file's first line is a comment with its title."""
    queries = []
    for file in sorted(Path(__file__).with_name("recipes").glob("*.sql")):
        title, _, sql = file.read_text(encoding="utf-8").partition("\n")
        queries.append(Query(title.removeprefix("-- "), sql.strip()))
    return queries
