"""Reads a YAML mapping and remembers the line of every key, so that an error can point at it."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from buddy.common.errors import UsageError
from buddy.text.decoding import decode_settings
from buddy.text.i18n import later, tr

KeyPath = tuple[str, ...]

_FENCED = r"(\s*)```\w*[ \t]*(\n.*\n)```\s*"
_COMMON_MISTAKES = {
    r"^ *[\t\u3000]": later("Indent with plain spaces, not tabs or full-width ones."),
    r"^[\s-]*[\w-]+ *：": later("Use a plain colon and a space, not a full-width colon."),
    r"^[\s-]*[\w-]+:[^\s/]": later("Put a space after the colon."),
    r"[{\[].*\s\$\{": later("Inside braces or brackets, put a variable in quotes."),
    r":\s+\{\{": later("Put a value that starts with two braces in quotes."),
    r'"[^"]*\\': later("Put text that has backslashes in single quotes."),
}


def _integer(loader: yaml.SafeLoader, node: yaml.ScalarNode) -> int | str:
    return loader.construct_yaml_int(node) if re.fullmatch(r"[-+]?(0|[1-9][\d_]*)", node.value) else str(node.value)


# YAML would read the key 000123 as 83, 12:30 as 750, and the header 2024-10-21 as a date. They stay as written.
_Loader: Any = type("_Loader", (getattr(yaml, "CSafeLoader", yaml.SafeLoader),), {})
_Loader.add_constructor("tag:yaml.org,2002:int", _integer)
_Loader.add_constructor("tag:yaml.org,2002:timestamp", yaml.SafeLoader.construct_yaml_str)


def yaml_text(path: Path) -> str:
    """Read a YAML file without what comes along from a web page or a chat: no-break spaces and a code fence.

    Raises OSError."""
    text = decode_settings(path.read_bytes()).replace("\xa0", " ")
    return "".join(fenced.groups()) if (fenced := re.fullmatch(_FENCED, text, re.S)) else text


@dataclass(frozen=True)
class YamlFile:
    name: str
    data: dict[str, Any]
    lines: dict[KeyPath, int] = field(default_factory=dict)

    @classmethod
    def read(cls, path: Path, name: str | None = None) -> "YamlFile":
        name = name or str(path)
        try:
            return cls.parse(yaml_text(path), name)
        except OSError as error:
            raise UsageError(tr("Cannot read {name}: {reason}.", name=name, reason=error.strerror)) from None

    @classmethod
    def parse(cls, text: str, name: str) -> "YamlFile":
        try:
            loader = _Loader(text)
            node = loader.get_single_node()
            lines = _key_lines(node, name) if node else {}
            data = loader.construct_document(node) if node else None
        except (yaml.YAMLError, ValueError, RecursionError) as error:
            line, fix = _locate_mistake(text, error)
            reason = getattr(error, "problem", None) or str(error).partition("\n")[0]
            message = tr("{where}: this is not valid YAML ({reason}).", where=f"{name}:{line}", reason=reason)
            raise UsageError(f"{message} {fix}") from None
        if not isinstance(data, dict | None):
            raise UsageError(tr("{where}: expected lines of the form `name: value`.", where=f"{name}:1"))
        return cls(name, {str(key): value for key, value in (data or {}).items()}, lines)

    def where(self, *path: str) -> str:
        """Return FILE:LINE of the key at `path`, or of the nearest one above it."""
        while path and path not in self.lines:
            path = path[:-1]
        return f"{self.name}:{self.lines[path]}" if path else self.name

    def under(self, key: str) -> "YamlFile":
        data = self.data.get(key) or {}
        if not isinstance(data, dict):
            raise UsageError(tr("{where}: expected lines of the form `name: value`.", where=self.where(key)))
        return YamlFile(self.name, data, {path[1:]: line for path, line in self.lines.items() if path[0] == key})


def _locate_mistake(text: str, error: Exception) -> tuple[int, str]:
    """Return the line to mend, and how. The parser often stumbles only on the line after it."""
    marks = [mark.line for name in ("problem_mark", "context_mark") if (mark := getattr(error, name, None))] or [0]
    lines = dict(enumerate(text.split("\n")))
    for number in (marks[0], marks[0] - 1, marks[-1]):
        for pattern, fix in _COMMON_MISTAKES.items():
            if re.search(pattern, lines.get(number, "")):
                return number + 1, tr(fix)
    return marks[0] + 1, tr("Check its indentation, quotes and brackets.")


def _key_lines(node: yaml.Node, name: str, path: KeyPath = ()) -> dict[KeyPath, int]:
    if isinstance(node, yaml.MappingNode):
        children = [(str(key.value), key, value) for key, value in node.value]
    elif isinstance(node, yaml.SequenceNode):
        children = [(str(index), item, item) for index, item in enumerate(node.value)]
    else:
        return {}
    lines: dict[KeyPath, int] = {}
    for key, marker, value in children:
        line = marker.start_mark.line + 1
        if (*path, key) in lines:  # YAML would silently drop the first, and with it perhaps a deny rule
            raise UsageError(tr("{where}: {key} appears twice. Merge the two.", where=f"{name}:{line}", key=key))
        lines |= {(*path, key): line} | _key_lines(value, name, (*path, key))
    return lines
