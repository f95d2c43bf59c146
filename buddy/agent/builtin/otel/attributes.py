"""What a span says, in the names of OpenTelemetry's GenAI conventions. Buddy's own start with `buddy.`."""

import json
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

from buddy.events.calls import ToolResult
from buddy.events.conversation import AssistantMessage, Usage, UserMessage
from buddy.model.base import Model
from buddy.model.providers import provider_at

Attributes = dict[str, Any]

_LONGEST_TEXT = 16_000
_PROVIDER_NAMES = {"azure": "azure.ai.openai", "gemini": "gcp.gemini", "mistral": "mistral_ai", "xai": "x_ai"}
"""Where the conventions' name is not ours in lower case."""


def of_model(model: Model) -> Attributes:
    found: Attributes = {"gen_ai.request.model": model.name, "gen_ai.provider.name": "local"}
    address = model.origin.removeprefix(f"{model.name}@")
    if "://" in address:
        name, parts = provider_at(address).name.lower() or "openai", urlsplit(address)  # unknown, so by its protocol
        found["gen_ai.provider.name"] = _PROVIDER_NAMES.get(name, name)
        found["server.address"] = parts.hostname
        found["server.port"] = parts.port or (443 if parts.scheme == "https" else 80)
    return found


def of_usage(usage: Usage) -> Attributes:
    return {
        "gen_ai.request.temperature": usage.parameters.get("temperature"),
        "gen_ai.usage.input_tokens": usage.input_tokens,
        "gen_ai.usage.output_tokens": usage.output_tokens,
        "gen_ai.usage.cache_read.input_tokens": usage.cached_tokens or None,
        "gen_ai.usage.cache_write.input_tokens": usage.cache_write_tokens or None,
        "buddy.request.purpose": usage.purpose,
        "buddy.usage.estimated": usage.estimated,
        "buddy.cost": usage.cost,
        "buddy.currency": usage.currency,
    }


def finish_reason(reply: AssistantMessage) -> str:
    return "tool_call" if reply.calls else "stop"


def input_messages(events: Sequence[UserMessage | ToolResult]) -> str:
    return as_json([_input_message(event) for event in events])


def output_messages(reply: AssistantMessage) -> str:
    said = {"reasoning": reply.reasoning, "text": reply.text}
    parts = [{"type": kind, "content": clipped(text)} for kind, text in said.items() if text]
    parts += [
        {"type": "tool_call", "id": call["call"], "name": call["name"], "arguments": clipped(call["arguments"])}
        for call in reply.calls
    ]
    return as_json([{"role": "assistant", "parts": parts, "finish_reason": finish_reason(reply)}])


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def clipped(text: str) -> str:
    """Shorten an attribute's text. A collector refuses a whole batch that is too large."""
    return text if len(text) <= _LONGEST_TEXT else text[:_LONGEST_TEXT] + "…"


def _input_message(event: UserMessage | ToolResult) -> dict[str, Any]:
    if isinstance(event, UserMessage):
        return {"role": "user", "parts": [{"type": "text", "content": clipped(event.text)}]}
    part = {"type": "tool_call_response", "id": event.call, "response": clipped(event.content)}
    return {"role": "tool", "parts": [part]}
