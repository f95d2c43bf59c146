"""The model's questions in the protocol's terms, and the answers in the model's."""

import contextlib
import re
from collections.abc import Iterator, Mapping
from pathlib import PurePath
from typing import Any, Literal

from pydantic import Field

from buddy.host.base import Host
from buddy.host.sensitive import is_secret
from buddy.text.plain import one_line
from buddy.toolkit.schema import Arguments
from buddy.toolkit.tool import ToolError

from .server import LanguageServer, path_of, source_of

Position = dict[str, int]

_MOST_LINES = 200
_MOST_TRIES = 8
_KINDS = {2: "module", 5: "class", 6: "method", 9: "constructor", 10: "enum", 11: "interface", 12: "function"}
_WITH_LOCALS = (6, 9, 12)
_VARIABLE = 13


class Query(Arguments):
    action: Literal["definition", "references", "hover", "symbols"]
    path: str
    symbol: str = ""
    line: int | None = Field(None, description="Where the symbol is; else its first use")


async def answer(host: Host, server: LanguageServer, path: PurePath, query: Query) -> str:
    text = await source_of(host, path)
    document = {"textDocument": {"uri": path.as_uri()}}
    positions = [] if query.action == "symbols" else _positions(text, query.symbol, query.line)
    async with server:
        server.show(path, text)
        if query.action == "hover":
            found = await _first_answer(server, "textDocument/hover", document, positions)
            lines = _hover_text((found or {}).get("contents")).splitlines()
        elif query.action != "symbols":
            context = {"context": {"includeDeclaration": True}} if query.action == "references" else {}
            found = await _first_answer(server, f"textDocument/{query.action}", document | context, positions)
            lines = await _places(host, [found] if isinstance(found, dict) else found or [])
        elif query.symbol:
            await server.request("textDocument/documentSymbol", document)  # answered only once it has read the project
            found = await server.request("workspace/symbol", {"query": query.symbol})
            lines = await _places(host, [symbol["location"] for symbol in found or []])
        else:
            lines = list(_outline(await server.request("textDocument/documentSymbol", document) or []))
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES:] = [f"[{len(lines) - _MOST_LINES} more]"]
    return "\n".join(lines) or "The language server found nothing."


async def _first_answer(
    server: LanguageServer, method: str, params: Mapping[str, Any], positions: list[Position]
) -> Any:
    """Ask at each position until the server answers.

    A name's first use is often in a comment, of which the server knows nothing."""
    for position in positions[:_MOST_TRIES]:
        if found := await server.request(method, {**params, "position": position}):
            return found
    return None


def _positions(text: str, symbol: str, line: int | None) -> list[Position]:
    """Return the positions of a symbol.

    Models cannot count columns, so they name the symbol. In `a.b`, `b` is meant."""
    if not symbol:
        raise ToolError("Give the symbol's name.", "bad_arguments")
    pattern = re.compile(rf"(?<!\w){re.escape(symbol)}(?!\w)")
    positions = []
    for number, content in enumerate(text.split("\n")):
        for found in pattern.finditer(content) if line in (None, number + 1) else ():
            before = content[: found.start() + symbol.rfind(".") + 1]
            positions.append({"line": number, "character": len(before.encode("utf-16-le")) // 2})
    if not positions:
        raise ToolError(f"{symbol!r} is not {'in the file' if line is None else f'on line {line}'}.", "not_found")
    return positions


async def _places(host: Host, locations: list[dict[str, Any]]) -> list[str]:
    sources: dict[PurePath, list[str]] = {}
    places: list[str] = []
    for location in locations:
        path, line = path_of(host, location.get("uri") or location["targetUri"]), _line(location)
        if path not in sources and len(places) < _MOST_LINES:
            sources[path] = await _quotable_lines(host, path)
        quoted = "".join(sources.get(path, [])[line - 1 : line])
        places.append(f"{host.shown(path)}:{line}: {one_line(quoted, 200)}".removesuffix(": "))
    return places


async def _quotable_lines(host: Host, path: PurePath) -> list[str]:
    """Return a file's lines, or none if reading it would need approval."""
    with contextlib.suppress(OSError, ToolError):
        path = await host.resolve(path)
        if path.is_relative_to(host.workspace) and not is_secret(path):
            return (await source_of(host, path)).split("\n")
    return []


def _line(item: dict[str, Any]) -> int:
    span = item.get("selectionRange") or item.get("targetSelectionRange") or item.get("location", item).get("range")
    return int(span["start"]["line"]) + 1 if span else 1


def _outline(symbols: list[dict[str, Any]], depth: int = 0) -> Iterator[str]:
    for symbol in sorted(symbols, key=_line):
        yield f"{_line(symbol)}: {'  ' * depth}" + f"{_KINDS.get(symbol['kind'], '')} {symbol['name']}".lstrip()
        children = symbol.get("children") or []
        if symbol["kind"] in _WITH_LOCALS:
            children = [child for child in children if child["kind"] != _VARIABLE]
        yield from _outline(children, depth + 1)


def _hover_text(contents: Any) -> str:
    if isinstance(contents, list):
        return "\n\n".join(map(_hover_text, contents))
    return str(contents["value"] if isinstance(contents, dict) else contents or "")
