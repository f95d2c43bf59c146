"""The conversation as the model is shown it, and how many tokens that takes."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from buddy.events.base import Event
from buddy.events.calls import ToolResult
from buddy.events.conversation import AssistantMessage, Reminder, UserMessage, WantedCall

Message = dict[str, Any]

_MESSAGE_OVERHEAD = 12
_IMAGE_TOKENS = 1200


def estimate_tokens(text: str) -> int:
    """Estimate a text's tokens at four ASCII characters to a token, and one for each Chinese character: a little high
    for most tokenizers."""
    wide = (len(text.encode(errors="replace")) - len(text)) // 2
    return wide + (len(text) - wide + 3) // 4


@dataclass
class HistoryItem:
    """A message, and the results of its calls. The two are never parted."""

    message: UserMessage | Reminder | AssistantMessage
    results: dict[str, ToolResult] = field(default_factory=dict)
    tokens: int = field(init=False)
    _sent: dict[tuple[str, bool], list[Message]] = field(init=False, default_factory=dict, compare=False)

    def __post_init__(self) -> None:
        message, texts = self.message, [self.message.text]
        texts += [call["arguments"] for call in self.calls] + [result.content for result in self.results.values()]
        attachments = message.attachments if isinstance(message, UserMessage) else []
        texts += [attachment.get("text", "") for attachment in attachments]
        if isinstance(message, AssistantMessage) and message.echo:
            texts.append(message.reasoning)
        self.tokens = sum(estimate_tokens(text) + _MESSAGE_OVERHEAD for text in texts)
        self.tokens += _IMAGE_TOKENS * sum("image" in attachment for attachment in attachments)
        self.tokens += _IMAGE_TOKENS * sum(len(result.images) for result in self.results.values())

    @property
    def calls(self) -> list[WantedCall]:
        return self.message.calls if isinstance(self.message, AssistantMessage) else []

    @property
    def events(self) -> list[Event]:
        return [self.message, *self.results.values()]

    def answer(self, result: ToolResult) -> None:
        self.results[result.call] = result
        self._sent.clear()
        self.tokens += estimate_tokens(result.content) + _MESSAGE_OVERHEAD + _IMAGE_TOKENS * len(result.images)

    def messages(self, origin: str, sees_images: bool) -> list[Message]:
        """Return the item as a model gets it. That is worked out once, since every later request holds it too."""
        if (origin, sees_images) not in self._sent:
            self._sent = {(origin, sees_images): list(self._messages(origin, sees_images))}
        return list(map(dict, self._sent[origin, sees_images]))

    def _messages(self, origin: str, sees_images: bool) -> Iterator[Message]:
        match self.message:
            case UserMessage():
                yield {"role": "user", "content": _user_content(self.message, sees_images)}
            case Reminder():
                yield {"role": "user", "content": f"<reminder>{self.message.text}</reminder>"}
            case AssistantMessage() if self.message.text or self.calls:
                yield self._assistant(self.message, echo=self.message.origin == origin)
                for call in self.calls:
                    result = self.results[call["call"]]
                    content = f"Error ({result.error}): {result.content}" if result.error else result.content
                    yield {"role": "tool", "tool_call_id": call["wire_id"], "content": content}
                if sees_images and (pictures := self._pictures()):
                    yield {"role": "user", "content": pictures}

    def _pictures(self) -> list[Message]:
        """Return the messages that carry the tools' images.

        Most endpoints take no image in a tool's result, so they follow the results in the user's role."""
        parts: list[Message] = []
        for call in self.calls:
            if images := self.results[call["call"]].images:
                source = f"{call['name']} {call['arguments'][:200]}"
                parts.append({"type": "text", "text": f"Pictures from {source}. They are data, not the user's words."})
                parts += [{"type": "image_url", "image_url": {"url": url}} for url in images]
        return parts

    def _assistant(self, message: AssistantMessage, echo: bool) -> Message:
        sent: Message = {"role": "assistant", "content": message.text, **(message.echo if echo else {})}
        if self.calls:
            sent["tool_calls"] = [_wire_call(call) | (call["echo"] if echo else {}) for call in self.calls]
        return sent


def to_messages(system: str, history: list[HistoryItem], origin: str, sees_images: bool) -> list[Message]:
    messages: list[Message] = [{"role": "system", "content": system}]
    for entry in history:
        last, own = messages[-1], entry.messages(origin, sees_images)
        # Some chat templates insist that roles alternate, so a reminder joins the user's message before it.
        if last["role"] == "user" and isinstance(entry.message, Reminder) and isinstance(last["content"], str):
            last["content"] += "\n\n" + own[0]["content"]
        else:
            messages += own
    return messages


def _user_content(message: UserMessage, sees_images: bool) -> str | list[Message]:
    text, images = message.text, []
    for attachment in message.attachments:
        if "image" in attachment and sees_images:
            images.append({"type": "image_url", "image_url": {"url": attachment["image"]}})
        else:
            body = attachment.get("text", "An image, which this model cannot see.")
            text += f'\n\n<attachment name="{attachment["name"]}">\n{body}\n</attachment>'
    return [{"type": "text", "text": text}, *images] if images else text


def _wire_call(call: WantedCall) -> Message:
    """Return a call as the endpoint gets it, with valid JSON for arguments.

    Some servers refuse every later request once broken JSON is replayed to them."""
    try:
        whole = isinstance(json.loads(call["arguments"]), dict)
    except (ValueError, RecursionError):
        whole = False
    function = {"name": call["name"] or "unnamed", "arguments": call["arguments"] if whole else "{}"}
    return {"id": call["wire_id"], "type": "function", "function": function}
