"""Takes out of a server's schema what could not be checked, so that it blocks no call. The server still checks."""

import copy
from collections.abc import Sequence
from typing import Any

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match
from jsonschema.validators import validator_for
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

_MOST_FAULTS = 200


def repaired(schema: dict[str, Any]) -> dict[str, Any]:
    """Return an object's schema that is valid, with only patterns that Python reads and references that lead
    somewhere."""
    schema = {"properties": {}, **copy.deepcopy(schema), "type": "object"}
    if not isinstance(schema.get("$schema", ""), str):
        del schema["$schema"]
    dialect = validator_for(schema, Draft202012Validator)
    checker = dialect(dialect.META_SCHEMA, format_checker=dialect.FORMAT_CHECKER)
    for _ in range(_MOST_FAULTS):
        if (fault := best_match(checker.iter_errors(schema))) is None:
            _drop_dead_references(schema, Registry().resolver_with_root(DRAFT202012.create_resource(schema)))
            return {"properties": {}, **schema}
        if not fault.absolute_path:
            break
        _drop(schema, list(fault.absolute_path))
    return {"type": "object", "properties": {}}


def _drop(schema: Any, path: Sequence[str | int]) -> None:
    for step in path[:-1]:
        schema = schema[step]
    if path[-2:-1] == ["properties"] and not isinstance(schema[path[-1]], dict):
        schema[path[-1]] = {}  # the argument stays, and takes any value
    else:
        del schema[path[-1]]


def _drop_dead_references(node: object, resolver: Any) -> None:
    if isinstance(node, dict) and isinstance(node.get("$ref"), str):
        try:
            resolver.lookup(node["$ref"])
        except Unresolvable:
            del node["$ref"]
    for inner in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        _drop_dead_references(inner, resolver)
