"""With more tools than a request can list, the model looks up those that it needs."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from buddy.toolkit.schema import Arguments
from buddy.toolkit.tool import Call, Caller, Preview, Tool

_FOUND_AT_ONCE = 8
_WORD = re.compile(r"[a-z0-9]+|[^\W_]")


class Lookup(Arguments):
    query: str


class ToolLookup:
    def __init__(self, most_listed: int) -> None:
        self._most_listed = most_listed
        self._found: dict[str, list[str]] = {}
        """By session, the latest last."""

    def forget(self, session: str) -> None:
        self._found.pop(session, None)

    def arrange(self, tools: Sequence[Tool[Any]], servers: Sequence[str]) -> list[Tool[Any]]:
        """Return the tools, each listed only where there is room or it was looked up, and the tool that looks them up.

        That one names `servers`, or the model would have no cause to look."""
        if len(tools) <= self._most_listed:
            return list(tools)

        def available(session: Caller) -> list[Tool[Any]]:
            only = session.options.tools
            allowed = (tool for tool in tools if only is None or tool.name in only)
            return [tool for tool in allowed if tool.offered is None or tool.offered(session)]

        def crowded(session: Caller) -> bool:
            return len(available(session)) > self._most_listed

        def on_demand(tool: Tool[Any]) -> Tool[Any]:
            return replace(tool, listed=lambda by: tool.name in self._found.get(by.id, ()) or not crowded(by))

        async def run(call: Call, wanted: Lookup) -> str:
            return self._look_up(call.session.id, wanted.query, available(call.session))

        description = (
            "Find more tools, by name or by what they do. Those found can then be called. An empty query names all."
        )
        description += f" They come from: {', '.join(sorted(servers))}." if servers else ""
        finder = Tool("find_tools", description, Lookup, run, "read", _preview, offered=crowded)
        return [*map(on_demand, tools), finder]

    def _look_up(self, session: str, query: str, tools: list[Tool[Any]]) -> str:
        words = {word.removesuffix("s") or word for word in _WORD.findall(query.lower())}  # a plural finds its singular
        scores = {tool.name: _score(tool, query, words) for tool in tools}
        best = sorted((tool for tool in tools if scores[tool.name]), key=lambda tool: -scores[tool.name])
        if not (best := best[: min(_FOUND_AT_ONCE, self._most_listed)]):
            return f"There are {len(tools)} tools. Search for one of: {' '.join(scores)}"
        names = [tool.name for tool in best]
        earlier = [name for name in self._found.get(session, ()) if name not in names]
        self._found[session] = [*earlier, *names][-self._most_listed :]
        return "\n".join(json.dumps(tool.declaration["function"], ensure_ascii=False) for tool in best)


async def _preview(call: Call, wanted: Lookup) -> Preview:
    return Preview(wanted.query)


def _score(tool: Tool[Any], query: str, words: set[str]) -> int:
    name, description = tool.name.lower(), tool.description.lower()
    named = any(name.endswith(f"__{part}") or name == part for part in query.lower().split())
    return 100 * named + sum(3 * (word in name) + (word in description) for word in words)
