"""The OpenAPI document, arranged for reading."""

import json
from dataclasses import dataclass
from typing import Any

Schema = dict[str, Any]


@dataclass(frozen=True)
class Field:
    name: str
    type: str
    description: str
    is_required: bool


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    description: str
    fields: dict[str, list[Field]]
    """Under `Parameters`, `JSON body` and `Reply`."""


def routes_of(document: Schema) -> list[Route]:
    schemas = document["components"]["schemas"]
    routes = []
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            parameters = [
                Field(one["name"], _type(one["schema"]), one.get("description", ""), one.get("required", False))
                for one in operation.get("parameters", [])
            ]
            fields = {
                "Parameters": parameters,
                "JSON body": _fields(operation.get("requestBody", {}), schemas),
                "Reply": _fields(operation["responses"].get("200", {}), schemas),
            }
            routes.append(Route(method.upper(), path, operation.get("description", ""), fields))
    return sorted(routes, key=lambda route: route.path == "/" or route.path.startswith("/page/"))


def _fields(message: Schema, schemas: Schema) -> list[Field]:
    """The fields of a body's or a reply's JSON object, or of each object in its list."""
    schema = message.get("content", {}).get("application/json", {}).get("schema", {})
    schema = schema.get("items", schema)
    if "$ref" in schema:
        schema = schemas[_type(schema)]
    required = schema.get("required", [])
    return [
        Field(name, _type(one), one.get("description", ""), name in required)
        for name, one in schema.get("properties", {}).items()
    ]


def _type(schema: Schema) -> str:
    if "$ref" in schema:
        return str(schema["$ref"].rpartition("/")[2])
    if "enum" in schema:
        return " | ".join(map(json.dumps, schema["enum"]))
    if "anyOf" in schema:
        return " | ".join(_type(one) for one in schema["anyOf"] if one.get("type") != "null")
    if schema.get("type") == "array":
        return f"[{_type(schema.get('items', {}))}]"
    return str(schema.get("type", "any"))
