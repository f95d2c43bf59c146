"""Changes one row of a settings file in place, so that the user's other lines and comments stay as written.

ruamel.yaml cannot do this: it re-indents other rows, drops the comments that follow a removed key, and empties a file
that holds only comments. `tests/config/test_settings_file.py` has these cases.
"""

import json
from pathlib import Path

import yaml

from buddy.common.coerce import mapping
from buddy.common.errors import BuddyError, UsageError
from buddy.config.home import write_private
from buddy.config.yaml_file import YamlFile, yaml_text
from buddy.text.decoding import OF_SETTINGS, UTF_8, detect
from buddy.text.i18n import tr

_DEFAULT_PLUGIN = "openai"


def rewrite_row(path: Path, row: str, plugin: str | None, options: dict[str, str | None]) -> None:
    """Set these options; None takes one out. If the row ran another plugin than `plugin`, it starts afresh."""
    try:
        data, text = (path.read_bytes(), yaml_text(path)) if path.exists() else (b"", "")
        encoding, newline = detect(data, among=OF_SETTINGS) or UTF_8, "\r\n" if b"\r" in data else "\n"
        before = YamlFile.parse(text, str(path)).data
        kept = mapping(before.get(row))
        if plugin not in (None, kept.get("plugin", _DEFAULT_PLUGIN)):
            kept = {} if plugin == _DEFAULT_PLUGIN else {"plugin": plugin}
        wanted = {name: value for name, value in (kept | options).items() if value is not None or name not in options}
        text += "" if text.endswith("\n") or not text else "\n"
        after = {name: value for name, value in (before | {row: wanted}).items() if name != row or wanted}
        for attempt in (_edited(text, row, options), _replaced(text, row, wanted)):
            if encoding.keeps(data) and _means(attempt, after):
                write_private(path, encoding.encode(attempt.replace("\n", newline)))
                return
    except OSError as error:
        raise BuddyError(tr("Cannot save {name}: {reason}.", name=path, reason=error.strerror)) from None
    raise BuddyError(tr("Cannot change {name} without harm to the rest of it. Edit its {row} row.", name=path, row=row))


def _edited(text: str, row: str, options: dict[str, str | None]) -> str:
    """Return the text with a block row changed. The options go first in it, in place of their old lines."""
    key, node = _find(yaml.compose(text), row)
    if not (key and isinstance(node, yaml.MappingNode) and node.value and not node.flow_style):
        return text
    lines, indent = text.split("\n"), " " * node.value[0][0].start_mark.column
    for name, value in reversed(node.value):
        if name.value in options:
            comment = lines[value.end_mark.line][value.end_mark.column :].strip()
            lines[name.start_mark.line : value.end_mark.line + 1] = [indent + comment] if comment else []
    new = [f"{indent}{name}: {json.dumps(value, ensure_ascii=False)}" for name, value in options.items() if value]
    lines[key.start_mark.line + 1 : key.start_mark.line + 1] = new
    return "\n".join(lines)


def _replaced(text: str, row: str, options: dict[str, object]) -> str:
    """Return the text with a row replaced. The old row turns into comments, unless no options are left."""
    new = yaml.safe_dump({row: options}, allow_unicode=True, sort_keys=False) if options else ""
    key, node = _find(yaml.compose(text), row)
    if key is None or node is None:
        return text + new
    lines = text.split("\n")
    first, end = key.start_mark.line, max(node.end_mark.line + bool(node.end_mark.column), key.start_mark.line + 1)
    old = [f"# {line}".rstrip() for line in lines[first:end]]
    lines[first:end] = [*old, new.rstrip("\n")] if options else [line for line in lines[first:end] if line[:1] == "#"]
    return "\n".join(lines)


def _find(root: yaml.Node | None, row: str) -> tuple[yaml.Node | None, yaml.Node | None]:
    pairs = root.value if isinstance(root, yaml.MappingNode) else []
    return next(((key, node) for key, node in pairs if key.value == row), (None, None))


def _means(text: str, data: dict[str, object]) -> bool:
    try:
        return YamlFile.parse(text, "").data == data
    except UsageError:
        return False
