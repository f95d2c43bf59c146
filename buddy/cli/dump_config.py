"""`buddy --dump-config`: the resolved settings with the origin of each value. It runs no plugin."""

import json
import re
import sys
from argparse import Namespace
from collections.abc import Iterator
from typing import Any

from buddy.cli.launching import prepare
from buddy.config.settings import Row
from buddy.plugins.loader import check_row
from buddy.safety.trust import has_own_settings
from buddy.service.launch import Launch
from buddy.text.i18n import tr
from buddy.text.plain import printable

_MASK = "********"
_SECRET_NAME = re.compile(
    r"(key|token|secret|password|passphrase|auth\w*|credentials?)$|^(headers|env|webhooks?)$", re.IGNORECASE
)
_SECRET_IN_TEXT = re.compile(
    r"(?<=://)(?:[^/@:\s]*:.*|[^/@\s]+)(?=@)"  # a password that was pasted unescaped may hold anything
    r"|(?:(?<=key=)|(?<=token=)|(?<=secret=)|(?<=password=)|(?<=bearer ))[^&\s]+",
    re.IGNORECASE,
)


async def run(flags: Namespace) -> int:
    launch = prepare(flags)
    if flags.json:
        print(json.dumps(list(map(_as_json, launch.rows.values())), ensure_ascii=False, default=str))
    else:
        _print_rows(launch)
    sys.stdout.flush()  # a fault comes last, where it is seen, and the tree helps to mend it
    for row in launch.rows.values():
        check_row(row, launch.rows)
    return 0


def _print_rows(launch: Launch) -> None:
    if has_own_settings(launch.config) and not launch.config.trusted:
        print("#", tr("Skipped {path}: this folder is not trusted. Add --trust to load it.", path=".buddy/"))
    for row in launch.rows.values():
        print(f"{row.id}:")
        for line, origin in _lines(row, _values(row), ()):
            print(printable(f"{line:<50} # {origin}" if origin else line))


def _as_json(row: Row) -> dict[str, Any]:
    origins = {".".join(path): origin for path, origin in row.origins.items() if path}
    facts = {"id": row.id, "plugin": row.plugin, "disabled": row.disabled, "options": _masked(row.options, False)}
    return facts | {"origins": {"plugin": row.origin_of(("plugin",)), **origins}}


def _values(row: Row) -> dict[str, Any]:
    return {"plugin": row.plugin, **({"disabled": True} if row.disabled else {}), **_masked(row.options, False)}


def _masked(value: Any, secret: bool) -> Any:
    if isinstance(value, dict):
        return {key: _masked(item, _holds_secret(str(key), secret)) for key, item in value.items()}
    if isinstance(value, list):  # as in a server's `args: [--api-key, abc]`
        flags = [str(item).startswith("-") and bool(_SECRET_NAME.search(str(item))) for item in value]
        return [_masked(item, secret or after_flag) for item, after_flag in zip(value, [False, *flags], strict=False)]
    if secret and value is not None and not re.fullmatch(r"\$\{\w+\}", str(value)):
        return _MASK
    return _SECRET_IN_TEXT.sub(_MASK, value) if isinstance(value, str) else value


def _holds_secret(key: str, within_secret: bool) -> bool:
    """Tell whether a setting must be hidden. A webhook's whole URL is its key, so only its `kind` shows."""
    return (within_secret and key != "kind") or bool(_SECRET_NAME.search(key))


def _lines(row: Row, values: dict[str, Any], path: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    for key, value in values.items():
        start = f"{'  ' * (len(path) + 1)}{key}:"
        if isinstance(value, dict) and value:
            yield start, ""
            yield from _lines(row, value, (*path, str(key)))
        else:
            yield f"{start} {json.dumps(value, ensure_ascii=False, default=str)}", row.origin_of((*path, str(key)))
