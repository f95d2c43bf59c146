"""Puts a reply together from the Responses API's events, by reading each as the chat delta that says the same."""

from typing import Any

from buddy.common.coerce import mapping, mappings, number, string
from buddy.model.base import Progress, Reply
from buddy.model.chat.assembly import ReplyAssembly, read_usage
from buddy.model.messages import RESPONSES_ECHO

_FINISH_REASONS = {"max_output_tokens": "length", "content_filter": "content_filter"}


class ResponsesAssembly(ReplyAssembly):
    def __init__(self, progress: Progress) -> None:
        super().__init__(progress)
        self._items: dict[int, dict[str, Any]] = {}
        """The finished items, by their place in the output."""
        self._streamed: set[int] = set()
        self._opened: set[int] = set()
        self._last_part: dict[str, object] = {}

    @property
    def over(self) -> bool:
        return super().over or bool(self.finish_reason)

    @property
    def complete(self) -> bool:
        return bool(self.finish_reason)

    def reply(self) -> Reply:
        reply, items = super().reply(), self._items.values()
        # With nothing stored, the server could not look up a reasoning item that lacks its content.
        reasoning = [
            {name: item[name] for name in ("type", "id", "summary", "encrypted_content") if name in item}
            for item in items
            if item.get("type") == "reasoning" and item.get("encrypted_content")
        ]
        phase = next((item["phase"] for item in reversed(items) if item.get("phase")), None)
        reply.echo = {RESPONSES_ECHO: {"reasoning": reasoning, "phase": phase}} if reasoning or phase else {}
        return reply

    def _take(self, chunk: dict[str, Any]) -> None:
        if self.error or self.finish_reason:
            return
        self.chunks += 1
        place, kind = int(number(chunk.get("output_index"))), string(chunk.get("type")).removeprefix("response.")
        if kind == "error" or chunk.get("error"):
            self.error = chunk
        elif kind in ("completed", "incomplete", "failed") or "output" in chunk:
            self._finish(mapping(chunk.get("response")) or chunk)
        elif kind == "output_item.added":
            self._open(place, mapping(chunk.get("item")))
        elif kind == "output_item.done":
            self._close(place, mapping(chunk.get("item")))
        elif kind.endswith(".delta"):
            self._write(kind.removesuffix(".delta"), place, string(chunk.get("delta")), chunk.get("summary_index"))

    def _open(self, place: int, item: dict[str, Any]) -> None:
        if item.get("type") == "function_call" and place not in self._opened:
            self._opened.add(place)
            call = {"index": place, "id": item.get("call_id"), "function": {"name": item.get("name")}}
            self._take_delta({"tool_calls": [call]})

    def _write(self, kind: str, place: int, text: str, part: object = None) -> None:
        if not text:
            return
        self._streamed.add(place)
        if kind == "function_call_arguments":
            self._take_delta({"tool_calls": [{"index": place, "function": {"arguments": text}}]})
            return
        gap = "" if self._last_part.get(kind, (place, part)) == (place, part) else "\n\n"
        self._last_part[kind] = place, part
        if kind in ("output_text", "refusal"):
            self._take_delta({"content": gap + text})
        elif kind in ("reasoning_summary_text", "reasoning_text"):
            self._show(gap + text, "")

    def _close(self, place: int, item: dict[str, Any]) -> None:
        """Finish an output item. A gateway may send an item whole, with no deltas before it."""
        self._items[place] = item
        self._open(place, item)
        if place in self._streamed:
            return
        match item.get("type"):
            case "function_call":
                self._write("function_call_arguments", place, string(item.get("arguments")))
            case "message":
                self._write("output_text", place, _text(item.get("content"), ""))
            case "reasoning":
                self._write("reasoning_summary_text", place, _text(item.get("summary"), "\n\n"))

    def _finish(self, response: dict[str, Any]) -> None:
        self.usage = read_usage(mapping(response.get("usage")))
        if response.get("error") or response.get("status") == "failed":
            self.error = {"error": response.get("error") or "failed"}
            return
        if not self._items:
            for place, item in enumerate(mappings(response.get("output"))):
                self._close(place, item)
        cause = string(mapping(response.get("incomplete_details")).get("reason"))
        self.finish_reason = _FINISH_REASONS.get(cause, "error") if response.get("status") == "incomplete" else "stop"


def _text(parts: object, gap: str) -> str:
    return gap.join(string(part.get("text") or part.get("refusal")) for part in mappings(parts))
