"""A query's syntax tree, as DuckDB's `json_serialize_sql` gives it, and the parts of it that tell what it reads."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

Node = dict[str, Any]
Parameters = Sequence[Any] | Mapping[str, Any] | None


def parse_select(connection: "DuckDBPyConnection", query: str) -> Node | None:
    """The tree of a query that is one SELECT, and None for anything else. Nothing is run."""
    serialise = "SELECT json_serialize_sql(?::VARCHAR, skip_null := true, skip_empty := true)"
    [(text,)] = connection.execute(serialise, [query]).fetchall()
    statements = json.loads(text).get("statements", [])
    return statements[0] if len(statements) == 1 else None


def nodes(tree: Any) -> Iterator[Node]:
    """Every node of a tree, at any depth."""
    waiting = [tree]
    while waiting:
        item = waiting.pop()
        if isinstance(item, dict):
            yield item
            waiting += item.values()
        elif isinstance(item, list):
            waiting += item


def conjuncts(condition: Node | None) -> list[Node]:
    """The parts of `a AND b AND c`, each of which must hold."""
    if condition is None:
        return []
    if condition["type"] == "CONJUNCTION_AND":
        return [part for child in condition["children"] for part in conjuncts(child)]
    return [condition]


def column_path(expression: Node) -> list[str]:
    """`["s", "library"]` for `s.library`, and nothing for an expression that is not a column."""
    return [name.lower() for name in expression.get("column_names", [])]


def text_value(expression: Node, parameters: Parameters) -> str | None:
    """The text that a constant or a parameter stands for. None for any other expression, and for any other type."""
    value = None
    if expression["type"] == "VALUE_CONSTANT" and expression.get("literal", {}).get("kind") == "STRING":
        value = expression["literal"].get("text", "")
    elif expression["type"] == "VALUE_PARAMETER" and isinstance(parameters, Mapping):
        value = parameters.get(expression["identifier"])
    elif expression["type"] == "VALUE_PARAMETER" and isinstance(parameters, list | tuple):
        by_position = {str(position): item for position, item in enumerate(parameters, start=1)}
        value = by_position.get(expression["identifier"])
    return value if isinstance(value, str) else None


def allowed_texts(condition: Node, parameters: Parameters) -> tuple[list[str], set[str]] | None:
    """For `column = 'a'` or `column IN ('a', 'b')`: the column's path and the texts."""
    if condition["type"] == "COMPARE_IN":
        column, *values = condition["children"]
    elif condition["type"] == "COMPARE_EQUAL" and column_path(condition["left"]):
        column, values = condition["left"], [condition["right"]]
    elif condition["type"] == "COMPARE_EQUAL":
        column, values = condition["right"], [condition["left"]]
    else:
        return None
    texts = [text_value(value, parameters) for value in values]
    if not column_path(column) or None in texts:
        return None
    return column_path(column), {text for text in texts if text is not None}
