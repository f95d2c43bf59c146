"""Rewrites a tool's JSON Schema in the plain subset that strict providers take.

The result may allow more than the original, against which a call's arguments are still checked.
"""

from types import NoneType
from typing import Any

from buddy.common.coerce import mapping, mappings, string

Schema = dict[str, Any]

_NAMED_SCHEMAS = ("properties", "$defs", "definitions")
_OF_THE_WHOLE = ("description", "title", "default", "$defs", "definitions")
_TYPES = {
    str: "string",
    bool: "boolean",
    int: "integer",
    float: "number",
    list: "array",
    dict: "object",
    NoneType: "null",
}
_IMPLIED_TYPES = {
    "object": ("properties", "required", "additionalProperties"),
    "array": ("items", "prefixItems", "minItems", "maxItems"),
    "string": ("pattern", "format", "minLength", "maxLength"),
    "number": ("minimum", "maximum", "multipleOf"),
}
_ANY_ITEM = [{"type": name} for name in ("string", "number", "boolean", "object")]
_ANY_VALUE = [*_ANY_ITEM, {"type": "array", "items": {"anyOf": _ANY_ITEM}}]


def with_plain_schema(tool: Schema) -> Schema:
    """Return a declaration whose parameters are one object, with every value typed and nothing beside a union or a
    `$ref`."""
    root = mapping(tool["function"].get("parameters"))
    schema = _merged(_inlined(root, root, frozenset())[0], root)
    properties = dict(mapping(schema.get("properties")))
    for branch in _branches(schema):  # the top may not be a union, so it offers the fields of every branch
        properties = mapping(_inlined(branch, root, frozenset())[0].get("properties")) | properties
    schema = _without(schema, "anyOf", "oneOf", "$ref") | {"type": "object", "properties": properties}
    return tool | {"function": tool["function"] | {"parameters": _plain(schema, root, frozenset())}}


def _plain(node: object, root: Schema, followed: frozenset[str]) -> Schema:
    schema = mapping(node)
    if len(schema) > 1:
        schema, followed = _inlined(schema, root, followed)
    if "$ref" in schema:
        return {"$ref": schema["$ref"]}
    if "allOf" in schema:
        parts = {string(part.get("$ref")) for part in mappings(schema["allOf"])} - {""}
        merged = _without(schema, "allOf") if parts & followed else _merged(schema, root)
        return _plain(merged, root, followed | parts)
    for group in schema.keys() & _NAMED_SCHEMAS:
        schema = schema | {group: {name: _plain(one, root, followed) for name, one in mapping(schema[group]).items()}}
    if branches := _branches(schema):
        shared = _without(schema, "anyOf", "oneOf", *_OF_THE_WHOLE)
        whole = {key: schema[key] for key in _OF_THE_WHOLE if key in schema}
        return whole | {"anyOf": [_plain(_combined(shared, branch), root, followed) for branch in branches]}
    schema = _without(schema, "anyOf", "oneOf")
    if not (kind := schema.get("type") or _implied_type(schema)):
        return schema | {"anyOf": _ANY_VALUE}
    if kind == "array" or "items" in schema:
        schema["items"] = _plain(schema["items"], root, followed) if schema.get("items") else {"anyOf": _ANY_ITEM}
    if mapping(schema.get("additionalProperties")):
        schema["additionalProperties"] = _plain(schema["additionalProperties"], root, followed)
    return schema | {"type": kind}


def _inlined(schema: Schema, root: Schema, followed: frozenset[str]) -> tuple[Schema, frozenset[str]]:
    """Return the schema with what its `$ref` points at written in place, unless that leads back to itself."""
    pointer = string(schema.get("$ref"))
    if not pointer.startswith("#/") or pointer in followed:
        return schema, followed
    target = root
    for step in pointer.split("/")[1:]:
        target = mapping(target.get(step.replace("~1", "/").replace("~0", "~")))
    return _combined(target, _without(schema, "$ref")), followed | {pointer}


def _merged(schema: Schema, root: Schema) -> Schema:
    merged = _without(schema, "allOf")
    for part in mappings(schema.get("allOf")):
        merged = _combined(_without(_inlined(part, root, frozenset())[0], "allOf"), merged)
    return merged


def _combined(base: Schema, own: Schema) -> Schema:
    combined = base | own
    if "properties" in base and "properties" in own:
        combined["properties"] = mapping(base["properties"]) | mapping(own["properties"])
    if isinstance(base.get("required"), list) and isinstance(own.get("required"), list):
        combined["required"] = base["required"] + [name for name in own["required"] if name not in base["required"]]
    return combined


def _implied_type(schema: Schema) -> str | None:
    values = [schema["const"]] if "const" in schema else schema.get("enum")
    if isinstance(values, list) and len(kinds := {_TYPES.get(type(value)) for value in values}) == 1:
        return kinds.pop()
    return next((kind for kind, keywords in _IMPLIED_TYPES.items() if schema.keys() & keywords), None)


def _branches(schema: Schema) -> list[Schema]:
    return mappings(schema.get("anyOf")) or mappings(schema.get("oneOf"))


def _without(schema: Schema, *keywords: str) -> Schema:
    return {key: value for key, value in schema.items() if key not in keywords}
