"""Puts tool calls together from their fragments, whichever way a server numbers them."""

import json
from dataclasses import dataclass, field
from typing import Any

from buddy.common.coerce import mapping, string, whole
from buddy.model.base import ModelCall
from buddy.model.transport.sse import parse


@dataclass
class PartialCall:
    id: str = ""
    name: str = ""
    pieces: list[str] = field(default_factory=list)
    size: int = 0
    echo: dict[str, Any] = field(default_factory=dict)

    @property
    def complete(self) -> bool:
        return parse("".join(self.pieces)) is not None

    def finished(self) -> ModelCall:
        arguments = whole("".join(self.pieces))
        return ModelCall(whole(self.name), arguments if arguments.strip() else "{}", whole(self.id), self.echo)


class CallAssembly:
    def __init__(self) -> None:
        self.calls: list[PartialCall] = []
        self._by_index: dict[int, PartialCall] = {}

    def add(self, fragment: dict[str, Any]) -> PartialCall:
        function = mapping(fragment.get("function"))
        index, call_id, name = fragment.get("index"), string(fragment.get("id")), string(function.get("name"))
        arguments = function.get("arguments")
        if not isinstance(arguments, str):
            arguments = "" if arguments is None else json.dumps(arguments, ensure_ascii=False)
        call = self._by_index.get(index) if isinstance(index, int) else self._without_index(call_id)
        if call is None or _opens_another(call, call_id, name, arguments):
            self.calls.append(call := PartialCall())
        if isinstance(index, int):
            self._by_index[index] = call
        call.id, call.name = call.id or call_id, call.name or name
        if call.pieces == ["{}"] and arguments.startswith("{"):  # a placeholder, ahead of the real arguments
            call.pieces, call.size = [], 0
        if arguments:
            call.pieces.append(arguments)
            call.size += len(arguments)
        if signature := fragment.get("extra_content"):
            call.echo["extra_content"] = signature
        return call

    def _without_index(self, call_id: str) -> PartialCall | None:
        same = [call for call in self.calls if call_id and call.id == call_id]
        return next(reversed(same or self.calls), None)


def _opens_another(call: PartialCall, call_id: str, name: str, arguments: str) -> bool:
    """Tell whether a fragment starts a new call.

    A call always opens with a name, but some servers repeat the name, and some give no id or reuse one."""
    if not (name and call.name):
        return False
    if name != call.name or (call_id and call.id and call_id != call.id):
        return True
    return arguments.lstrip().startswith("{") and call.complete
