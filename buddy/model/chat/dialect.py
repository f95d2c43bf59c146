"""Requests in the Chat Completions format."""

import re
from dataclasses import replace
from typing import Any

from buddy.model.chat.assembly import REASONING_FIELDS, ReplyAssembly
from buddy.model.dialect import Body, Dialect
from buddy.model.messages import RESPONSES_ECHO, Message, alternating, with_cache_marks
from buddy.model.providers import thinking_for
from buddy.text.i18n import tr


class ChatDialect(Dialect):
    path = "/chat/completions"
    assembly = ReplyAssembly

    _never_thinks = _alternates = False

    def _conversation(self, messages: list[Message], tools: list[Body]) -> Body:
        messages = self._with_reasoning(messages)
        if self._alternates:
            messages = alternating(messages)
        if self.provider.caches_when_marked and re.search(self.provider.caches_when_marked, self._model, re.I):
            messages = with_cache_marks(messages)
        return {"messages": messages, "tools": tools or None}

    def _settings(self, thinking: str | None, max_tokens: int | None) -> Body:
        return {
            "stream_options": {"include_usage": True},
            self.provider.max_tokens_field: max_tokens,
            **self.provider.always_sent,
            **self._thinking(thinking),
        }

    def _learn(self, said: str, body: Body) -> str | None:
        provider = self.provider
        if "max_completion_tokens" in said and "max_tokens" in body and provider.max_tokens_field == "max_tokens":
            self.provider = replace(provider, max_tokens_field="max_completion_tokens")
            return ""
        if re.search(r"reasoning_content|messages\b.*\breasoning\b", said) and provider.reasoning == "echoed":
            wanted = re.search("missing|must be passed|required|empty", said)
            self.provider = replace(provider, reasoning="required" if wanted else "refused")
            return ""
        if "reasoning_effort" in said and re.search("function|tools", said) and not self._never_thinks:
            self._never_thinks = True
            return tr("This model cannot think and use tools at once on this endpoint, so thinking is off.")
        if re.search("must alternate|successive user", said) and not self._alternates:
            self._alternates = True
            return ""
        if re.search(r"cache_control|content\b.*\bstring", said) and provider.caches_when_marked:
            self.provider = replace(provider, caches_when_marked="")
            return ""
        return None

    def _thinking(self, level: str | None) -> Body:
        switch = thinking_for(self.provider, self._model)
        if self._never_thinks:
            return {"reasoning_effort": "none"}
        if level in (None, "off"):
            return dict(switch.off) if level else {}
        if level == "on" or not switch.effort:
            return dict(switch.on)
        effort: Any = level
        for name in reversed(switch.effort):
            effort = {name: effort}
        return {**switch.on, **effort}

    def _with_reasoning(self, messages: list[Message]) -> list[Message]:
        """Return the messages with as much of the model's past reasoning as this provider takes."""
        unwanted = {RESPONSES_ECHO, *(() if self.provider.reasoning == "echoed" else REASONING_FIELDS)}
        is_required = self.provider.reasoning == "required"

        def suited(message: Message) -> Message:
            plain = {name: value for name, value in message.items() if name not in unwanted}
            if is_required and message["role"] == "assistant":
                given = filter(None, map(message.get, REASONING_FIELDS))
                plain["reasoning_content"] = next(given, self.provider.filler)
            return plain

        return [m if not is_required and unwanted.isdisjoint(m) else suited(m) for m in messages]
