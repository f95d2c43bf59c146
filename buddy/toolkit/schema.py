"""A tool's parameters: the JSON schema that the model sees, and checking what it sends."""

from functools import lru_cache
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError


class Arguments(BaseModel):
    """Base for a tool's parameters. Describe a field only where its name is not enough: every request carries it."""

    model_config = ConfigDict(extra="forbid")


def schema_of(parameters: Any) -> dict[str, Any]:
    return parameters if isinstance(parameters, dict) else _schema_of_model(parameters)


@lru_cache(256)  # a worker makes its tools anew for each message in a chat
def _schema_of_model(parameters: Any) -> dict[str, Any]:
    schema = parameters.model_json_schema()
    schema.pop("description", None)
    return _plain(schema, schema.get("$defs", {}))


def _plain(schema: dict[str, Any], definitions: dict[str, Any], inside: tuple[str, ...] = ()) -> dict[str, Any]:
    """Inline references and drop what only costs tokens. Small local models cope badly with `$ref` and `anyOf`."""
    schema = dict(schema)
    choices = [choice for choice in schema.pop("anyOf", []) if choice != {"type": "null"}]
    schema |= choices[0] if len(choices) == 1 else {"anyOf": choices} if choices else {}
    if name := schema.pop("$ref", "").rpartition("/")[2]:
        schema = ({"type": "object"} if name in inside else definitions[name]) | schema
        inside = (*inside, name)
    for key in (
        "title",
        "$defs",
        "discriminator",
        *(key for key in ("default", "additionalProperties") if not schema.get(key)),
    ):
        schema.pop(key, None)
    for key in ("items", "additionalProperties"):
        if isinstance(schema.get(key), dict):
            schema[key] = _plain(schema[key], definitions, inside)
    for key in ("anyOf", "oneOf", "prefixItems"):
        if key in schema:
            schema[key] = [_plain(inner, definitions, inside) for inner in schema[key]]
    if "properties" in schema:
        schema["properties"] = {key: _plain(item, definitions, inside) for key, item in schema["properties"].items()}
    return schema


def parse(parameters: Any, arguments: dict[str, Any]) -> Any:
    """Return the arguments as the tool takes them. Raises ValueError with a few words on each fault."""
    if isinstance(parameters, dict):
        from jsonschema import Draft202012Validator
        from jsonschema.validators import validator_for
        from referencing import Registry

        # An empty registry, so that a `$ref` in someone else's schema is never fetched.
        validator = validator_for(parameters, Draft202012Validator)(parameters, registry=Registry())
        faults = [(fault.absolute_path, fault.message) for fault in validator.iter_errors(arguments)]
        if faults:
            raise ValueError(_describe(faults))
        return arguments
    try:
        return parameters.model_validate(arguments)
    except ValidationError as failure:
        raise ValueError(_describe([(fault["loc"], fault["msg"]) for fault in failure.errors()])) from None


def _describe(faults: list[Any]) -> str:
    return "; ".join(f"{'.'.join(map(str, path))}: {text[:200]}".removeprefix(": ") for path, text in faults[:5])
