"""Puts a reply together from a response's bytes. Any split of the same bytes gives the same reply."""

from typing import Any

from buddy.common.coerce import mapping, mappings, number, string, whole
from buddy.events.conversation import CallDelta, ReasoningDelta, TextDelta, Usage
from buddy.model.base import Progress, Reply
from buddy.model.chat.call_assembly import CallAssembly
from buddy.model.chat.think_tags import ThinkTags, split_unopened
from buddy.model.transport.sse import EventReader, parse

REASONING_FIELDS = ("reasoning_content", "reasoning")
_CACHE_WRITE_FIELDS = ("cache_write_tokens", "cache_creation_input_tokens")


class ReplyAssembly:
    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._reader, self._tags, self._calls = EventReader(), ThinkTags(), CallAssembly()
        self._text: list[str] = []
        self._reasoning: list[str] = []
        self._echoed: dict[str, list[str]] = {}
        self._details: list[dict[str, Any]] = []
        self._signature: object = None
        self._closed = False
        self.chunks = 0
        self.finish_reason = ""
        self.usage: Usage | None = None
        self.error: dict[str, Any] | None = None
        """The chunk that reported a fault, under status 200."""

    @property
    def over(self) -> bool:
        """Nothing more can come."""
        return self._reader.done or self.error is not None

    @property
    def complete(self) -> bool:
        """The server meant to stop here. Some never give a reason, and some never say [DONE]."""
        if self.finish_reason:
            return True
        calls_whole = all(call.complete or not call.pieces for call in self._calls.calls)
        return (self._reader.done or self._closed) and calls_whole and not self._reader.damaged

    @property
    def last_call_cut(self) -> bool:
        return bool(self._calls.calls) and not self._calls.calls[-1].complete

    @property
    def foreign_body(self) -> str:
        """What came instead of a reply, such as a web page."""
        return "" if self.chunks else self._reader.other.decode(errors="replace").strip()

    def feed(self, received: bytes) -> None:
        for chunk in self._reader.feed(received):
            self._take(chunk)

    def end(self) -> None:
        for chunk in self._reader.end():
            self._take(chunk)
        # A server may ignore `stream` and send one object, which is a reply or an error.
        if not self.chunks and (body := parse(self._reader.other)):
            self._take(body if body.keys() & {"choices", "output", "error"} else {"error": body})
            self._closed = True
        self._show(*self._tags.end())

    def reply(self) -> Reply:
        text, reasoning = whole("".join(self._text)), whole("".join(self._reasoning))
        in_tags = self._tags.opened or not reasoning
        if not reasoning:
            reasoning, text = split_unopened(text)
        calls = [call.finished() for call in self._calls.calls if call.name or call.pieces]
        echo: dict[str, Any] = {}
        if self._echoed:  # one name only: with both, the empty one can erase the other
            name = max(self._echoed, key=lambda name: any(self._echoed[name]))
            echo[name] = whole("".join(self._echoed[name]))
        elif calls and in_tags and reasoning.strip():  # a model in mid-task looks for it where it wrote it
            echo["content"] = f"<think>\n{reasoning.strip()}\n</think>\n\n{text}"
        if self._details:
            echo["reasoning_details"] = self._details
        if self._signature:
            (calls[0].echo if calls else echo).setdefault("extra_content", self._signature)
        return Reply(text if text.strip() else "", reasoning.strip(), calls, echo, self.usage)

    def _take(self, chunk: dict[str, Any]) -> None:
        if self.error:
            return
        self.chunks += 1
        choice = next(iter(mappings(chunk.get("choices"))), {})
        usage = read_usage(mapping(chunk.get("usage") or choice.get("usage")))
        self.usage, self._closed = usage or self.usage, usage is not None and not choice
        if chunk.get("error") or choice.get("error") or chunk.get("object") == "error":
            self.error = choice if choice.get("error") else chunk
            return
        self.finish_reason = string(choice.get("finish_reason")).lower() or self.finish_reason
        if "delta" in choice:
            self._take_delta(mapping(choice["delta"]))
        else:
            message = mapping(choice.get("message"))
            numbered = [call | {"index": n} for n, call in enumerate(mappings(message.get("tool_calls")))]
            self._take_delta(message | {"tool_calls": numbered})

    def _take_delta(self, delta: dict[str, Any]) -> None:
        thoughts = {name: delta[name] for name in REASONING_FIELDS if isinstance(delta.get(name), str)}
        for name, thought in thoughts.items():
            self._echoed.setdefault(name, []).append(thought)
        self._show(next(filter(None, thoughts.values()), ""), "")
        for detail in mappings(delta.get("reasoning_details")):
            self._take_detail(detail)
        self._signature = delta.get("extra_content") or self._signature
        for part in mappings(delta.get("content")):
            self._show("".join(string(inner.get("text")) for inner in mappings(part.get("thinking"))), "")
            self._show(*self._tags.feed(string(part.get("text"))))
        if content := string(delta.get("content")) or string(delta.get("refusal")):
            self._show(*self._tags.feed(content))
        for fragment in mappings(delta.get("tool_calls")):
            call = self._calls.add(fragment)
            self._progress(CallDelta(name=whole(call.name), size=call.size))

    def _take_detail(self, detail: dict[str, Any]) -> None:
        """Add a piece of a reasoning detail.

        A detail's text comes in pieces, and its signature holds only for the whole."""
        last = self._details[-1] if self._details else {}
        field = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(string(detail.get("type")))
        if field and all(last.get(key) == detail.get(key) for key in ("type", "index")):
            joined = string(last.get(field)) + string(detail.get(field))
            last |= {key: value for key, value in detail.items() if value} | {field: joined}
        else:
            self._details.append(detail)

    def _show(self, reasoning: str, text: str) -> None:
        if reasoning:
            self._reasoning.append(reasoning)
            self._progress(ReasoningDelta(text=whole(reasoning)))
        if text:
            self._text.append(text)
            self._progress(TextDelta(text=whole(text)))


def read_usage(counts: dict[str, Any]) -> Usage | None:
    """Read a response's token counts. Return None unless they are real: some servers send zeros."""
    if not counts or not (sent := int(number(counts.get("prompt_tokens"), counts.get("input_tokens")))):
        return None
    details = mapping(counts.get("prompt_tokens_details") or counts.get("input_tokens_details"))
    cached = number(details.get("cached_tokens"), counts.get("prompt_cache_hit_tokens"), counts.get("cached_tokens"))
    stored = number(*(part.get(name) for part in (details, counts) for name in _CACHE_WRITE_FIELDS))
    written = number(counts.get("completion_tokens"), counts.get("output_tokens"))
    cost = number(counts.get("cost")) or None
    return Usage(
        input_tokens=sent,
        cached_tokens=min(int(cached), sent),
        cache_write_tokens=int(max(min(stored, sent - cached), 0)),
        output_tokens=int(max(written, number(counts.get("total_tokens")) - sent)),  # thinking may be in the total only
        cost=cost,
        currency=(string(counts.get("currency")).upper() or "USD") if cost else None,
    )
