"""Rewrites a history, in the chat format, to suit the model that gets it. No message is changed in place."""

import hashlib
import re
from collections.abc import Callable
from typing import Any

Message = dict[str, Any]

RESPONSES_ECHO = "responses"
"""The field of an assistant's message that holds what only the Responses API wants back."""


def parts_of(message: Message) -> list[Message]:
    content = message.get("content") or ""
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def images_in(messages: list[Message]) -> list[str]:
    """Return the URLs of the messages' images, the oldest first, each once."""
    urls = (part["image_url"]["url"] for message in messages for part in parts_of(message) if "image_url" in part)
    return list(dict.fromkeys(urls))


def without_images(messages: list[Message], note: str, which: Callable[[str], bool] = bool) -> list[Message]:
    """Return the messages with `note` in place of each image whose URL `which` picks."""

    def shown(part: Message) -> Message:
        return {"type": "text", "text": note} if "image_url" in part and which(part["image_url"]["url"]) else part

    return [_holding(m, [shown(part) for part in parts_of(m)]) if images_in([m]) else m for m in messages]


def alternating(messages: list[Message]) -> list[Message]:
    """Join the user's neighbouring messages, which a failed turn or a summary leaves."""
    joined: list[Message] = []
    for message in messages:
        if joined and joined[-1]["role"] == message["role"] == "user":
            message = _holding(message, parts_of(joined.pop()) + parts_of(message))
        joined.append(message)
    return joined


def with_call_ids(messages: list[Message], form: re.Pattern[str]) -> list[Message]:
    """Return the messages with unique call ids of this form.

    Each depends only on what precedes it, so the cache holds."""
    used: set[str] = set()
    renamed: dict[str, str] = {}
    suited = []
    for message in messages:
        if calls := message.get("tool_calls"):
            for call in calls:
                chosen = call["id"]
                while chosen in used or not form.fullmatch(chosen):
                    chosen = hashlib.sha256(f"{len(used)}{chosen}".encode(errors="replace")).hexdigest()[:9]
                used.add(chosen)
                renamed[call["id"]] = chosen
            message = message | {"tool_calls": [call | {"id": renamed[call["id"]]} for call in calls]}
        elif message.get("tool_call_id") in renamed:
            message = message | {"tool_call_id": renamed[message["tool_call_id"]]}
        suited.append(message)
    return suited


def with_cache_marks(messages: list[Message]) -> list[Message]:
    """Mark the system prompt, the end of the previous request to read the cache up to, and the end of this one."""
    last_reply = max((at for at, message in enumerate(messages) if message["role"] == "assistant"), default=1)
    ends = {0, last_reply - 1, len(messages) - 1}
    return [_marked(message) if at in ends else message for at, message in enumerate(messages)]


def _marked(message: Message) -> Message:
    parts = list(parts_of(message))
    if not (texts := [at for at, part in enumerate(parts) if part.get("text")]):
        return message
    parts[texts[-1]] = parts[texts[-1]] | {"cache_control": {"type": "ephemeral"}}
    return message | {"content": parts}


def _holding(message: Message, parts: list[Message]) -> Message:
    """Return the message with these parts as its content.

    Text alone goes as a string, since a server that takes no images may take no list either."""
    only_text = all("text" in part for part in parts)
    return message | {"content": "\n\n".join(part["text"] for part in parts) if only_text else parts}
