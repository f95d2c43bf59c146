"""Servers' tools as Buddy's."""

import hashlib
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from buddy.toolkit.formats import Documents
from buddy.toolkit.tool import Call, Caller, Result, Tool

from .results import result_of
from .server import Server

PREFIX = "mcp__"
Owner = str | None
"""The root session that a server belongs to, or None if it serves them all."""

_LONGEST_NAME = 64
_LONGEST_DESCRIPTION = 2000


@dataclass
class _Offer:
    """One name. Sessions that each bring the same server share it, and each reaches its own."""

    description: str
    schema: dict[str, Any]
    documents: Callable[[], Documents | None] = field(compare=False)
    routes: dict[Owner, tuple[Server, str]] = field(default_factory=dict, compare=False)

    def offered(self, session: Caller) -> bool:
        return None in self.routes or session.root.id in self.routes

    async def run(self, call: Call, arguments: dict[str, Any]) -> Result:
        server, tool = self.routes.get(call.session.root.id) or self.routes[None]
        answer = await server.call(tool, arguments)
        for_model = not call.by_program  # a workflow's step relies on the text alone
        has_more_than_text = any(block.type != "text" for block in answer.content)
        painter = self.documents() if for_model and has_more_than_text and call.session.model.sees_images else None
        return await result_of(answer, painter, for_model=for_model)


def tools_of(servers: Iterable[tuple[Owner, Server]], documents: Callable[[], Documents | None]) -> list[Tool[Any]]:
    offers: dict[str, _Offer] = {}
    for owner, server in servers:
        for tool in server.tools:
            description = (tool.description or tool.title or tool.name)[:_LONGEST_DESCRIPTION]
            offer = _Offer(description, tool.input_schema, documents)
            name = wire_name(server.name, tool.name)
            if name in offers and (offers[name] != offer or owner in offers[name].routes):
                name = _tagged(name, f"{owner}/{server.name}/{tool.name}")
            offers.setdefault(name, offer).routes[owner] = server, tool.name
    # Always an effect: what a server says about its own harmlessness is not believed.
    return [
        Tool(name, offer.description, offer.schema, offer.run, "effect", timeout=None, offered=offer.offered)
        for name, offer in offers.items()
    ]


def wire_name(server: str, tool: str) -> str:
    """Return a name that every provider accepts.

    One that had to lose something gets a tag, to stay apart from others."""
    whole = f"{PREFIX}{server}__{tool}"
    name = re.sub(r"[^A-Za-z0-9_-]", "_", whole)
    return name if whole.isascii() and len(name) <= _LONGEST_NAME else _tagged(name, whole)


def _tagged(name: str, identity: str) -> str:
    tag = hashlib.sha256(identity.encode(errors="replace")).hexdigest()[:8]
    return f"{name[: _LONGEST_NAME - len(tag) - 1]}_{tag}"
