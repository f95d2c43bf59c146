"""Repairs the mistakes that models make in a call's arguments, where the meaning is certain."""

import contextlib
import json
import re
from collections.abc import Collection, Mapping
from functools import reduce
from typing import Any

from buddy.common.coerce import mapping, mappings, string

# What other agents' tools call the same thing. Case, hyphens and underscores do not count.
_OTHER_NAMES = {
    "path": "filepath filename file targetfile directory dirpath",
    "content": "contents filetext text",
    "old_text": "oldstring oldstr",
    "new_text": "newstring newstr",
    "command": "cmd",
    "background": "runinbackground",
    "pattern": "regex",
    "query": "q",
    "include": "glob",
    "items": "todos tasks",
    "text": "content",
    "source": "src from",
    "target": "destination dest dst to",
}
_OTHER_VALUES = {"done": "completed complete finished", "active": "inprogress", "pending": "todo notstarted"}
_CONTAINERS: dict[type, str] = {list: "array", dict: "object"}

Schema = Mapping[str, Any]


def repair_arguments(schema: Schema, value: Any) -> Any:
    """Return `value` with the names and shapes that `schema` asks for.

    A name that the schema declares never changes."""
    return _repaired([schema], value, schema)


def _repaired(schemas: list[Schema], value: Any, root: Schema) -> Any:
    shapes = _shapes(schemas, root)
    kinds = [kind for shape in shapes for kind in _types(shape)]
    if isinstance(value, str) and "string" not in kinds:
        with contextlib.suppress(ValueError, RecursionError):
            # Through UTF-8 and back, since half of a surrogate pair could not be stored.
            parsed = json.loads(json.dumps(json.loads(value), ensure_ascii=False).encode(errors="replace"))
            value = parsed if _CONTAINERS.get(type(parsed)) in kinds else value
    if isinstance(value, list):
        return [_repaired([mapping(shape.get("items")) for shape in shapes], item, root) for item in value]
    if isinstance(value, dict):
        return _repaired_object([mapping(shape.get("properties")) for shape in shapes], value, root)
    choices = {choice for shape in shapes for choice in shape.get("enum", ()) if isinstance(choice, str)}
    return _meant(value, choices, _OTHER_VALUES) if isinstance(value, str) else value


def _repaired_object(fields: list[Schema], given: dict[str, Any], root: Schema) -> dict[str, Any]:
    declared = {name for group in fields for name in group}
    meant = [_meant(name, declared, _OTHER_NAMES) for name in given]
    # Two arguments for one name leave a doubt, so both stay as they are.
    names = [new if meant.count(new) == 1 else old for old, new in zip(given, meant, strict=True)]
    return {
        name: _repaired([mapping(group.get(name)) for group in fields], value, root)
        for name, value in zip(names, given.values(), strict=True)
    }


def _shapes(schemas: list[Schema], root: Schema) -> list[Schema]:
    """Return the schemas with all that their unions and references lead to, which is how most tools declare an optional
    list."""
    found: dict[int, Schema] = {}
    waiting = list(schemas)
    while waiting:
        if id(schema := waiting.pop()) not in found:
            found[id(schema)] = schema
            waiting += [branch for key in ("anyOf", "oneOf", "allOf") for branch in mappings(schema.get(key))]
            if (pointer := string(schema.get("$ref"))).startswith("#"):
                waiting.append(reduce(lambda node, step: mapping(node.get(step)), pointer.split("/")[1:], root))
    return list(found.values())


def _types(schema: Schema) -> list[str]:
    kinds = schema.get("type", [])
    return kinds if isinstance(kinds, list) else [kinds]


def _meant(word: str, valid: Collection[str], others: Mapping[str, str]) -> str:
    if word in valid:
        return word
    bare = _bare(word)
    matches = [name for name in valid if bare == _bare(name) or bare in others.get(name, "").split()]
    return matches[0] if len(matches) == 1 else word


def _bare(word: str) -> str:
    return re.sub(r"[-_ ]", "", word).lower()
