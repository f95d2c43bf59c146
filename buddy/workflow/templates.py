"""`{{field}}` and `{{field.key}}` in a step's texts and arguments."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from buddy.workflow.quoting import for_bash, for_powershell, for_python

_REFERENCE = re.compile(r"\{\{\s*([\w-]+(?:\.[\w-]+)*)\s*\}\}")
_QUOTING = {"bash": for_bash, "powershell": for_powershell, "python": for_python}


class MissingKey(Exception):
    """A field is not JSON with the key that a template asks for."""


def references(template: Any) -> Iterator[list[str]]:
    """Yield each field that a text, list or mapping refers to, followed by its keys."""
    if isinstance(template, str):
        yield from (found.split(".") for found in _REFERENCE.findall(template))
    elif isinstance(template, dict | list):
        for item in template.values() if isinstance(template, dict) else template:
            yield from references(item)


def fill_text(template: str, state: Mapping[str, str]) -> str:
    """Fill in a text's fields.

    What is filled in is never read as a template. A field that no step has written yet is empty."""
    return _REFERENCE.sub(lambda found: _as_text(_look_up(found[1], state)), template)


def fill(template: Any, state: Mapping[str, str]) -> Any:
    """Fill in a tool's arguments. A `{{field.key}}` that stands alone keeps its JSON type."""
    if isinstance(template, dict):
        return {name: fill(item, state) for name, item in template.items()}
    if isinstance(template, list):
        return [fill(item, state) for item in template]
    if not isinstance(template, str):
        return template
    alone = _REFERENCE.fullmatch(template)
    return _look_up(alone[1], state) if alone else fill_text(template, state)


def fill_code(template: str, state: Mapping[str, str], language: str) -> str:
    """Fill in a command or Python code. Fields are data, unless one is all of it. Raises Unquotable, and blocks."""
    pieces = _REFERENCE.split(template)
    if len(pieces) == 1 or _REFERENCE.fullmatch(template.strip()):
        return fill_text(template, state)
    values = [_as_text(_look_up(reference, state)) for reference in pieces[1::2]]
    return _QUOTING[language](pieces[::2], values)


def json_object(text: str) -> dict[str, Any] | None:
    """Return the JSON object in a text, whatever fence or remark a model has put around it."""
    try:
        found: dict[str, Any] = json.JSONDecoder().raw_decode(text, text.index("{"))[0]
    except (ValueError, RecursionError):
        return None
    return found


def _look_up(reference: str, state: Mapping[str, str]) -> Any:
    name, *keys = reference.split(".")
    if name not in state or not keys:
        return state.get(name, "")
    value: Any = json_object(state[name])
    for key in keys:
        if not isinstance(value, dict) or key not in value:
            raise MissingKey(reference)
        value = value[key]
    return value


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)
